"""The configuration of a run. Its keys are those of the YAML form."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from outpace.driver.clock import Calendar, ModelTime
from outpace.fv3core.options import DynamicsOptions
from outpace.physics.microphysics.options import MicrophysicsOptions

LENGTH_KEYS = ("years", "months", "days", "hours", "minutes", "seconds")


def _path(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike):
        raise ValueError(f"expected a path, not {value!r}")
    if "://" in str(value):
        raise ValueError(f"{value} is an address; only local paths are implemented")
    if not str(value).strip() or "\0" in str(value):
        raise ValueError(f"{value!r} is not a path")
    return Path(os.path.expanduser(str(value)))


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _number(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower_case)
LocalPath = Annotated[Path, BeforeValidator(_path)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=1)]
Index = Annotated[int, Field(ge=0)]
Length = Annotated[float, Field(ge=0.0, le=1.0e10)]


class Block(BaseModel):
    """A mapping of the configuration."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tracer(Block):
    """A tracer, with the values that it takes if a restart lacks it."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    surface_value: float = Field(
        default=0.0, description="The value everywhere, without `top_value`"
    )
    top_value: float | None = Field(
        default=None, description="As in FMS: from `surface_value` in layer 1 geometrically to this"
    )


def _tracer(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


class InitialState(Block):
    """The details of `Initialization`."""

    path: LocalPath = Field(default=Path("."), description="The folder of a restart")
    start_time: Annotated[str, BeforeValidator(str)] | None = Field(
        default=None, description="2000-01-01 unless a restart holds its own time"
    )
    calendar: Annotated[Calendar, AnyCase] = Field(
        default="proleptic_gregorian", description="Unless a restart names its own"
    )
    perturbed: bool = Field(
        default=True, description="Start the wave; if false, the jet stays steady"
    )
    mountain: bool = Field(default=True, description="Keep the terrain of a restart")
    make_nh: bool = Field(
        default=False, description="Start from w = 0 and hydrostatic layer heights"
    )


class Initialization(Block):
    """The state at the start."""

    type: Annotated[Literal["baroclinic", "restart", "fortran_restart"], AnyCase] = "baroclinic"
    config: InitialState = InitialState()

    @property
    def is_restart(self) -> bool:
        """Whether the state comes from files."""
        return self.type != "baroclinic"


class GridDetails(Block):
    """The details of `GridConfig`."""

    shift_fac: float = Field(
        default=18.0, ge=0.0, description="Turn the cube west by 180 / this degrees"
    )
    npz_type: str = Field(default="", description="The variant of the built-in levels")
    eta_file: LocalPath | None = Field(default=None, description="Take ak and bk from this file")
    restart_path: LocalPath | None = Field(
        default=None, description="Take ak and bk from this restart"
    )


class GridConfig(Block):
    """The grid. A restart in FV3's format brings its own levels."""

    type: Annotated[Literal["generated"], AnyCase] = "generated"
    config: GridDetails = GridDetails()


class LevelSelection(Block):
    """Variables to write on one layer, as `<name>_z<level>`."""

    level: Index = Field(description="Counted from 0 at the top")
    names: Names


class DiagnosticsConfig(Block):
    """Output in Pace's layout."""

    path: LocalPath | None = Field(
        default=None, description="A folder; without it there is no output"
    )
    output_format: Annotated[Literal["zarr", "netcdf"], AnyCase] = "zarr"
    time_chunk_size: Count = Field(default=1, description="Times in each netCDF file")
    names: Names = ()
    derived_names: Names = Field(default=(), description="`column_integrated_<tracer>`")
    z_select: Annotated[tuple[LevelSelection, ...], BeforeValidator(_listed)] = ()


class RestartConfig(Block):
    """When to write restarts."""

    save_restart: bool = Field(default=False, description="Write `path` at the end")
    path: LocalPath = Path("RESTART")
    intermediate_restart: Annotated[tuple[Index, ...], BeforeValidator(_listed)] = Field(
        default=(), description="Write `<path>_<n>` after each of these steps n, counted from 0"
    )
    interval: float | None = Field(
        default=None, gt=0.0, description="Also write `<path>_<n>` every so many model seconds"
    )
    agrid_vel_rst: bool = Field(default=False, description="Add the eastward and northward wind")


