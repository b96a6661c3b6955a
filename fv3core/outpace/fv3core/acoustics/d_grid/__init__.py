"""The full acoustic step of the D-grid winds and of what they carry along each layer."""

from outpace.fv3core.acoustics.d_grid.flow import Flow
from outpace.fv3core.acoustics.d_grid.sponge import layer_damping
from outpace.fv3core.acoustics.d_grid.step import DGridStep

__all__ = ["DGridStep", "Flow", "layer_damping"]
