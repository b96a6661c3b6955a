"""The variables that a run can write, under Pace's names and with its units."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from outpace.driver.errors import suggestion
from outpace.driver.names import PACE_TRACERS
from outpace.driver.precipitation import KINDS
from outpace.fv3core.options import CLOUD_FRACTION, WATER_SPECIES
from outpace.util.physical_constants import GRAVITY, KAPPA

if TYPE_CHECKING:
    from outpace.driver.config.schema import Config
    from outpace.driver.model import Model

_SURFACE = ("x", "y")
_LAYERS = ("x", "y", "z")
_INTERFACES = ("x", "y", "z_interface")
_COLUMN_PREFIX = "column_integrated_"

_DEFAULT_NAMES = ("u", "v", "w", "ua", "va", "pt", "delp", "delz", "ps", "phis")

#: Fields of Pace's state that exist here only within a step.
_NOT_KEPT = (
    *("uc", "vc", "mfxd", "mfyd", "cxd", "cyd", "diss_estd"),
    *("delprsi", "phil", "dz", "wmp", "phii", "prsi", "prsik", "land"),
)


@dataclass(frozen=True)
class Variable:
    """`values` gives an array whose axes are this process's patches and then `dims`."""

    dims: tuple[str, ...]
    units: str
    values: Callable[[Model], np.ndarray]


def _field(name: str, units: str, dims: tuple[str, ...] = _LAYERS) -> Variable:
    return Variable(dims, units, lambda model: model.fields[name].view[:])


def _interface_pressure(model: Model) -> np.ndarray:
    thickness = model.state.pressure_thickness.view[:]
    return np.cumsum(np.insert(thickness, 0, model.grid.vertical.ptop, axis=-1), axis=-1)


def _condensate(model: Model) -> np.ndarray:
    species = WATER_SPECIES[1 : model.config.dycore_config.nwat]
    nothing = np.zeros_like(model.state.temperature.view[:])
    return sum((model.state.tracers[name].view[:] for name in species), nothing)


def _accumulated(*kinds: str) -> Variable:
    def values(model: Model) -> np.ndarray:
        return np.sum([model.precipitation.accumulated[kind].view[:] for kind in kinds], axis=0)

    return Variable(_SURFACE, "kg/m**2", values)


def _rate(*kinds: str) -> Variable:
    def values(model: Model) -> np.ndarray:
        latest = model.precipitation.latest
        nothing = np.zeros(model.state.surface_pressure.extent)
        fallen = sum((latest[kind].view[:] for kind in kinds if kind in latest), nothing)
        return fallen / model.config.dt_atmos

    return Variable(_SURFACE, "kg/m**2/s", values)


def _column_mass(tracer: Variable) -> Variable:
    def values(model: Model) -> np.ndarray:
        return (tracer.values(model) * model.state.pressure_thickness.view[:]).sum(-1) / GRAVITY

    return Variable(_SURFACE, "kg/m**2", values)


def _on_level(variable: Variable, level: int) -> Variable:
    return Variable(
        variable.dims[:-1], variable.units, lambda model: variable.values(model)[..., level]
    )


_COMMON = {
    "u": _field("u", "m/s", ("x", "y_interface", "z")),
    "v": _field("v", "m/s", ("x_interface", "y", "z")),
    "w": _field("w", "m/s"),
    "ua": _field("ua", "m/s"),
    "va": _field("va", "m/s"),
    "pt": _field("pt", "degK"),
    "delp": _field("delp", "Pa"),
    "delz": _field("delz", "m"),
    "omga": _field("omga", "Pa/s"),
    "pkz": _field("pkz", "unknown"),
    "q_con": Variable(_LAYERS, "kg/kg", _condensate),
    "pe": Variable(_INTERFACES, "Pa", _interface_pressure),
    "peln": Variable(_INTERFACES, "ln(Pa)", lambda model: np.log(_interface_pressure(model))),
    "pk": Variable(_INTERFACES, "unknown", lambda model: _interface_pressure(model) ** KAPPA),
    "ps": _field("ps", "Pa", _SURFACE),
    "phis": _field("phis", "m^2 s^-2", _SURFACE),
    "precipitation_rate": _rate(*KINDS),
    "accumulated_precipitation": _accumulated(*KINDS),
    **{f"{kind}_rate": _rate(kind) for kind in KINDS},
    **{f"accumulated_{kind}": _accumulated(kind) for kind in KINDS},
}

