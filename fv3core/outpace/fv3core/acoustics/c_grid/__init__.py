"""The half step on the C grid, which gives the time-centred winds that carry the D-grid step."""

from outpace.fv3core.acoustics.c_grid.step import CGridStep, HalfStep

__all__ = ["CGridStep", "HalfStep"]
