"""Orders of convergence."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike


def order(sizes: Sequence[int], errors: ArrayLike) -> float:
    """The slope of the straight line that best fits log(error) against log(1 / size)."""
    return -float(np.polyfit(np.log(sizes), np.log(errors), 1)[0])


def draw_slope(panel: Axes, sizes: Sequence[int], first_error: float, slope: int) -> None:
    """Make `panel` logarithmic, and add a line of that order to compare with."""
    ends = np.array([sizes[0], sizes[-1]])
    errors = first_error * (ends / ends[0]) ** -float(slope)
    panel.loglog(ends, errors, ":", color="gray", label=f"order {slope}")
    panel.set_xticks(sizes, map(str, sizes))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.legend(fontsize="small")
