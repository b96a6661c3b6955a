"""Schmidt's (1977) transformation, which refines a grid around one place and coarsens the rest."""

import math
from typing import NamedTuple

import numpy as np

from outpace.fv3core.grid.sphere import Values

_UNSTRETCHED = 1.0e-5


class Stretch(NamedTuple):
    """A refinement of the sixth tile, which is moved to a target. Fortran FV3: `do_schmidt`.

    Attributes:
        factor: cells shrink by this at the target, and grow by it at the antipode (`stretch_fac`).
            With 1 the cube is only turned.
        lon, lat: the target, in degrees (`target_lon`, `target_lat`).
    """

    factor: float
    lon: float
    lat: float

    @property
    def north_up(self) -> bool:
        """Whether the tile's y axis points north."""
        return False


class CubeTransform(Stretch):
    """The same, with the cube turned half round first. Fortran FV3: `do_cube_transform`."""

    @property
    def north_up(self) -> bool:
        return True


def is_stretched(factor: float) -> bool:
    """Whether FV3 treats a grid with this `Stretch.factor` as stretched (`stretched_grid`)."""
    return abs(factor - 1.0) > _UNSTRETCHED


def transformed(points: Values, stretch: Stretch) -> Values:
    """Draw points of the unit sphere towards the South Pole, then turn that onto the target.

    Harris et al. (2016), section 2. Fortran FV3: `direct_transform`, `cube_transform`.
    """
    factor = stretch.factor
    if not 0.0 < factor < math.inf:
        raise ValueError(f"the stretch factor must be positive and finite, not {factor}")
    if not (math.isfinite(stretch.lon) and abs(stretch.lat) <= 90.0):
        raise ValueError(
            f"the target of the stretching, {stretch.lon} east and {stretch.lat} north, "
            "must be in degrees, with a latitude from -90 to 90"
        )
    x, y, z = points
    if stretch.north_up:
        x, y = -x, -y
    north, south = 1.0 + z, factor * factor * (1.0 - z)
    x, y, z = np.stack([2.0 * factor * x, 2.0 * factor * y, north - south]) / (north + south)

    lon, lat = math.radians(stretch.lon), math.radians(stretch.lat)
    x, z = x * math.sin(lat) - z * math.cos(lat), -x * math.cos(lat) - z * math.sin(lat)
    return np.stack(
        [x * math.cos(lon) + y * math.sin(lon), x * math.sin(lon) - y * math.cos(lon), z]
    )
