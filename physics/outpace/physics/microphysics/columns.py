"""The microphysics on its own, for columns that the caller supplies."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from math import ceil, isfinite, prod, sqrt
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from outpace.dsl import CELLS, Array, Space, find_compiler
from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.microphysics.scheme import FEWEST_LEVELS, Microphysics
from outpace.physics.microphysics.sedimentation import FALLING
from outpace.physics.microphysics.thermodynamics import VIRTUAL_FACTOR
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH, Planet
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES

if TYPE_CHECKING:
    import xarray as xr

Values = dict[str, NDArray[np.float64]]

_WINDS = ("eastward_wind", "northward_wind", "vertical_wind")
_REQUIRED = ("temperature", "pressure_thickness", "height_thickness", "sphum")
_ON_LEVELS = (*_REQUIRED[:3], *WATER_SPECIES, *_WINDS)
_AT_SURFACE = {"surface_geopotential": 0.0, "cell_area": 1.0e10}
_LANDED = {species: f"precipitation_{species}" for species in FALLING}
_UNITS = {
    "temperature": "K",
    "pressure_thickness": "Pa",
    **dict.fromkeys(WATER_SPECIES, "kg/kg"),
    **dict.fromkeys(_WINDS, "m/s"),
    CLOUD_FRACTION: "1",
    **dict.fromkeys(_LANDED.values(), "kg/m^2"),
}


@overload
def step_microphysics(
    columns: xr.Dataset,
    dt: float,
    options: MicrophysicsOptions | None = ...,
    *,
    level_dim: str = ...,
    backend: str | None = ...,
    precision: int = ...,
    planet: Planet = ...,
) -> xr.Dataset: ...
@overload
def step_microphysics(
    columns: Mapping[str, ArrayLike],
    dt: float,
    options: MicrophysicsOptions | None = ...,
    *,
    level_dim: str = ...,
    backend: str | None = ...,
    precision: int = ...,
    planet: Planet = ...,
) -> Values: ...
def step_microphysics(
    columns: Mapping[Any, Any],
    dt: float,
    options: MicrophysicsOptions | None = None,
    *,
    level_dim: str = "z",
    backend: str | None = None,
    precision: int = 64,
    planet: Planet = EARTH,
) -> xr.Dataset | Values:
    """Run the GFDL microphysics for `dt` seconds on any number of columns.

    Args:
        columns: a Dataset with the dimension `level_dim`, or arrays whose last axis is the level.
            Level 0 is the top. It needs `temperature` (K), `pressure_thickness` (Pa),
            `height_thickness` (m, negative) and `sphum`. `liq_wat`, `rainwat`, `ice_wat`,
            `snowwat`, `graupel`, `eastward_wind`, `northward_wind`, `vertical_wind` and
            `surface_geopotential` default to zero, and `cell_area` to (100 km)**2. Water is per
            unit mass of moist air with its condensate.
        backend: by default `simd:cpu`, or `numpy` if there is no C++ compiler.
        planet: gives gravity. Its air must be the Earth's.

    Returns:
        The columns after the step, in the same form, with `cld_amt` and with what has landed in
        `precipitation_rain`, `_ice`, `_snow` and `_graupel` (kg/m2). `columns` is left unchanged.
    """
    import xarray as xr  # slow to import, and the model does not need it

    if not (isfinite(dt) and dt > 0.0):
        raise ValueError(f"dt must be a positive number of seconds, not {dt}")
    if options is None:
        options = MicrophysicsOptions()
    elif not isinstance(options, MicrophysicsOptions):
        raise TypeError(f"options must be a MicrophysicsOptions, not a {type(options).__name__}")
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise ValueError(f"the columns lack {', '.join(missing)}")
    backend = backend or ("simd:cpu" if find_compiler() else "numpy")
    if not isinstance(columns, xr.Dataset):
        if unknown := sorted(set(columns) - {*_ON_LEVELS, *_AT_SURFACE, *_UNITS}):
            known = ", ".join((*_ON_LEVELS, *_AT_SURFACE))
            raise ValueError(f"unknown variables {', '.join(unknown)}; the inputs are {known}")
        given = {name: _as_numbers(name, values) for name, values in columns.items()}
        return given | _step(_complete(given), dt, options, planet, backend, precision)

    dims, given = _unlabelled(columns, level_dim)
    results = _step(_complete(given), dt, options, planet, backend, precision)
    stepped = columns.copy()
    for name, values in results.items():
        attributes = columns[name].attrs if name in columns else {}
        result = xr.DataArray(
            values, dims=dims[: values.ndim], attrs={**attributes, "units": _UNITS[name]}
        )
        like = columns[name] if name in columns else columns["temperature"]
        stepped[name] = result.transpose(*like.dims, ..., missing_dims="ignore")
    return stepped


def _as_numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.ma.filled(np.ma.array(values, dtype=np.float64, copy=True), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None


def _unlabelled(columns: xr.Dataset, level_dim: str) -> tuple[tuple[Hashable, ...], Values]:
    """The inputs, broadcast to shared dimensions of which the level is the last."""
    if level_dim not in columns["temperature"].dims:
        raise ValueError(
            f"temperature has no dimension {level_dim!r}, only {columns['temperature'].dims}: "
            "name the vertical one with level_dim"
        )
    inputs = {
        name: columns[name].variable for name in (*_ON_LEVELS, *_AT_SURFACE) if name in columns
    }
    sizes = {dim: size for variable in inputs.values() for dim, size in variable.sizes.items()}
    levels: dict[Hashable, int] = {level_dim: sizes.pop(level_dim)}
    given = {}
    for name, variable in inputs.items():
        if name in _AT_SURFACE and level_dim in variable.dims:
            raise ValueError(f"{name} has one value for each column, so no dimension {level_dim!r}")
        wanted = sizes if name in _AT_SURFACE else {**sizes, **levels}
        given[name] = _as_numbers(name, variable.set_dims(wanted).values)
    return (*sizes, level_dim), given


def _complete(given: Values) -> Values:
    """Every input, checked, with defaults filled in and broadcast to one set of columns."""
    shape = given["temperature"].shape
    if not shape or shape[-1] < FEWEST_LEVELS or 0 in shape:
        raise ValueError(
            f"temperature needs at least one column of {FEWEST_LEVELS} or more levels along its "
            f"last axis, but its shape is {shape}"
        )
    values = {}
    for name in (*_ON_LEVELS, *_AT_SURFACE):
        wanted = shape[:-1] if name in _AT_SURFACE else shape
        array = given.get(name, np.array(_AT_SURFACE.get(name, 0.0)))
        try:
            values[name] = np.broadcast_to(array, wanted)
        except ValueError:
            raise ValueError(
                f"{name} has shape {array.shape}, but temperature's {shape} calls for {wanted}"
            ) from None
        _require(np.isfinite(values[name]), name, "finite", values[name])
    for name in ("pressure_thickness", "cell_area"):
        _require(values[name] > 0.0, name, "positive", values[name])
    kelvin, thickness = values["temperature"], values["height_thickness"]
    # The scheme's heat of fusion falls linearly with temperature, to zero at 115 K.
    _require((kelvin > 130.0) & (kelvin < 400.0), "temperature", "between 130 and 400 K", kelvin)
    _require(thickness < 0.0, "height_thickness", "negative (bottom less top)", thickness)
    water = np.sum([np.abs(values[name]) for name in WATER_SPECIES], axis=0)
    _require(water < 0.5, "the total water", "in kg/kg, and below 0.5", water)
    return values


def _require(good: NDArray[np.bool_], name: str, rule: str, values: NDArray[np.float64]) -> None:
    if not good.all():
        place = tuple(np.argwhere(~good)[0].tolist())
        raise ValueError(f"{name} must be {rule}, but is {values[place]} at index {place}")


class Packing:
    """Columns laid out on one square patch, which repeats them where it has cells to spare."""

    def __init__(self, shape: tuple[int, ...], **space_options: Any) -> None:
        *self._columns, levels = shape
        side = max(4, ceil(sqrt(prod(self._columns))))
        self.space = Space(Decomposition(side, owned=[0]), levels, **space_options)

    def pack(self, values: NDArray[np.float64]) -> Array:
        """Neighbouring columns lie along x, the axis of the backend's vectors."""
        array = self.space.array(CELLS if values.ndim > len(self._columns) else CELLS.surface)
        rows = array.view[:][0].swapaxes(0, 1)
        rows[...] = np.resize(values, rows.shape)
        return array

    def unpack(self, array: Array) -> NDArray[np.float64]:
        rows = array.view[:][0].swapaxes(0, 1)
        columns = rows.reshape(-1, *rows.shape[2:])[: prod(self._columns)]
        return columns.reshape((*self._columns, *rows.shape[2:])).astype(np.float64)


