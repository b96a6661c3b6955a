"""The public functions that apply gather and exchange tables to arrays."""

from outpace.util.mesh.transfer import Block, Transfer, apply_exchange, apply_gather, gather_blocks

__all__ = ["Block", "Transfer", "apply_exchange", "apply_gather", "gather_blocks"]
