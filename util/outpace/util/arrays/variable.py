"""The one record that describes a variable."""

from dataclasses import dataclass

from outpace.util.arrays.dimensions import X_DIM, Y_DIM, Z_DIM, Z_INTERFACE_DIM

SURFACE = (X_DIM, Y_DIM)
LAYERS = (X_DIM, Y_DIM, Z_DIM)
INTERFACES = (X_DIM, Y_DIM, Z_INTERFACE_DIM)


@dataclass(frozen=True)
class Variable:
    """What output, restarts, Datasets, checks, plots and the manual know of a variable.

    Attributes:
        units, standard_name: as the CF conventions spell them.
        on: its dimensions, such as `SURFACE`, `LAYERS` or `INTERFACES`.
        aliases: other names for it, such as Pace's.
        in_restart: whether a restart carries it.
    """

    name: str
    units: str
    long_name: str = ""
    standard_name: str = ""
    on: tuple[str, ...] = LAYERS
    aliases: tuple[str, ...] = ()
    in_restart: bool = False
