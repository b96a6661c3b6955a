"""A planet and its dry air."""

import dataclasses
import math
import numbers
from typing import ClassVar

from outpace.util.planet.constants import R_VAPOR

_AIR = ("gas_constant", "heat_capacity")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Planet:
    """The constants of a planet and of its dry air, in SI units.

    The defaults are the Earth's, as the GFS has them.
    """

    radius: float = 6.3712e6
    """The radius, in m (`radius`)."""
    rotation_rate: float = 7.2921e-5
    """The angular velocity, in 1/s; it is negative if the planet turns westward (`omega`)."""
    gravity: float = 9.80665
    """The acceleration of gravity, in m/s2 (`grav`)."""
    gas_constant: float = 287.05
    """The gas constant of dry air, in J/kg/K (`rdgas`)."""
    heat_capacity: float = 1004.6
    """The specific heat of dry air at constant pressure, in J/kg/K (`cp_air`)."""
    reference_pressure: float = 1.0e5
    """The pressure at the ground of a typical column, in Pa."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "use_attribute_docstrings": True}

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
            if not is_number or not math.isfinite(value):
                raise ValueError(f"the planet's {name} must be a finite number, not {value!r}")
            if value <= 0.0 and name != "rotation_rate":
                raise ValueError(f"the planet's {name} must be positive, not {value!r}")
            object.__setattr__(self, name, float(value))
        if self.heat_capacity <= self.gas_constant:
            raise ValueError(
                f"the planet's heat_capacity ({self.heat_capacity:g} J/kg/K) is that at constant "
                f"pressure, so it must exceed the gas_constant ({self.gas_constant:g} J/kg/K)"
            )

    @property
    def heat_capacity_at_constant_volume(self) -> float:
        """Of dry air, in J/kg/K (`cv_air`)."""
        return self.heat_capacity - self.gas_constant

    @property
    def kappa(self) -> float:
        """The gas constant over the heat capacity at constant pressure."""
        return self.gas_constant / self.heat_capacity

    @property
    def virtual_factor(self) -> float:
        """The relative rise of the gas constant with the specific humidity (`zvir`)."""
        return R_VAPOR / self.gas_constant - 1.0

    @property
    def relative_radius(self) -> float:
        """The radius over the Earth's."""
        return self.radius / EARTH.radius

    @property
    def relative_height(self) -> float:
        """The scale height of the air over that of the Earth's air at the same temperature."""
        return (self.gas_constant / self.gravity) / (EARTH.gas_constant / EARTH.gravity)

    @property
    def relative_pressure(self) -> float:
        """The reference pressure over the Earth's."""
        return self.reference_pressure / EARTH.reference_pressure

    def require_earth_air(self, scheme: str) -> None:
        """Raise a `ValueError` that names `scheme` and the constants, unless the air is ours."""
        other = [
            f"{name} is {getattr(self, name)}, not {getattr(EARTH, name)}"
            for name in _AIR
            if getattr(self, name) != getattr(EARTH, name)
        ]
        if other:
            raise ValueError(
                f"{scheme} holds only for the Earth's air, but the planet's "
                + " and its ".join(other)
            )


EARTH = Planet()