def density_factor(values: Values) -> NDArray[np.float64]:
    """Density temperature over temperature."""
    condensate = sum(values[name] for name in WATER_SPECIES[1:])
    return (1.0 + VIRTUAL_FACTOR * values["sphum"]) * (1.0 - condensate)


def _step(
    values: Values,
    dt: float,
    options: MicrophysicsOptions,
    planet: Planet,
    backend: str,
    precision: int,
) -> Values:
    packing = Packing(values["temperature"].shape, backend=backend, precision=precision)
    values = values | {"temperature": values["temperature"] * density_factor(values)}
    arrays = {name: packing.pack(array) for name, array in values.items()}
    if options.do_qa:
        arrays[CLOUD_FRACTION] = packing.space.array(CELLS)
    scheme = Microphysics(packing.space, options, arrays["cell_area"], planet=planet)
    program = packing.space.record(
        lambda: scheme.precipitate(
            tracers=arrays,
            density_temperature=arrays["temperature"],
            pressure_thickness=arrays["pressure_thickness"],
            height_thickness=arrays["height_thickness"],
            surface_geopotential=arrays["surface_geopotential"],
            eastward_wind=arrays["eastward_wind"],
            northward_wind=arrays["northward_wind"],
            vertical_wind=arrays["vertical_wind"],
            dt=float(dt),
        )
    )
    program()
    arrays |= {_LANDED[species]: landed for species, landed in scheme.precipitation.items()}
    results = {name: packing.unpack(arrays[name]) for name in _UNITS if name in arrays}
    results["temperature"] /= density_factor(results)
    return results
