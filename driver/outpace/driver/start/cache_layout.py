"""Cut large patches further, until a level of each is small enough for a core's cache."""

import itertools
from typing import Any

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError
from outpace.driver.start.requirements import require_memory_of_job
from outpace.dsl.runtime.storage import HALO

#: `simd:cpu` slows down where a level of a patch, with its halo, has more bytes than this.
_PLANE_BYTES = 48_000

#: Patches with fewer cells along an axis lose more in their halos than they gain.
_NARROWEST = 48

_PADDING = 2 * HALO + 1


def layout_for_cache(config: Config, layout: tuple[int, int], comm: Any) -> tuple[int, int]:
    """A multiple of `layout`, or that itself if further halos would not fit the memory.

    All the processes of `comm` make this call.
    """
    nx, ny = config.tile_cells
    most = _PLANE_BYTES // (config.precision // 8)

    def cuts(cells: int, parts: int) -> list[int]:
        further = range(2 * parts, cells // _NARROWEST + 1, parts)
        return [parts, *(count for count in further if cells % count == 0)]

    def cost(choice: tuple[int, int]) -> tuple[int, int, int]:
        points = (ny // choice[0] + _PADDING) * (nx // choice[1] + _PADDING)
        return max(points, most), choice[0] * choice[1] * points, choice[1]

    finer = min(itertools.product(cuts(ny, layout[0]), cuts(nx, layout[1])), key=cost)
    if finer == layout:
        return layout
    try:
        require_memory_of_job(config.model_copy(update={"layout": finer}), comm)
    except InputError:
        return layout
    return finer
