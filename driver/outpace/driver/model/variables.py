"""The variables of a run: those of the state, the tracers, the components' and the derived."""

from collections import Counter
from collections.abc import Iterable, Mapping

from outpace.driver.config.schema import Config
from outpace.driver.errors import suggestion
from outpace.driver.model.derived import DERIVED, Derived, column_of
from outpace.fv3core import state
from outpace.fv3core.known_tracers import KNOWN_TRACERS, tracer_variable
from outpace.util.arrays.variable import Variable

#: Those of the dynamics, in the order of `State`.
CORE = {v.name: v for v in state.VARIABLES.values() if v not in state.INITIAL_WIND}

#: Those that do not depend on the tracers or the components.
BUILT_IN = CORE | {name: derived.variable for name, derived in DERIVED.items()}

#: Names that the files use for something else.
_COORDINATES = (
    *("time", "Time", "time_bounds", "tile", "patch", "x", "y", "z", "vertex", "side"),
    *("x_interface", "y_interface", "z_interface", "level", "interface", "plev"),
    *("lon", "lat", "lon_agrid", "lat_agrid", "x_agrid", "y_agrid", "lon_bounds", "lat_bounds"),
    *("area", "ak", "bk", "reference_pressure"),
)
RESERVED_NAMES = frozenset((*BUILT_IN, *(v.name for v in state.INITIAL_WIND), *_COORDINATES))

#: Fields of Pace's state that exist here only within a step.
_NOT_KEPT = (
    *("uc", "vc", "mfxd", "mfyd", "cxd", "cyd", "diss_estd"),
    *("delprsi", "phil", "dz", "wmp", "phii", "prsi", "prsik", "land"),
)


def declared(config: Config) -> tuple[Variable, ...]:
    """The components' own variables."""
    return tuple(getattr(config, "component_variables", {}).values())


def tracers(config: Config) -> list[Variable]:
    """The tracers, in order, each as its component describes it or else as FV3 knows it."""
    described = getattr(config, "component_tracers", {})
    return [described.get(name) or tracer_variable(name) for name in config.tracer_names]


def derivations(config: Config) -> dict[str, Derived]:
    """The variables that are computed when they are asked for."""
    possible = (d for d in DERIVED.values() if d.needs in ("", *config.tracer_names))
    return {d.variable.name: d for d in (*possible, *map(column_of, tracers(config)))}


def catalog(config: Config) -> dict[str, Variable]:
    """Every variable of this run, under its name and under each of its aliases."""
    derived = (d.variable for d in derivations(config).values())
    return by_name([*CORE.values(), *tracers(config), *declared(config), *derived])


def by_name(variables: Iterable[Variable]) -> dict[str, Variable]:
    """Under their names, and under those of their aliases that are no variable's name."""
    named = {variable.name: variable for variable in variables}
    aliases = {a: v for v in named.values() for a in v.aliases if a not in named}
    return named | aliases


def record_of(name: str) -> Variable:
    """What is known of a variable in a file, from its name alone."""
    known = (*BUILT_IN.values(), *KNOWN_TRACERS.values())
    columns = (column_of(tracer).variable for tracer in KNOWN_TRACERS.values())
    return by_name((*known, *columns)).get(name) or Variable(name, "")


def prognostic(config: Config) -> list[Variable]:
    """The variables from which all others follow, but for the precipitation."""
    balanced = state.NON_HYDROSTATIC if config.dycore_config.hydrostatic else ()
    core = (v for v in CORE.values() if v.in_restart and v.name not in balanced)
    return [*core, *tracers(config), *(v for v in declared(config) if v.in_restart)]


def default_names(config: Config) -> tuple[str, ...]:
    """What is written if nothing is named: the state and the precipitation."""
    falling = ("precipitation_rate", "accumulated_precipitation") if config.has_microphysics else ()
    core = ("u", "v", "w", "ua", "va", "pt", "delp", "delz", "ps", "phis")
    carried = (variable.name for variable in declared(config) if variable.in_restart)
    return (*core, *config.tracer_names, *carried, *falling)


def name_problems(config: Config) -> list[str]:
    """A sentence for each name that a tracer or a component's variable cannot have."""
    taken = [name for name in config.tracer_names if name in RESERVED_NAMES]
    held = tracers(config)
    others = RESERVED_NAMES.union(by_name([*held, *(column_of(t).variable for t in held)]))
    own = Counter(name for v in declared(config) for name in (v.name, *v.aliases))
    taken += [name for name, count in own.items() if count > 1 or name in others]
    return [f"{name} is the name of another variable" for name in taken]


def unknown(name: str, known: Mapping[str, Variable]) -> str:
    """Why `name` is no variable."""
    if name in _NOT_KEPT or name.startswith("physics_updated_"):
        return f"{name} is not kept between steps; the state (pt, ua, qvapor, ...) is"
    return f"unknown variable {name}{hint(name, known)}"


def hint(name: str, known: Mapping[str, Variable]) -> str:
    """A clause that offers the variable that other models call `name`, or one spelt alike."""
    meant = next((key for key, v in known.items() if name.lower() in v.synonyms), None)
    return f"; did you mean {meant}?" if meant else suggestion(name, known)
