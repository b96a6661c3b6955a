"""Stencils written once in GTScript, the arrays they work on, and the ways to run them."""

from outpace.dsl.annotations import (
    Bool,
    Field,
    Field64,
    Int,
    IntField,
    IntProfile,
    Mask,
    Profile,
    Real,
    Real64,
    Surface,
    Surface64,
    Table,
)
from outpace.dsl.array import Array
from outpace.dsl.backends import BACKENDS
from outpace.dsl.domain import (
    AXES,
    CELLS,
    CORNERS,
    X_FACES,
    Y_FACES,
    Axis,
    Domain,
    I,
    J,
    Pair,
    across,
    faces,
)
from outpace.dsl.errors import BuildError, StencilError
from outpace.dsl.program import Program
from outpace.dsl.simd.toolchain import find_compiler
from outpace.dsl.space import Space
from outpace.dsl.stencil import stencil

__all__ = [
    "AXES",
    "BACKENDS",
    "CELLS",
    "CORNERS",
    "X_FACES",
    "Y_FACES",
    "Array",
    "Axis",
    "Bool",
    "BuildError",
    "Domain",
    "Field",
    "Field64",
    "I",
    "Int",
    "IntField",
    "IntProfile",
    "J",
    "Mask",
    "Pair",
    "Profile",
    "Program",
    "Real",
    "Real64",
    "Space",
    "StencilError",
    "Surface",
    "Surface64",
    "Table",
    "across",
    "faces",
    "find_compiler",
    "stencil",
]
