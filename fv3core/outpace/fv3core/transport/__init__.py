"""Horizontal transport and diffusion in flux form."""

from outpace.fv3core.transport.diffusion import Diffusion
from outpace.fv3core.transport.lin_rood import Transport

__all__ = ["Diffusion", "Transport"]
