"""The fast dynamics: sound and gravity waves, and the advection of the air that carries them."""

from outpace.fv3core.acoustics.air import Air
from outpace.fv3core.acoustics.loop import AcousticLoop, AcousticResult
from outpace.fv3core.acoustics.smoothing import Smoother

__all__ = ["AcousticLoop", "AcousticResult", "Air", "Smoother"]
