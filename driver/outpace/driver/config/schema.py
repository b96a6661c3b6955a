"""The configuration of a run. Its keys are those of the YAML form."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationInfo,
    model_validator,
)

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.defaults import fill_defaults
from outpace.driver.config.diag_table import DiagTable, PressureLevels
from outpace.driver.config.ensemble import Ensemble
from outpace.driver.config.grid import GridConfig
from outpace.driver.config.initialization import Initialization
from outpace.driver.config.intervals import Interval, WallTime
from outpace.driver.config.key_types import (
    AnyCase,
    Block,
    Count,
    Index,
    Length,
    LocalPath,
    OneOrMore,
    Precision,
    Time,
)
from outpace.driver.config.output_keys import DiagnosticsConfig, RestartConfig, Streams
from outpace.driver.config.output_keys import Stream as Stream
from outpace.driver.config.physics import MICROPHYSICS, ComponentEntry, switched_on
from outpace.driver.config.summary import rows_of
from outpace.driver.config.tracers import Tracers, default_tracers, with_advected
from outpace.driver.config.unchecked import Draft
from outpace.driver.config.yaml_files import to_yaml
from outpace.fv3core.grid.supergrid import Supergrid
from outpace.fv3core.options import DynamicsOptions
from outpace.physics import Component, MicrophysicsOptions, Setting, Variable
from outpace.physics.declarations import variables_of
from outpace.util.mesh.topology import CUBE, PERIODIC_PLANE, Topology
from outpace.util.planet import EARTH, Planet
from outpace.util.summary import Summary

LENGTH_KEYS = ("years", "months", "days", "hours", "minutes", "seconds")

#: Pydantic's context for values that a reader has given their defaults, and will go on to check.
FROM_A_DRAFT = object()


class PerformanceConfig(Block):
    """Pace's timing file."""

    collect_performance: bool = Field(default=False, description="Write `<date and time>.json`")
    experiment_name: Annotated[str, BeforeValidator(str)] = Field(
        default="test", description="The `dataset` in that file"
    )


class CommDetails(Block):
    """The details of `CommConfig`."""

    rank: Index = Field(default=0, description="`null_comm`, `read`: the rank to run alone")
    total_ranks: Count = Field(default=6, description="`null_comm`: the size of the job")
    fill_value: float = Field(default=0.0, description="`null_comm`: the value of every halo")
    ranks: Annotated[tuple[Index, ...], OneOrMore] = Field(
        default=(0,), description="`write`: the ranks whose messages are recorded"
    )
    path: LocalPath = Field(
        default=Path("."), description="`write`, `read`: the folder of `comm_<rank>.npz`"
    )


class CommConfig(Block):
    """Where messages come from."""

    type: Annotated[Literal["mpi", "null_comm", "write", "read"], AnyCase] = Field(
        default="mpi", description="The others serve to study [one rank alone](pace.md)"
    )
    config: CommDetails = CommDetails()


