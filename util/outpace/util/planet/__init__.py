"""The planet, its air and its water."""

from outpace.util.planet.planet import EARTH, Planet

__all__ = ["EARTH", "Planet"]