#: Names that a tracer cannot have.
RESERVED_NAMES = frozenset(
    (*_COMMON, "u0", "v0", "time", "tile", "x", "y", "z", "lon", "lat", "lon_agrid", "lat_agrid")
)


@dataclass
class Selection:
    """The variables to write, and the keys of `diagnostics_config` that name none."""

    variables: dict[str, Variable] = field(default_factory=dict)
    problems: list[tuple[tuple[str, ...], str]] = field(default_factory=list)


def select(config: Config) -> Selection:
    """What `config.diagnostics_config` asks for; by default the state and the precipitation."""
    wanted = config.diagnostics_config
    tracers = {
        name: _field(name, "" if name == CLOUD_FRACTION else "kg/kg")
        for name in config.tracer_names
    }
    pace_names = {name: pace for pace, name in PACE_TRACERS.items() if name in tracers}
    tracers = {pace: tracers[name] for name, pace in pace_names.items()} | tracers
    columns = {_COLUMN_PREFIX + name: _column_mass(tracer) for name, tracer in tracers.items()}
    known = _COMMON | tracers | columns
    selection = Selection()

    def find(name: str, *key: str) -> Variable | None:
        if name in _NOT_KEPT or name.startswith("physics_updated_"):
            reason = f"{name} is not kept between steps; the state (pt, ua, qvapor, ...) is"
            selection.problems.append((key, reason))
        elif name not in known:
            selection.problems.append((key, f"unknown variable {name}{suggestion(name, known)}"))
        return known.get(name)

    names = wanted.names
    if not (names or wanted.derived_names or wanted.z_select):
        names = (*_DEFAULT_NAMES, *(pace_names.get(name, name) for name in config.tracer_names))
        if config.has_microphysics:
            names = (*names, "precipitation_rate", "accumulated_precipitation")
    for key, listed in (("names", names), ("derived_names", wanted.derived_names)):
        selection.variables |= {n: variable for n in listed if (variable := find(n, key))}
    for position, layer in enumerate(wanted.z_select):
        item = ("z_select", str(position))
        if layer.level >= config.nz:
            reason = f"is {layer.level}, but the {config.nz} layers count from 0"
            selection.problems.append(((*item, "level"), reason))
        for name in layer.names:
            variable = find(name, *item, "names")
            if variable and variable.dims[-1] == "z":
                selection.variables[f"{name}_z{layer.level}"] = _on_level(variable, layer.level)
            elif variable:
                selection.problems.append(((*item, "names"), f"{name} is not on layers"))
    return selection


def grid_constants() -> dict[str, Variable]:
    """The longitudes and latitudes of the cell corners and centres."""

    def angle(term: str, dims: tuple[str, str]) -> Variable:
        def values(model: Model) -> np.ndarray:
            extra, space = int(dims != _SURFACE), model.space
            _, i, j = model.state.surface_pressure.origin
            angles: np.ndarray = getattr(model.grid.metrics, term)
            return angles[:, i : i + space.nx + extra, j : j + space.ny + extra]

        return Variable(dims, "radians", values)

    corners = ("x_interface", "y_interface")
    return {
        "lat": angle("corner_lat", corners),
        "lon": angle("corner_lon", corners),
        "lat_agrid": angle("lat", ("x", "y")),
        "lon_agrid": angle("lon", ("x", "y")),
    }
