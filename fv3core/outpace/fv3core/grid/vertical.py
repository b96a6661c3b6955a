"""The hybrid sigma-pressure coordinate."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from outpace.util.planet import EARTH, Planet

_PURE_PRESSURE_BK = 1.0e-7


class VerticalGrid:
    """Layers whose interfaces lie at the pressures `ak + bk * surface_pressure`, top first.

    Args:
        ak: in Pa, one value per interface. Only the one layer of shallow water has 0 at the top.
        bk: from 0 at the top to 1 at the ground.
        ks: the number of layers at the top that are treated as pure pressure layers.
            By default, those between interfaces with `bk` = 0.
        planet: the one that the levels are meant for.

    Attributes:
        nz: the number of layers.
        ptop: the pressure at the model top, in Pa.
        reference_pressure: the planet's, in Pa. It is the methods' default surface pressure.
    """

    def __init__(
        self, ak: ArrayLike, bk: ArrayLike, ks: int | None = None, *, planet: Planet = EARTH
    ) -> None:
        self.reference_pressure = planet.reference_pressure
        self.ak = _coefficients("ak", ak)
        self.bk = _coefficients("bk", bk)
        self._check()
        self.nz = len(self.ak) - 1
        self.ptop = float(self.ak[0])
        self.ks = int(np.flatnonzero(self.bk < _PURE_PRESSURE_BK)[-1]) if ks is None else int(ks)
        if not 0 <= self.ks < self.nz:
            raise ValueError(f"ks is {self.ks}; it must be from 0 to {self.nz - 1}")

    def __repr__(self) -> str:
        return f"VerticalGrid(nz={self.nz}, ptop={self.ptop:g}, ks={self.ks})"

    def interface_pressure(self, surface_pressure: float | None = None) -> NDArray[np.float64]:
        """Pressure of the nz + 1 interfaces, in Pa (`phalf`)."""
        return self.ak + self.bk * self._surface(surface_pressure)

    def layer_pressure(self, surface_pressure: float | None = None) -> NDArray[np.float64]:
        """Logarithmic mean pressure of the layers, in Pa (`pfull`, given `p_ref`)."""
        pressure = self.interface_pressure(surface_pressure)
        if self.ptop == 0.0:
            return 0.5 * pressure[1:]
        return np.diff(pressure) / np.log(pressure[1:] / pressure[:-1])

    def pressure_thickness(self, surface_pressure: float | None = None) -> NDArray[np.float64]:
        """Pressure difference across the layers, in Pa (`dp_ref`)."""
        return np.diff(self.ak) + np.diff(self.bk) * self._surface(surface_pressure)

    def scaled_to(self, planet: Planet) -> "VerticalGrid":
        """Levels that lie at the same shares of another planet's reference pressure."""
        scale = planet.reference_pressure / self.reference_pressure
        return VerticalGrid(scale * self.ak, self.bk, self.ks, planet=planet)

    def _surface(self, pressure: float | None) -> float:
        return self.reference_pressure if pressure is None else pressure

    def _check(self) -> None:
        ak, bk = self.ak, self.bk
        if len(ak) != len(bk):
            raise ValueError(f"ak has {len(ak)} values but bk has {len(bk)}")
        if bk[0] > bk[-1]:
            raise ValueError("ak and bk must start at the model top, but bk decreases")
        is_shallow_water = len(ak) == 2 and ak[0] == 0.0
        if not 0.0 <= bk[0] < _PURE_PRESSURE_BK or (ak[0] <= 0.0 and not is_shallow_water):
            raise ValueError(
                "the model top must be at a fixed pressure above zero (ak > 0, bk = 0), "
                f"but it has ak = {ak[0]:g}, bk = {bk[0]:g}"
            )
        if abs(ak[-1]) > 1.0e-3 or abs(bk[-1] - 1.0) > 1.0e-8:
            raise ValueError(
                "the last interface must be the ground (ak = 0, bk = 1), "
                f"but it has ak = {ak[-1]:g}, bk = {bk[-1]:g}"
            )
        thickness = self.pressure_thickness()
        if thickness.min() <= 0.0:
            layer = int(np.argmax(thickness <= 0.0))
            raise ValueError(
                f"ak and bk give layer {layer + 1} a thickness of {thickness[layer]:g} Pa at a "
                f"surface pressure of {self.reference_pressure / 100.0:g} hPa; "
                "pressure must increase downwards"
            )


def _coefficients(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a list of numbers: {error}") from None
    if array.ndim != 1 or len(array) < 2:
        raise ValueError(
            f"{name} must hold one value for each of at least two interfaces, "
            f"but it has the shape {array.shape}"
        )
    if not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite at interface {np.argmin(np.isfinite(array)) + 1}")
    array.flags.writeable = False
    return array
