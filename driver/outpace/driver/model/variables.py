"""The variables that a run can write: their names, dimensions, units and meanings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from outpace.driver.config.schema import Config, Stream
from outpace.driver.errors import suggestion
from outpace.driver.model.fv3_names import PACE_TRACERS, PRECIPITATION_KINDS
from outpace.util.planet.water import CLOUD_FRACTION

SURFACE = ("x", "y")
LAYERS = ("x", "y", "z")
INTERFACES = ("x", "y", "z_interface")
COLUMN_PREFIX = "column_integrated_"

#: A key below an output block, and what is wrong with it.
Problem = tuple[tuple[str, ...], str]


@dataclass(frozen=True)
class Variable:
    """`units` and `standard_name` follow the CF conventions."""

    dims: tuple[str, ...]
    units: str
    long_name: str
    standard_name: str = ""

    @property
    def is_staggered(self) -> bool:
        """Whether it lives on cell faces."""
        return self.dims[:2] != SURFACE


_FLUX, _AMOUNT = "kg m-2 s-1", "kg m-2"
_FALLING = {"rain": "rainfall", "snow": "snowfall", "graupel": "graupel_fall"}

_COMMON = {
    "u": Variable(("x", "y_interface", "z"), "m s-1", "D-grid wind along x", "x_wind"),
    "v": Variable(("x_interface", "y", "z"), "m s-1", "D-grid wind along y", "y_wind"),
    "w": Variable(LAYERS, "m s-1", "vertical wind", "upward_air_velocity"),
    "ua": Variable(LAYERS, "m s-1", "eastward wind", "eastward_wind"),
    "va": Variable(LAYERS, "m s-1", "northward wind", "northward_wind"),
    "pt": Variable(LAYERS, "K", "temperature", "air_temperature"),
    "delp": Variable(LAYERS, "Pa", "pressure thickness"),
    "delz": Variable(LAYERS, "m", "height of a layer's bottom less that of its top"),
    "omga": Variable(LAYERS, "Pa s-1", "pressure velocity", "lagrangian_tendency_of_air_pressure"),
    "pkz": Variable(LAYERS, "1", "(full pressure / 1 Pa) to the power kappa"),
    "q_con": Variable(LAYERS, "kg kg-1", "liquid and solid water"),
    "pressure": Variable(LAYERS, "Pa", "hydrostatic pressure", "air_pressure"),
    "geopotential_height": Variable(LAYERS, "m", "geopotential height", "geopotential_height"),
    "vorticity": Variable(LAYERS, "s-1", "relative vorticity", "atmosphere_relative_vorticity"),
    "relative_humidity": Variable(LAYERS, "%", "relative humidity over water", "relative_humidity"),
    "pe": Variable(INTERFACES, "Pa", "hydrostatic pressure on interfaces", "air_pressure"),
    "peln": Variable(INTERFACES, "1", "logarithm of (pe / 1 Pa)"),
    "pk": Variable(INTERFACES, "1", "(pe / 1 Pa) to the power kappa"),
    "ps": Variable(SURFACE, "Pa", "surface pressure", "surface_air_pressure"),
    "phis": Variable(SURFACE, "m2 s-2", "surface geopotential", "surface_geopotential"),
    "sea_level_pressure": Variable(
        SURFACE, "Pa", "sea-level pressure", "air_pressure_at_mean_sea_level"
    ),
    "precipitation_rate": Variable(SURFACE, _FLUX, "precipitation", "precipitation_flux"),
    "accumulated_precipitation": Variable(
        SURFACE, _AMOUNT, "accumulated precipitation", "precipitation_amount"
    ),
    **{
        f"{kind}_rate": Variable(
            SURFACE, _FLUX, f"{kind} fall", f"{_FALLING[kind]}_flux" if kind in _FALLING else ""
        )
        for kind in PRECIPITATION_KINDS
    },
    **{
        f"accumulated_{kind}": Variable(
            SURFACE,
            _AMOUNT,
            f"accumulated {kind}",
            f"{_FALLING[kind]}_amount" if kind in _FALLING else "",
        )
        for kind in PRECIPITATION_KINDS
    },
}

_TRACERS = {
    name: Variable(LAYERS, "kg kg-1", long_name, standard_name)
    for name, long_name, standard_name in (
        ("sphum", "water vapour", "specific_humidity"),
        ("liq_wat", "cloud water", "mass_fraction_of_cloud_liquid_water_in_air"),
        ("rainwat", "rain", "mass_fraction_of_rain_in_air"),
        ("ice_wat", "cloud ice", "mass_fraction_of_cloud_ice_in_air"),
        ("snowwat", "snow", "mass_fraction_of_snow_in_air"),
        ("graupel", "graupel", "mass_fraction_of_graupel_in_air"),
        ("o3mr", "ozone", "mass_fraction_of_ozone_in_air"),
    )
} | {
    CLOUD_FRACTION: Variable(
        LAYERS, "1", "cloud fraction", "cloud_area_fraction_in_atmosphere_layer"
    ),
    "sgs_tke": Variable(LAYERS, "m2 s-2", "turbulent kinetic energy"),
}

#: Names that a tracer cannot have.
RESERVED_NAMES = frozenset(
    (
        *_COMMON,
        *("u0", "v0", "time", "time_bounds", "tile", "patch", "x", "y", "z", "vertex", "side"),
        *("x_interface", "y_interface", "z_interface", "level", "interface", "plev"),
        *(
            "lon",
            "lat",
            "lon_agrid",
            "lat_agrid",
            "x_agrid",
            "y_agrid",
            "lon_bounds",
            "lat_bounds",
            "area",
        ),
        *("ak", "bk", "reference_pressure"),
    )
)

#: Fields of Pace's state that exist here only within a step.
_NOT_KEPT = (
    *("uc", "vc", "mfxd", "mfyd", "cxd", "cyd", "diss_estd"),
    *("delprsi", "phil", "dz", "wmp", "phii", "prsi", "prsik", "land"),
)

#: Other models' names, which spelling alone would not lead to ours.
_SYNONYMS = {
    **dict.fromkeys(("t", "ta", "temp", "temperature"), "pt"),
    **dict.fromkeys(("slp", "psl", "msl", "mslp"), "sea_level_pressure"),
    **dict.fromkeys(("z", "zg", "h", "hght", "height"), "geopotential_height"),
    **dict.fromkeys(("pr", "prec", "precip", "prate"), "precipitation_rate"),
    **{"rh": "relative_humidity", "q": "sphum", "ucomp": "ua", "vcomp": "va"},
}

_PACE_UNITS = {
    **{"m s-1": "m/s", "K": "degK", "Pa s-1": "Pa/s", "kg kg-1": "kg/kg", "1": ""},
    **{"m2 s-2": "m^2 s^-2", _FLUX: "kg/m**2/s", _AMOUNT: "kg/m**2"},
}
_PACE_UNITS_BY_NAME = {"pkz": "unknown", "pk": "unknown", "peln": "ln(Pa)", "qsgs_tke": "m**2/s**2"}


def catalog(config: Config) -> dict[str, Variable]:
    """Every variable of this run. Tracers go by FV3's names and by Pace's."""
    own = {n: _TRACERS.get(n, Variable(LAYERS, "kg kg-1", n)) for n in config.tracer_names}
    tracers = {pace: own[name] for pace, name in PACE_TRACERS.items() if name in own} | own
    columns = {
        COLUMN_PREFIX + name: Variable(SURFACE, _AMOUNT, f"column of {tracer.long_name}")
        for name, tracer in tracers.items()
    }
    known = _COMMON | tracers | columns
    return {name: known[name] for name in known if name != "relative_humidity" or "sphum" in own}


def unknown(name: str, known: dict[str, Variable]) -> str:
    """Why `name` is no variable."""
    if name in _NOT_KEPT or name.startswith("physics_updated_"):
        return f"{name} is not kept between steps; the state (pt, ua, qvapor, ...) is"
    meant = _SYNONYMS.get(name.lower())
    near = f"; did you mean {meant}?" if meant in known else suggestion(name, known)
    return f"unknown variable {name}{near}"


def _default_names(config: Config) -> tuple[str, ...]:
    falling = ("precipitation_rate", "accumulated_precipitation") if config.has_microphysics else ()
    state = ("u", "v", "w", "ua", "va", "pt", "delp", "delz", "ps", "phis")
    return (*state, *config.tracer_names, *falling)


def stream_variables(config: Config, stream: Stream) -> dict[str, Variable]:
    """What a stream holds: by default, all of the state and the precipitation that it can."""
    known = catalog(config)
    names = stream.variables or [
        name for name in _default_names(config) if not _misfit(name, known[name], stream)
    ]
    return {name: known[name] for name in names}


def stream_problems(config: Config, stream: Stream) -> Iterator[Problem]:
    """The variables that a stream names but cannot hold."""
    known = catalog(config)
    for name in stream.variables:
        reason = _misfit(name, known[name], stream) if name in known else unknown(name, known)
        if reason:
            yield ("variables",), reason


def _misfit(name: str, variable: Variable, stream: Stream) -> str | None:
    if variable.is_staggered and (stream.pressure_levels or stream.lat_lon_spacing):
        return f"{name} lives on cell faces and cannot be interpolated; use {name}a"
    if variable.dims == INTERFACES and (stream.pressure_levels or stream.levels):
        return f"{name} lives on interfaces, so needs a stream with all levels; or use pressure"
    return None


@dataclass(frozen=True)
class PaceVariable:
    """A variable of Pace's output: `source` from the catalog, or one `level` of it."""

    dims: tuple[str, ...]
    units: str
    source: str
    level: int | None = None


