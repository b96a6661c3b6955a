"""Global grids of longitudes and latitudes, and interpolation from them to any points."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]

_NEAR = 2.0e-3  # degrees; GRIB 1 holds thousandths
_WHOLE_GLOBE = "download the whole globe, not a region"


class Globe:
    """A regular or Gaussian grid, from its coordinates in degrees, in the order of a file.

    Attributes:
        lat, lon: in radians, from the south and eastwards. A column that repeats is dropped.
    """

    def __init__(self, lat: ArrayLike, lon: ArrayLike) -> None:
        north, self._rows = np.unique(np.asarray(lat, np.float64), return_index=True)
        east, columns = np.unique((np.asarray(lon, np.float64) + _NEAR) % 360.0, return_index=True)
        distinct = np.diff(east, prepend=-1.0) > _NEAR
        east, self._columns = east[distinct] - _NEAR, columns[distinct]
        if min(len(north), len(east)) < 4 or not np.abs(north).max() <= 90.0 + _NEAR:
            raise ValueError("its coordinates are not the degrees of a global grid")
        gaps = np.diff(north, prepend=-90.0, append=90.0)
        if gaps.max() > 1.6 * np.median(gaps):
            raise ValueError(
                f"its latitudes, {north[0]:g} to {north[-1]:g}, leave a gap; {_WHOLE_GLOBE}"
            )
        even = east[0] + np.arange(len(east)) * 360.0 / len(east)
        if not np.abs(east - even).max() <= 0.05 * 360.0 / len(east):
            raise ValueError(f"its longitudes do not go evenly around the Earth; {_WHOLE_GLOBE}")
        self.lat, self.lon = np.radians(north.clip(-90.0, 90.0)), np.radians(even)

    def __str__(self) -> str:
        return f"{len(self.lon)} x {len(self.lat)} points from {math.degrees(self.lon[0]):.3g} E"

    def matches(self, other: "Globe") -> bool:
        """Whether the two have the same points, in whichever order their files hold them."""
        return all(
            ours.shape == theirs.shape and np.abs(ours - theirs).max() <= math.radians(_NEAR)
            for ours, theirs in ((self.lat, other.lat), (self.lon, other.lon))
        )

    def ordered(self, values: np.ndarray) -> Values:
        """A file's values with the axes (lat, lon), in our order."""
        return values[np.ix_(self._rows, self._columns)].astype(np.float64)

    def cartesian(self, eastward: Values, northward: Values) -> Values:
        """A vector's three components along the Earth's axes, which are smooth across a pole."""
        outward = -northward * np.sin(self.lat)[:, None]
        sin, cos = np.sin(self.lon), np.cos(self.lon)
        upward = northward * np.cos(self.lat)[:, None]
        return np.stack([outward * cos - eastward * sin, outward * sin + eastward * cos, upward])


class Interpolator:
    """Cubic interpolation along both axes, which continues across the poles.

    Args:
        lon, lat: of the points, in radians. Each one's result is independent of the others.
        cell: the side of the cells that they stand for, in radians. A finer grid is first
            smoothed as much as a mean over such a cell would, so that its detail is not aliased.
    """

    def __init__(self, globe: Globe, lon: Values, lat: Values, cell: float = 0.0) -> None:
        from scipy import sparse  # slow to import

        self.lon, self.lat = lon, lat = np.ravel(lon), np.ravel(lat)
        self._globe, count = globe, len(globe.lon)
        self._spacing = math.pi / len(globe.lat)
        self._blur = math.sqrt(max(cell**2 - self._spacing**2, 0.0) / 12.0)

        inner = np.flatnonzero(np.abs(globe.lat) < 0.5 * math.pi - math.radians(_NEAR))
        south, north = inner[1::-1], inner[:-3:-1]
        rows = np.concatenate([south, np.arange(len(globe.lat)), north])
        nodes = np.concatenate([-math.pi - globe.lat[south], globe.lat, math.pi - globe.lat[north]])
        near = np.searchsorted(nodes, lat).clip(2, len(nodes) - 2)[:, None] + np.arange(-2, 2)
        is_across = (near < 2) | (near >= len(nodes) - 2)
        place = (lon[:, None] + math.pi * is_across - globe.lon[0]) * (count / math.tau)
        columns = np.floor(place)[..., None] + np.arange(-1.0, 3.0)
        weights = _lagrange(nodes[near], lat)[..., None] * _lagrange(columns, place)
        sources = rows[near][..., None] * count + columns.astype(np.int64) % count
        self._matrix = sparse.csr_array(
            (weights.ravel(), sources.ravel(), 16 * np.arange(len(lon) + 1)),
            (len(lon), len(globe.lat) * count),
        )

    def __call__(self, values: Values) -> Values:
        """From the axes (lat, lon) to the points. Near a NaN the result is NaN."""
        if self._blur > 0.3 * self._spacing:  # less would change nothing
            is_missing = np.isnan(values)
            smooth = self._smoothed(np.where(is_missing, 0.0, values))
            if is_missing.any():
                smooth /= np.where(is_missing, np.nan, self._smoothed(1.0 - is_missing))
            values = smooth
        return np.asarray(self._matrix @ values.ravel())

    def _smoothed(self, values: Values) -> Values:
        from scipy import fft, ndimage

        values = ndimage.gaussian_filter1d(values, self._blur / self._spacing, axis=0)
        waves = np.arange(values.shape[1] // 2 + 1) / np.cos(self._globe.lat)[:, None]
        damping = np.exp(-0.5 * np.minimum(self._blur * waves, 10.0) ** 2)
        return np.asarray(fft.irfft(fft.rfft(values) * damping, values.shape[1]))


def _lagrange(nodes: Values, at: Values) -> Values:
    """The weights of the four nodes along the last axis, in the cubic through them."""
    weights = np.ones_like(nodes)
    for i in range(4):
        for j in set(range(4)) - {i}:
            weights[..., i] *= (at - nodes[..., j]) / (nodes[..., i] - nodes[..., j])
    return weights
