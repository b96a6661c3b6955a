"""The variables that Pace's `diagnostics_config` asks for, with Pace's names and units."""

from dataclasses import dataclass, replace

from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.model.variables import catalog, default_names, unknown
from outpace.fv3core.known_tracers import PACE_TRACERS
from outpace.util.arrays.variable import PLACES, SURFACE

Problem = tuple[tuple[str, ...], str]
_PACE_UNITS = {
    **{"m s-1": "m/s", "K": "degK", "Pa s-1": "Pa/s", "kg kg-1": "kg/kg", "1": ""},
    **{"m2 s-2": "m^2 s^-2", "kg m-2 s-1": "kg/m**2/s", "kg m-2": "kg/m**2"},
}
_PACE_UNITS_BY_NAME = {"pkz": "unknown", "pk": "unknown", "peln": "ln(Pa)", "qsgs_tke": "m**2/s**2"}


@dataclass(frozen=True)
class PaceVariable:
    """A variable of Pace's output: `source` from the catalog, or one `level` of it."""

    dims: tuple[str, ...]
    units: str
    source: str
    level: int | None = None


_CORNERS = ("x_interface", "y_interface")

#: The grid of the sphere, whose sources are metric terms, and that of a plane.
SPHERE_CONSTANTS = {
    "lat": PaceVariable(_CORNERS, "radians", "corner_lat"),
    "lon": PaceVariable(_CORNERS, "radians", "corner_lon"),
    "lat_agrid": PaceVariable(SURFACE, "radians", "lat"),
    "lon_agrid": PaceVariable(SURFACE, "radians", "lon"),
}
PLANE_CONSTANTS = {f"{axis}_agrid": PaceVariable(SURFACE, "m", axis) for axis in "xy"}


def pace_variables(config: Config) -> tuple[dict[str, PaceVariable], list[Problem]]:
    """What `diagnostics_config` asks for, and those of its keys that name nothing."""
    wanted, known = config.diagnostics_config, catalog(config)
    found: dict[str, PaceVariable] = {}
    problems: list[Problem] = []

    def find(name: str, *key: str) -> PaceVariable | None:
        if name not in known:
            problems.append((key, unknown(name, known)))
            return None
        if known[name].on not in PLACES:
            problems.append((key, f"{name} is on pressure levels, so needs a stream in output"))
            return None
        units = _PACE_UNITS.get(known[name].units, known[name].units)
        return PaceVariable(known[name].on, _PACE_UNITS_BY_NAME.get(name, units), name)

    names = wanted.names
    if not (names or wanted.derived_names or wanted.z_select):
        pace_names = {name: pace for pace, name in PACE_TRACERS.items()}
        names = tuple(pace_names.get(name, name) for name in default_names(config))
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


def check_diagnostics(config: Config, draft: Draft) -> None:
    """Record every name that is no variable of this run, and every level that it lacks."""
    for key, reason in pace_variables(config)[1]:
        if draft.is_sound("nz") or key[-1] != "level":
            draft.problems.append(f"{draft.place(('diagnostics_config', *key))}: {reason}")
