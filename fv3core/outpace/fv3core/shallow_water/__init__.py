"""The shallow-water model: one layer of the dynamical core, without its vertical parts."""

from outpace.fv3core.shallow_water.model import ShallowWater

__all__ = ["ShallowWater"]