def pace_variables(config: Config) -> tuple[dict[str, PaceVariable], list[Problem]]:
    """What `diagnostics_config` asks for, and those of its keys that name nothing."""
    wanted, known = config.diagnostics_config, catalog(config)
    found: dict[str, PaceVariable] = {}
    problems: list[Problem] = []

    def find(name: str, *key: str) -> PaceVariable | None:
        if name not in known:
            problems.append((key, unknown(name, known)))
            return None
        units = _PACE_UNITS.get(known[name].units, known[name].units)
        return PaceVariable(known[name].dims, _PACE_UNITS_BY_NAME.get(name, units), name)

    names = wanted.names
    if not (names or wanted.derived_names or wanted.z_select):
        pace_names = {name: pace for pace, name in PACE_TRACERS.items()}
        names = tuple(pace_names.get(name, name) for name in _default_names(config))
    for key, listed in (("names", names), ("derived_names", wanted.derived_names)):
        found |= {name: variable for name in listed if (variable := find(name, key))}
    for position, layer in enumerate(wanted.z_select):
        item = ("z_select", str(position))
        if layer.level >= config.nz:
            reason = f"is {layer.level}, but the {config.nz} layers count from 0"
            problems.append(((*item, "level"), reason))
        for name in layer.names:
            variable = find(name, *item, "names")
            if variable and variable.dims[-1] == "z":
                on_level = replace(variable, dims=variable.dims[:-1], level=layer.level)
                found[f"{name}_z{layer.level}"] = on_level
            elif variable:
                problems.append(((*item, "names"), f"{name} is not on layers"))
    return found, problems
