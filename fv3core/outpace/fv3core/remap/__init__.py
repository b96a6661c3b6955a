"""The vertical remap, and the filling of negative tracers."""

from outpace.fv3core.remap.lagrangian_to_eulerian import VerticalRemap

__all__ = ["VerticalRemap"]
