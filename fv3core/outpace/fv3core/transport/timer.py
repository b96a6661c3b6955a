"""The name under which a profile books this folder's work."""

TRANSPORT = "horizontal transport and diffusion"