class Config(Block):
    """Everything that defines a run.

    `load_config` and `config_from_dict` give it the same defaults as calling it does. They also
    read Pace's keys, and check it against its files.
    """

    nx_tile: int = Field(
        ge=4, le=100_000, description="Cells along a side of the cube, or along x on a plane"
    )
    ny_tile: Annotated[int, Field(ge=4, le=100_000)] | None = Field(
        default=None, description="Cells along y on a plane; by default `nx_tile`"
    )
    nz: int = Field(
        default=32,
        ge=1,
        le=10_000,
        description="[Layers](grids.md), at least 5; 40 on a plane, and 1 in shallow water",
    )
    dt_atmos: float = Field(
        ge=1.0e-3,
        le=86400.0,
        description="The time step (s); by default it "
        "[follows the grid](configuration.md#time-steps-and-memory)",
    )
    years: int = Field(default=0, ge=0, le=5000, description="The run's length is the sum of these")
    months: int = Field(default=0, ge=0, le=60000, description="Calendar months")
    days: Length = Field(default=0.0, description="May have a fraction, as may the next three")
    hours: Length = 0.0
    minutes: Length = 0.0
    seconds: Length = Field(default=0.0, description="The sum is rounded down to whole steps")
    end_date: Time | None = Field(
        default=None, description="Run until this time, such as `2010-01-01`, in place of a length"
    )
    wall_time: WallTime | None = Field(
        default=None,
        description="Stop with a restart before so much real time has passed, such as `11:45:00`",
    )
    first_step: Index = Field(
        default=0, description="Steps that earlier parts of this run have taken"
    )
    elapsed_seconds: Annotated[float, Field(ge=0.0, le=1.0e12)] | None = Field(
        default=None,
        description="The time that they covered; by default as the restart says, else "
        "`first_step` times `dt_atmos`",
    )
    length_from: Time | None = Field(
        default=None,
        description="The time from which the length counts; by default the start. The "
        "`restart.yaml` of an unfinished run sets it",
    )

    backend: Annotated[str, AnyCase] = Field(
        default="auto",
        description="By default the fastest [backend](backends.md) here; see `outpace info`",
    )
    orchestrate: bool = Field(
        default=False, description="Run whole steps as SDFGs, on a DaCe backend"
    )
    run_mode: Literal["BuildAndRun", "Build", "Run"] = Field(
        default="BuildAndRun", description="Build only compiles; Run refuses to compile"
    )
    precision: Precision = Field(default=64, description="Bits of a real number")
    threads: Annotated[int, Field(ge=1, le=4096)] | None = Field(
        default=None, description="For each process; by default `OMP_NUM_THREADS`, up to its cores"
    )
    layout: tuple[Count, Count] | None = Field(
        default=None,
        description="Patches per tile as [y, x]; by default chosen from the grid and the processes",
    )
    flush_subnormals: bool = Field(
        default=True,
        description="On our own backends, take numbers below the normal range for zero, since "
        "many CPUs are slow with them",
    )
    poison: bool = Field(
        default=False, description="Fill scratch with NaN, to test the model itself"
    )

    initialization: Initialization = Initialization()
    grid_config: GridConfig = GridConfig()
    tracers: Tracers = Field(
        default=(),
        description="Names, or items with the keys below; by default the six water species, "
        "those of the restart, and `cld_amt`. Components add their own",
    )
    planet: Planet = Field(default=EARTH, description="[Its constants](grids.md#planets)")
    physics: tuple[ComponentEntry, ...] | None = Field(
        default=None,
        description="A suite's name, or a list of [components](components.md): names, or items "
        "with their options and the keys below. By default as `dycore_config` has it",
    )
    single_column: bool = Field(
        default=False,
        description="Run the physics [without dynamics](climate.md#single-columns)",
    )
    dycore_config: DynamicsOptions = Field(
        default=DynamicsOptions.model_validate({}),
        description="FV3's [dynamics options](numerics.md). `adiabatic: true` gives a dry run",
    )
    physics_config: MicrophysicsOptions = Field(
        default=MicrophysicsOptions(), description="FV3's [microphysics options](microphysics.md)"
    )
    ensemble: Ensemble | None = Field(
        default=None, description="Run an [ensemble](ensembles.md), with the keys below"
    )

    output: Streams = Field(default={}, description="[Streams of output](output.md), by name")
    diag_table: DiagTable | None = Field(
        default=None,
        description="The path of FMS's [table of history files](diag_table.md), or the keys below",
    )
    diag_plevs: PressureLevels = PressureLevels()
    diagnostics_config: DiagnosticsConfig = DiagnosticsConfig()
    output_frequency: Count = Field(
        default=1, description="Steps between the outputs of `diagnostics_config`"
    )
    output_initial_state: bool = Field(
        default=False, description="`diagnostics_config` also writes the first state"
    )
    restart_config: RestartConfig = RestartConfig()
    report_every: Interval | None = Field(
        default=None,
        description="Log mass, energy, wind and Courant numbers this often; by default ten times "
        "in a run, and at least daily, but 10 steps apart",
    )
    safety_check_frequency: Count | None = Field(
        default=None,
        description="Steps between checks that `ua` and `va` are within ±200 m/s, `pt` within "
        "100 to 380 K and `delp` not negative",
    )
    performance_config: PerformanceConfig = PerformanceConfig()
    comm_config: CommConfig = CommConfig()

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, values: Any, info: ValidationInfo) -> Any:
        if info.context is FROM_A_DRAFT or not isinstance(values, dict):
            return values
        draft = Draft("configuration", as_values(values))
        fill_defaults(draft)
        if draft.problems:
            raise ValueError("\n".join(draft.problems))
        return draft.values

    @model_validator(mode="after")
    def _follow_other_keys(self, info: ValidationInfo) -> Self:
        """The tracers of a restart are not known until its files are read."""
        vars(self)["dycore_config"] = self.dycore_config.on_planet(self.planet)
        if info.context is not FROM_A_DRAFT and (
            self.tracers or not self.initialization.is_restart
        ):
            vars(self)["tracers"] = all_tracers(self)
        return self

    def __repr__(self) -> str:
        return Summary("outpace Config", rows_of(self)).text()

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        every_key = {"All keys": to_yaml(self.model_dump(mode="json"))}
        return Summary("outpace Config", rows_of(self), every_key).html()

    @property
    def is_plane(self) -> bool:
        """Whether the grid is the doubly periodic plane."""
        return self.grid_config.config.is_plane

    @property
    def topology(self) -> Topology:
        """The tiles, and how they join."""
        return PERIODIC_PLANE if self.is_plane else CUBE

    @property
    def tile_cells(self) -> tuple[int, int]:
        """The cells of a tile, along x and along y."""
        return self.nx_tile, self.ny_tile or self.nx_tile

    @property
    def member_count(self) -> int:
        """The members of the ensemble, or 1 without one."""
        return self.ensemble.members if self.ensemble else 1

    @property
    def grid_name(self) -> str:
        """The horizontal grid, for people."""
        if self.is_plane:
            return "a plane of {} x {} cells".format(*self.tile_cells)
        factor = self.grid_config.config.stretch_factor
        return f"C{self.nx_tile}" + (f" stretched by {factor:.12g}" if factor != 1.0 else "")

    @property
    def grid_label(self) -> str:
        """All that places the cells. Files carry it, so that those of another grid are told."""
        details = self.grid_config.config
        if self.is_plane:
            return f"{self.grid_name}, each {details.dx_const:.12g} x {details.dy_const:.12g} m"
        if details.grid_file_path is not None:
            return f"{self.grid_name}, external, {Supergrid(details.grid_file_path).place()}"
        if stretch := details.stretch:
            target = f"{stretch.lon % 360.0:.12g} E {stretch.lat:.12g} N"
            return f"{self.grid_name}, centred on {target}" + ", north up" * stretch.north_up
        return f"{self.grid_name}, shift_fac {details.shift_fac:g}"

    @property
    def tracer_names(self) -> tuple[str, ...]:
        """FV3's names of the tracers, in order."""
        return tuple(tracer.name for tracer in self.tracers)

    @property
    def has_microphysics(self) -> bool:
        """Whether the microphysics lets water fall."""
        return self.dycore_config.calls_inline_physics and self.dycore_config.do_inline_mp

    @property
    def precipitates(self) -> bool:
        """Whether the microphysics or another component lets water fall."""
        return self.has_microphysics or any(c.precipitates for c in self.components)

    @property
    def suite(self) -> tuple[ComponentEntry, ...]:
        """The components, in order: those that FV3's switches turn on, then those of `physics`."""
        listed = self.physics or ()
        types = [entry.type for entry in listed]
        return (*(e for e in switched_on(self.dycore_config) if e.type not in types), *listed)

    @property
    def components(self) -> tuple[Component, ...]:
        """A new instance of each of the suite's components, which no model has prepared."""
        dynamics = self.dycore_config
        setting = Setting(
            planet=self.planet,
            dt=self.dt_atmos,
            on_plane=self.is_plane,
            hydrostatic=dynamics.hydrostatic,
            adiabatic=dynamics.adiabatic,
            moist=dynamics.nwat == 6,
            plane_latitude=math.radians(self.grid_config.config.deglat),
        )
        made = []
        for entry in self.suite:
            kind, options = entry.component_class(), entry.options
            if entry.type == MICROPHYSICS:
                options |= dict(self.physics_config)
            made.append(kind(entry.name, kind.Options.model_validate(options), setting))
        return tuple(made)

    @property
    def component_variables(self) -> dict[str, Variable]:
        """The variables that the components add, by name."""
        return {v.name: v for component in self.components for v in variables_of(component)}

    @property
    def component_tracers(self) -> dict[str, Variable]:
        """The tracers that the components add, by name."""
        return {v.name: v for component in self.components for v in component.tracers}

    def with_acoustic_steps(self) -> Self:
        """This configuration, with the `n_split` that the core chooses if it is 0."""
        details = self.grid_config.config
        spacing = details.finest_cells(self.nx_tile, self.planet) if self.is_plane else None
        dynamics = self.dycore_config.with_acoustic_steps(
            self.nx_tile, self.dt_atmos, details.stretch_factor, spacing=spacing, planet=self.planet
        )
        return self.model_copy(update={"dycore_config": dynamics})

    def stream_path(self, name: str) -> Path:
        """The file of one of the `output` streams."""
        return self.output[name].path or Path("output", f"{name}.nc")

    def length(self, start: ModelTime) -> float:
        """The seconds that the run is asked to last from `start`; none if that is too late."""
        if self.end_date is not None:
            left = ModelTime.parse(self.end_date, start.calendar).since(start)
        else:
            first = ModelTime.parse(self.length_from, start.calendar) if self.length_from else start
            fixed = ((self.days * 24.0 + self.hours) * 60.0 + self.minutes) * 60.0 + self.seconds
            left = fixed + first.seconds_in_months(12 * self.years + self.months)
            left -= start.since(first)
        is_remainder = self.first_step > 0 and bool(self.end_date or self.length_from)
        if is_remainder and round(left / self.dt_atmos, 6) < 1.0:
            return 0.0
        return max(left, 0.0)

    def elapsed(self, steps: float) -> float:
        """The seconds since the first part of the run began, when the step count is `steps`."""
        if self.elapsed_seconds is None:
            return steps * self.dt_atmos
        return self.elapsed_seconds + (steps - self.first_step) * self.dt_atmos

    def origin(self, start: ModelTime) -> ModelTime:
        """When the first part of the run began, if this part begins at `start`."""
        return start.after(-self.elapsed(self.first_step))

    def steps(self, start: ModelTime) -> int:
        """The whole steps that fit into the run."""
        return int(round(self.length(start) / self.dt_atmos, 6))

    def is_whole_steps(self, seconds: float) -> bool:
        """Whether the time step divides `seconds`."""
        return round(seconds / self.dt_atmos, 6).is_integer()


def all_tracers(config: Config, held: Iterable[str] = ()) -> Tracers:
    """Those given, else the default ones and what a restart has `held`; and the components'."""
    diagnostics, dynamics = config.diagnostics_config, config.dycore_config
    asked = [
        *diagnostics.names,
        *diagnostics.derived_names,
        *(name for stream in config.output.values() for name in stream.names),
        *(name for selection in diagnostics.z_select for name in selection.names),
    ]
    tracers = config.tracers or default_tracers(dynamics.nwat, held, asked)
    return with_advected(tracers, config.component_tracers, dynamics)


def as_values(value: Any) -> Any:
    """A copy of nested mappings and lists, in which each block is the mapping of all its keys."""
    if isinstance(value, Mapping | BaseModel):
        items = dict(value)
        if isinstance(value, DynamicsOptions) and "p_ref" not in value.model_fields_set:
            del items["p_ref"]  # which follows the planet
        return {key: as_values(item) for key, item in items.items()}
    return [as_values(item) for item in value] if isinstance(value, list | tuple) else value
