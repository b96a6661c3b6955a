"""Pictures of a run's output."""

from outpace.driver.plot.pictures import draw

__all__ = ["draw"]
