"""The public descriptions of how tiles join."""

from outpace.util.mesh.topology import CUBE, PERIODIC_PLANE, Location, Tiling, Topology

__all__ = ["CUBE", "PERIODIC_PLANE", "Location", "Tiling", "Topology"]
