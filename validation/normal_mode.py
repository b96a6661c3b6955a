"""An exact linear wave of an isothermal, compressible atmosphere on an f-plane.

The ground is rigid and the top is a free surface at constant pressure, as in FV3. Let a parcel that
rests at height z rise by xi(z) exp(i (k s - omega t)), where s is the distance along the wave's
path. With P the pressure perturbation over the resting density, H the scale height, c the speed of
sound, N the buoyancy frequency and K = k^2 / (omega^2 - f^2), the linearised Euler equations give

    xi = exp(z / 2H) sin(m z)
    P (1 - c^2 K) = g xi - c^2 dxi/dz
    m^2 = K (N^2 - a omega^2) + a omega^2 / c^2 - 1 / (4 H^2)

where a is 1, or 0 under the hydrostatic approximation. A parcel's pressure changes by
density * (P - g xi), which must vanish at the top Z. Hence dxi/dz = g K xi there, and that selects
omega. The mode here is the first internal one, for which m Z is near pi.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from outpace.util.planet import EARTH

TEMPERATURE = 250.0  # K
SURFACE_PRESSURE = 1.0e5  # Pa
DEPTH = 10.0e3  # m
SCALE_HEIGHT = EARTH.gas_constant * TEMPERATURE / EARTH.gravity
SOUND_SPEED = np.sqrt(
    EARTH.heat_capacity / EARTH.heat_capacity_at_constant_volume * EARTH.gas_constant * TEMPERATURE
)
BUOYANCY_FREQUENCY = EARTH.gravity / np.sqrt(EARTH.heat_capacity * TEMPERATURE)


def resting_pressure(height: np.ndarray) -> np.ndarray:
    return SURFACE_PRESSURE * np.exp(-height / SCALE_HEIGHT)


@dataclass(frozen=True)
class NormalMode:
    """The methods give complex amplitudes for xi in metres, at a parcel's resting height."""

    wavelength: float
    coriolis: float
    hydrostatic: bool

    @property
    def wavenumber(self) -> float:
        return 2.0 * np.pi / self.wavelength

    @cached_property
    def vertical_wavenumber(self) -> float:
        def mismatch_at_top(m: float) -> float:
            growth = EARTH.gravity * self._slowness_squared(m) - 0.5 / SCALE_HEIGHT
            return m * np.cos(m * DEPTH) - growth * np.sin(m * DEPTH)

        return brentq(mismatch_at_top, np.pi / DEPTH, 1.5 * np.pi / DEPTH, xtol=1e-18)

    @property
    def frequency(self) -> float:
        return self._frequency(self.vertical_wavenumber)

    def rise(self, height: np.ndarray) -> np.ndarray:
        return np.exp(self._exponent * height).imag

    def vertical_wind(self, height: np.ndarray) -> np.ndarray:
        return -1j * self.frequency * self.rise(height)

    def wind(self, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along the wave's path, and to the left of it."""
        slowness_squared = self._slowness_squared(self.vertical_wavenumber)
        along = self.frequency / self.wavenumber * slowness_squared * self._potential(height).imag
        return along, -1j * self.coriolis / self.frequency * along

    def pressure(self, height: np.ndarray) -> np.ndarray:
        """The change of the parcel's own pressure."""
        density = resting_pressure(height) / (EARTH.gas_constant * TEMPERATURE)
        return density * (self._potential(height).imag - EARTH.gravity * self.rise(height))

    def temperature(self, height: np.ndarray) -> np.ndarray:
        return EARTH.kappa * TEMPERATURE * self.pressure(height) / resting_pressure(height)

    def weight_above(self, height: np.ndarray) -> np.ndarray:
        """The change of the parcel's hydrostatic pressure: the integral of g density K P."""

        def integral(z: np.ndarray) -> np.ndarray:
            return resting_pressure(z) * self._potential(z) / (self._exponent * SCALE_HEIGHT - 1.0)

        between = integral(np.array(DEPTH)) - integral(height)
        return self._slowness_squared(self.vertical_wavenumber) * between.imag

    @property
    def _exponent(self) -> complex:
        return complex(0.5 / SCALE_HEIGHT, self.vertical_wavenumber)

    def _potential(self, height: np.ndarray) -> np.ndarray:
        """P is the imaginary part of this."""
        stiffness = 1.0 - SOUND_SPEED**2 * self._slowness_squared(self.vertical_wavenumber)
        factor = (EARTH.gravity - SOUND_SPEED**2 * self._exponent) / stiffness
        return factor * np.exp(self._exponent * height)

    def _slowness_squared(self, m: float) -> float:
        """K."""
        return self.wavenumber**2 / (self._frequency(m) ** 2 - self.coriolis**2)

    def _frequency(self, m: float) -> float:
        """The slow root of the dispersion relation, which is a quadratic in omega^2."""
        a = 0.0 if self.hydrostatic else 1.0
        k2, f2, m2 = self.wavenumber**2, self.coriolis**2, m**2 + 0.25 / SCALE_HEIGHT**2
        linear = m2 + a * (k2 + f2 / SOUND_SPEED**2)
        constant = k2 * BUOYANCY_FREQUENCY**2 + m2 * f2
        root = np.sqrt(linear**2 - 4.0 * a * constant / SOUND_SPEED**2)
        return float(np.sqrt(2.0 * constant / (linear + root)))