class PerformanceConfig(Block):
    """Pace's timing file."""

    collect_performance: bool = False
    experiment_name: Annotated[str, BeforeValidator(str)] = "test"


class Config(Block):
    """Everything that defines a run. Build it with `load_config` or `config_from_dict`."""

    nx_tile: int = Field(ge=4, le=100_000, description="Cells along a side of the cube")
    nz: int = Field(default=32, ge=4, le=10_000, description="Layers")
    dt_atmos: float = Field(ge=1.0e-3, le=86400.0, description="The time step (s)")
    years: Annotated[int, Field(ge=0, le=5000)] = 0
    months: Annotated[int, Field(ge=0, le=60000)] = 0
    days: Length = 0.0
    hours: Length = 0.0
    minutes: Length = 0.0
    seconds: Length = 0.0
    first_step: Index = Field(
        default=0, description="Steps that earlier parts of this run have taken"
    )

    backend: Annotated[str, AnyCase] = "auto"
    orchestrate: bool = Field(
        default=False, description="Run whole steps as SDFGs, on a DaCe backend"
    )
    run_mode: Literal["BuildAndRun", "Build", "Run"] = Field(
        default="BuildAndRun", description="Build only compiles; Run refuses to compile"
    )
    precision: Annotated[Literal[32, 64], BeforeValidator(_number)] = 64
    threads: Annotated[int, Field(ge=1, le=4096)] | None = Field(
        default=None, description="For each process; by default its cores"
    )
    layout: tuple[Count, Count] | None = Field(
        default=None,
        description="Patches per tile as [y, x]; by default chosen from the process count",
    )
    poison: bool = Field(
        default=False, description="Fill scratch with NaN, to test the model itself"
    )

    initialization: Initialization = Initialization()
    grid_config: GridConfig = GridConfig()
    tracers: tuple[Annotated[Tracer, BeforeValidator(_tracer)], ...] = ()
    dycore_config: DynamicsOptions = DynamicsOptions.model_validate({})
    physics_config: MicrophysicsOptions = MicrophysicsOptions()

    diagnostics_config: DiagnosticsConfig = DiagnosticsConfig()
    output_frequency: Count = Field(default=1, description="Steps between outputs")
    output_initial_state: bool = False
    restart_config: RestartConfig = RestartConfig()
    performance_config: PerformanceConfig = PerformanceConfig()
    safety_check_frequency: Count | None = Field(
        default=None, description="Steps between checks that winds and temperature are plausible"
    )

    @property
    def tracer_names(self) -> tuple[str, ...]:
        """FV3's names of the tracers, in order."""
        return tuple(tracer.name for tracer in self.tracers)

    @property
    def has_microphysics(self) -> bool:
        """Whether water can fall out."""
        return self.dycore_config.calls_inline_physics and self.dycore_config.do_inline_mp

    def length(self, start: ModelTime) -> float:
        """The seconds that the run is asked to last."""
        fixed = ((self.days * 24.0 + self.hours) * 60.0 + self.minutes) * 60.0 + self.seconds
        return fixed + start.seconds_in_months(12 * self.years + self.months)

    def steps(self, start: ModelTime) -> int:
        """The whole steps that fit into the run."""
        return int(round(self.length(start) / self.dt_atmos, 6))

    def is_whole_steps(self, seconds: float) -> bool:
        """Whether the time step divides `seconds`."""
        return round(seconds / self.dt_atmos, 6).is_integer()


def default_time_step(nx_tile: int) -> float:
    """A stable step that divides an hour: 1800 s up to C24, 900 s at C48, 450 s at C96."""
    longest = min(1800.0, 43200.0 / nx_tile)
    return max((float(s) for s in range(1, 1801) if 3600 % s == 0 and s <= longest), default=0.25)
