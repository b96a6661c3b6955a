"""The one record that describes a variable."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from outpace.util.arrays.dimensions import (
    X_DIM,
    X_INTERFACE_DIM,
    Y_DIM,
    Y_INTERFACE_DIM,
    Z_DIM,
    Z_INTERFACE_DIM,
)

SURFACE = (X_DIM, Y_DIM)
LAYERS = (X_DIM, Y_DIM, Z_DIM)
INTERFACES = (X_DIM, Y_DIM, Z_INTERFACE_DIM)
X_FACE_LAYERS = (X_INTERFACE_DIM, Y_DIM, Z_DIM)
Y_FACE_LAYERS = (X_DIM, Y_INTERFACE_DIM, Z_DIM)

#: Where a variable can live, and the words for it.
PLACES: dict[tuple[str, ...], str] = {
    SURFACE: "surface",
    LAYERS: "layers",
    INTERFACES: "interfaces",
    X_FACE_LAYERS: "x faces",
    Y_FACE_LAYERS: "y faces",
}


@dataclass(frozen=True)
class Variable:
    """What output, restarts, Datasets, checks, plots and the manual know of a variable.

    Attributes:
        units, standard_name: as the CF conventions spell them.
        on: its dimensions, such as `SURFACE`, `LAYERS` or `INTERFACES`.
        aliases: other names by which it may be asked for, such as Pace's.
        synonyms: other models' names for it, which an error message answers with this one's.
        in_restart: whether a restart carries it. A component's is then part of the state, which
            `to_dataset` gives and `set_state` sets.
        restart_name: its name in FV3's restart files, where that is another.
        follows: the variables of the state that it is computed from, where it is diagnostic.
        sign: 1 or -1 if only that sign is possible. A restart or `set_state` with another, or with
            zero, is refused.
        bounds: the least and the greatest value that `safety_check_frequency` lets pass.
        note: what the manual says of it beyond its long name.
    """

    name: str
    units: str
    long_name: str = ""
    standard_name: str = ""
    on: tuple[str, ...] = LAYERS
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    in_restart: bool = False
    restart_name: str = ""
    follows: tuple[str, ...] = ()
    sign: Literal[-1, 0, 1] = 0
    bounds: tuple[float, float] | None = None
    note: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.aliases, str):
            raise ValueError(f"{self.name}: aliases is a tuple of names, such as {(self.aliases,)}")
        for name in (self.name, *self.aliases):
            if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
                raise ValueError(f"a variable's name has only letters, digits and _, not {name!r}")
        if self.on not in PLACES:
            raise ValueError(
                f"{self.name}: on is {self.on!r}, not SURFACE, LAYERS or INTERFACES of {__name__}"
            )
        if not self.long_name:
            object.__setattr__(self, "long_name", self.name)

    @property
    def is_staggered(self) -> bool:
        """Whether it lives on cell faces."""
        return self.on[:2] != SURFACE

    @property
    def has_layers(self) -> bool:
        """Whether it has a value in each layer."""
        return self.on[-1] == Z_DIM

    def has_wrong_sign(self, values: np.ndarray) -> np.ndarray:
        """True where `sign` rules a value out."""
        return values * self.sign <= 0.0 if self.sign else np.zeros(values.shape, bool)
