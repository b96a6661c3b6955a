"""The fields that the acoustic steps advance."""

from typing import NamedTuple

from outpace.dsl import Array, Pair, Space
from outpace.fv3core.acoustics.vertical_solver import Column


class Air(NamedTuple):
    """The air, in layers that move with the flow."""

    wind: Pair[Array]
    """On the D grid, in m/s (`u`, `v`)."""
    vertical_wind: Array
    """In m/s (`w`). Hydrostatic steps leave this and the height thickness alone."""
    pressure_thickness: Array
    """In Pa (`delp`)."""
    height_thickness: Array
    """In m, negative (`delz`)."""
    potential_temperature: Array
    """Density temperature over pressure to the power of kappa (`pt`)."""
    condensate: Array | None = None
    """Mass fraction of all condensate (`q_con`), if its weight counts."""
    kappa: Array | None = None
    """Gas constant over heat capacity (`cappa`), if not that of dry air. It is not changed."""

    @property
    def column(self) -> Column:
        return Column(
            self.pressure_thickness, self.potential_temperature, self.condensate, self.kappa
        )


def exchange(space: Space, *fields: Array | Pair[Array] | None) -> None:
    """Fill the halos of those fields that exist, in one message."""
    space.exchange(*(field for field in fields if field is not None))
