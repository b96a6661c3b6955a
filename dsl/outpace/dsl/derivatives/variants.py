"""Derived kernels as variants, which backends build and cache as they do stencils."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache as once
from functools import cached_property
from types import FunctionType
from typing import NamedTuple

from outpace.dsl.build import cache
from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler import ir
from outpace.dsl.compiler.footprint import Footprint, footprint
from outpace.dsl.derivatives.kernels import activity, adjoint, notes, pieces, tangent
from outpace.dsl.derivatives.kernels.expressions import renamed, tidied
from outpace.dsl.errors import DerivativeError


class DerivedVariant(Variant):
    """A kernel that was made as IR. It is cached by its text, wherever that came from."""

    def __init__(self, kernel: ir.Kernel, definition: FunctionType, precision: int) -> None:
        super().__init__(definition, {}, {}, precision)
        self.name, self._kernel = kernel.name, kernel

    def _digest(self) -> str:
        return cache.digest(self._kernel)

    @cached_property
    def footprint(self) -> Footprint:
        return footprint(self._kernel)

    def kernel(self) -> ir.Kernel:
        return self._kernel


class Adjoint(NamedTuple):
    variant: Variant
    added: dict[str, adjoint.Argument]


@once
def kernel_of(variant: Variant) -> ir.Kernel:
    return variant.kernel()


@once
def _influence(variant: Variant) -> dict[str, set[str]]:
    return activity.influence(kernel_of(variant))


@once
def active_names(variant: Variant, given: frozenset[str]) -> frozenset[str]:
    """The arguments and temporaries that vary if those `given` do."""
    return frozenset(activity.reached(_influence(variant), given))


@once
def tangent_of(variant: Variant, active: frozenset[str]) -> Variant:
    with _naming(variant):
        return _beside(variant, tangent.tangent_kernel(kernel_of(variant), active))


@once
def adjoint_of(
    variant: Variant,
    active: frozenset[str],
    constants: tuple[tuple[str, tuple[int, ...]], ...],
    levels: int,
) -> Adjoint:
    real = f"float{variant.precision}"
    with _naming(variant):
        kernel, added = adjoint.adjoint_kernel(
            kernel_of(variant), active, dict(constants), levels, real
        )
    return Adjoint(_beside(variant, kernel), added)


@once
def pieces_of(variant: Variant, levels: int) -> list[tuple[Variant, pieces.Piece]]:
    """Empty if the kernel has an adjoint as it is."""
    kernel = kernel_of(variant)
    with _naming(variant):
        found = pieces.pieces(kernel, levels) if pieces.needs_cutting(kernel) else []
    return [(_beside(variant, piece.kernel), piece) for piece in found]


@once
def notes_of(variant: Variant) -> dict[str, str]:
    return notes.notes_of(kernel_of(variant))


@once
def noting(variant: Variant) -> Variant:
    return _beside(variant, notes.noting(kernel_of(variant), notes_of(variant)))


@once
def merged(variant: Variant, aliases: tuple[tuple[str, str], ...]) -> Variant:
    """With one name for an array that a call passes twice."""
    kernel = kernel_of(variant)
    sections = tuple(
        ir.Section(s.order, s.start, s.end, renamed(s.body, dict(aliases))) for s in kernel.sections
    )
    whole = ir.Kernel(kernel.name, kernel.fields, kernel.scalars, kernel.temporaries, sections)
    return _beside(variant, tidied(whole))


def _beside(variant: Variant, kernel: ir.Kernel) -> Variant:
    return DerivedVariant(kernel, variant.definition, variant.precision)


@contextmanager
def _naming(variant: Variant) -> Iterator[None]:
    try:
        yield
    except DerivativeError as error:
        raise DerivativeError(f"stencil {variant.definition.__name__}: {error}") from None
