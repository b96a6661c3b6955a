"""The types of a stencil's parameters."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from gt4py.cartesian import gtscript


class Kind(enum.Enum):
    SCALAR = "a scalar"
    VOLUME = "a 3D array"
    SURFACE = "a 2D array"
    PROFILE = "a profile"
    TABLE = "a table"


WORKING = "real"
"""Stands for the working precision of the Space on which a stencil is called."""


@dataclass(frozen=True)
class ParameterType:
    kind: Kind
    dtype: str

    def at(self, precision: int) -> ParameterType:
        return ParameterType(self.kind, f"float{precision}") if self.dtype == WORKING else self

    def for_gt4py(self) -> Any:
        scalar = np.dtype(self.dtype).type
        if self.kind is Kind.SCALAR:
            return scalar
        axes = {Kind.SURFACE: gtscript.IJ, Kind.PROFILE: gtscript.K}.get(self.kind, gtscript.IJK)
        return gtscript.Field[axes, scalar]


if TYPE_CHECKING:
    # GTScript is not Python: its values mix, shift and are assigned as no Python type would be.
    Field: TypeAlias = Any
    Field64: TypeAlias = Any
    IntField: TypeAlias = Any
    Surface: TypeAlias = Any
    Surface64: TypeAlias = Any
    Mask: TypeAlias = Any
    Profile: TypeAlias = Any
    Profile64: TypeAlias = Any
    IntProfile: TypeAlias = Any
    Table: TypeAlias = Any
    Real: TypeAlias = Any
    Real64: TypeAlias = Any
    Int: TypeAlias = Any
    Bool: TypeAlias = Any
else:
    Field = gtscript.Field[gtscript.IJK, WORKING]
    Field64 = gtscript.Field[gtscript.IJK, np.float64]
    IntField = gtscript.Field[gtscript.IJK, np.int32]
    Surface = gtscript.Field[gtscript.IJ, WORKING]
    Surface64 = gtscript.Field[gtscript.IJ, np.float64]
    Mask = gtscript.Field[gtscript.IJ, np.bool_]
    Profile = gtscript.Field[gtscript.K, WORKING]
    Profile64 = gtscript.Field[gtscript.K, np.float64]
    IntProfile = gtscript.Field[gtscript.K, np.int32]
    Table = gtscript.Field[gtscript.IJK, WORKING]
    Real = WORKING
    Real64 = np.float64
    Int = np.int32
    Bool = np.bool_

DTYPES = ("bool", "int32", "int64", "float32", "float64")
_KINDS = {"IJK": Kind.VOLUME, "IJ": Kind.SURFACE, "K": Kind.PROFILE}


def parameter_type(annotation: Any) -> ParameterType | None:
    """Read one of the annotations above, or GT4Py's own. None if it is neither."""
    kind, dtype = Kind.SCALAR, annotation
    if isinstance(annotation, type(Field)):
        axes = "".join(axis.name for axis in annotation.axes)
        if axes not in _KINDS or annotation.data_dims:
            return None
        kind, dtype = Kind.TABLE if annotation is Table else _KINDS[axes], annotation.dtype
    if isinstance(dtype, str):
        return ParameterType(kind, WORKING) if dtype == WORKING else None
    if isinstance(dtype, type | np.dtype) and np.dtype(dtype).name in DTYPES:
        return ParameterType(kind, np.dtype(dtype).name)
    return None
