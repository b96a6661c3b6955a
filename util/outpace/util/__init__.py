"""Quantities, partitioning, halo exchange and output for the cubed sphere."""

from outpace.util.constants import (
    N_HALO_DEFAULT,
    PATCH_DIM,
    TILE_DIM,
    X_DIM,
    X_INTERFACE_DIM,
    Y_DIM,
    Y_INTERFACE_DIM,
    Z_DIM,
    Z_INTERFACE_DIM,
)
from outpace.util.decomposition import Decomposition, Stagger
from outpace.util.quantity import Quantity

__all__ = [
    "N_HALO_DEFAULT",
    "PATCH_DIM",
    "TILE_DIM",
    "X_DIM",
    "X_INTERFACE_DIM",
    "Y_DIM",
    "Y_INTERFACE_DIM",
    "Z_DIM",
    "Z_INTERFACE_DIM",
    "Decomposition",
    "Quantity",
    "Stagger",
]
