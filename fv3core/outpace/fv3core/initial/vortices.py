"""Shallow-water cases of jets and vortices. Fortran FV3: `test_case` 7, 8 and 9."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.grid.window import HALO, shifted
from outpace.fv3core.initial.case import ShallowCase
from outpace.fv3core.initial.layer import Layer
from outpace.fv3core.initial.sampling import Sampler

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

JET_SPEED, JET_SOUTH, JET_NORTH = 80.0, np.pi / 7.0, 0.5 * np.pi - np.pi / 7.0
DEPTH_SOUTH_OF_JET = 10157.946867  # m, with which the mean is 10 km
BUMP_LON, BUMP_LAT, BUMP_RADIUS, BUMP_HEIGHT = 0.5 * np.pi, 0.25 * np.pi, 1.0 / 12.0, 1000.0

MODON_DEPTH, MODON_LON = 5000.0, 0.5 * np.pi

#: The polar vortex's wind in m/s, which is linear between these latitudes.
VORTEX_LATITUDES, VORTEX_WINDS = np.radians([-90.0, 0.0, 60.0, 90.0]), (0.0, -10.0, 50.0, 0.0)
DEPTH_AT_SOUTH_POLE, VORTEX_BANDS, VORTEX_FORCING = 6000.0, 5760, 720.0  # m, 1, m


class BarotropicJet(ShallowCase):
    """The unstable jet of Galewsky et al. (2004), which a round bump sets off.

    The first tracer starts as 1e6 times the potential vorticity, (vorticity + f) / thickness.
    """

    test_case: ClassVar = 7

    def layer(self, grid: "Grid") -> Layer:
        sampler, planet = Sampler(grid), grid.planet
        lats = np.linspace(-0.5 * np.pi, 0.5 * np.pi, 4 * (grid.space.decomposition.nx_tile + 1))
        middle = 0.5 * (lats[:-1] + lats[1:])
        wind = _jet(middle, middle)
        turning = 2.0 * planet.rotation_rate * planet.radius * np.sin(middle)
        fall = wind * (turning + np.tan(middle) * wind) * np.pi / len(middle)
        balanced = planet.gravity * DEPTH_SOUTH_OF_JET - np.insert(np.cumsum(fall), 0, 0.0)

        distance = sphere.distance_from(BUMP_LON, BUMP_LAT, sampler.lon, sampler.lat) / BUMP_RADIUS
        bump = np.where(distance < 3.0, planet.gravity * BUMP_HEIGHT * np.exp(-(distance**2)), 0.0)
        thickness = sampler.cell_mean(lambda lon, lat: np.interp(lat, lats, balanced)) + bump
        u, v = sampler.d_grid_wind(_jet)
        dye = 1.0e6 * _absolute_vorticity(grid, u, v) / thickness
        return Layer(thickness=thickness, x_wind=u, y_wind=v, dye=dye)


class Modons(ShallowCase):
    """Two bursts of wind on a planet at rest, which become pairs of vortices and collide."""

    test_case: ClassVar = 8
    rotates: ClassVar = False

    nsolitons: int = Field(2, description="If positive, an easterly burst faces the westerly one.")
    soliton_umax: float = Field(50.0, description="The wind at a burst's centre, in m/s.")
    soliton_size: float = Field(750.0e3, gt=0.0, description="A burst's e-folding radius, in m.")

    def layer(self, grid: "Grid") -> Layer:
        def burst(at: float, lon: Values, lat: Values) -> Values:
            distance = grid.planet.radius * sphere.distance_from(at, 0.0, lon, lat)
            return self.soliton_umax * np.exp(-((distance / self.soliton_size) ** 2))

        def eastward(lon: Values, lat: Values) -> Values:
            opposite = burst(MODON_LON + np.pi, lon, lat) if self.nsolitons > 0 else 0.0
            return burst(MODON_LON, lon, lat) - opposite

        u, v = Sampler(grid).midpoint_wind(eastward)
        return Layer(thickness=grid.planet.gravity * MODON_DEPTH, x_wind=u, y_wind=v)


class PolarVortex(ShallowCase):
    """A winter stratosphere, whose vortex a wave in the bottom pushes off the pole and erodes."""

    test_case: ClassVar = 9
    dynamics: ClassVar[Mapping[str, Any]] = {"sw_dynamics": True, "sw_wave_forcing": VORTEX_FORCING}

    def layer(self, grid: "Grid") -> Layer:
        planet, step = grid.planet, np.pi / VORTEX_BANDS
        edges = -0.5 * np.pi + step * np.arange(VORTEX_BANDS + 1)
        middle = edges[:-1] + 0.5 * step
        sin, wind = np.sin(middle), _vortex(middle)
        edge_cos = np.pad(np.diff(sin) / step, 1)
        cos = 0.5 * (edge_cos[:-1] + edge_cos[1:])
        fall = step * sin * (2.0 * planet.radius * planet.rotation_rate + wind / cos) * wind
        balanced = planet.gravity * DEPTH_AT_SOUTH_POLE - np.insert(np.cumsum(fall), 0, 0.0)
        band = np.searchsorted(edges[1:-1], Sampler(grid).lat, side="right")
        u, v = (_from_cell_centres(grid, axis) for axis in (0, 1))
        return Layer(thickness=0.5 * (balanced[band] + balanced[band + 1]), x_wind=u, y_wind=v)


def _jet(lon: Values, lat: Values) -> Values:
    inside = (lat > JET_SOUTH) & (lat < JET_NORTH)
    spread = np.where(inside, (lat - JET_SOUTH) * (lat - JET_NORTH), -1.0)
    peak = np.exp(-4.0 / (JET_NORTH - JET_SOUTH) ** 2)
    return np.where(inside, JET_SPEED / peak * np.exp(1.0 / spread), 0.0)


def _vortex(lat: Values) -> Values:
    return np.interp(lat, VORTEX_LATITUDES, VORTEX_WINDS)


def _from_cell_centres(grid: "Grid", axis: int) -> Values:
    """The vortex's D-grid wind along x (0) or y, as a mean of two cells. Fortran FV3: `atod`."""
    metrics, other = grid.metrics, 1 - axis
    corner = sphere.from_lon_lat(metrics.corner_lon, metrics.corner_lat)
    centre = sphere.from_lon_lat(metrics.lon, metrics.lat)
    with np.errstate(invalid="ignore"):  # beyond the cube's corners, which are cut off below
        low_face = sphere.midpoint(corner, shifted(corner, other, 1))
        chord = shifted(low_face, axis, 1) - low_face
        direction = sphere.unit(chord - sphere.dot(chord, centre) * centre)
    east, _ = sphere.east_and_north(metrics.lon, metrics.lat)
    weighted = _vortex(metrics.lat) * sphere.dot(east, direction) * tuple(metrics.cell_width)[other]
    wind = 0.5 * (shifted(weighted, other, -1) + weighted) / tuple(metrics.center_distance)[other]
    return _inside(wind, x_faces=axis == 1, y_faces=axis == 0)


def _absolute_vorticity(grid: "Grid", u: Values, v: Values) -> Values:
    metrics = grid.metrics
    along_x = u * _inside(metrics.face_length.y, y_faces=True)
    along_y = v * _inside(metrics.face_length.x, x_faces=True)
    circulation = np.diff(along_y, axis=1) - np.diff(along_x, axis=2)
    return circulation * _inside(metrics.inverse_area) + _inside(metrics.coriolis)


def _inside(term: Values, *, x_faces: bool = False, y_faces: bool = False) -> Values:
    """A metric term without its halo, and with a level axis."""
    return term[:, HALO : x_faces - HALO - 1, HALO : y_faces - HALO - 1, None]
