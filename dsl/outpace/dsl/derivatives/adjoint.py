"""The adjoint of a program: it takes the weights of the results back to the inputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Box
from outpace.dsl.derivatives import small_calls, variants
from outpace.dsl.derivatives.buffers import Reach, around, scratch_like
from outpace.dsl.derivatives.derivative import Derivative, DerivedProgram
from outpace.dsl.derivatives.directions import Direction
from outpace.dsl.derivatives.kernels.adjoint import Role
from outpace.dsl.derivatives.ownership import Ownership
from outpace.dsl.derivatives.preparation import Preparation
from outpace.dsl.derivatives.reductions import reduction_adjoint
from outpace.dsl.derivatives.scopes import Scope, scopes, settle
from outpace.dsl.derivatives.stack import Stack
from outpace.dsl.derivatives.sweeps import Sweeps
from outpace.dsl.derivatives.transposes import Transposes
from outpace.dsl.derivatives.varied_gathers import effects
from outpace.dsl.language.array import Array
from outpace.dsl.language.space import Space
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    Reduction,
    Repeat,
    StencilCall,
    leaves,
)
from outpace.dsl.runtime.parameter import Parameter
from outpace.dsl.runtime.program import Program
from outpace.dsl.runtime.storage import HALO, Buffer


class Adjoint(Derivative):
    """Adjoint programs. `adjoint[array]` is an array's *weight*: a cost's derivative by it.

    Where patches of a tile hold the same point, they must hold the same value. The weights that
    they are given there add up, and a program leaves the point's whole weight with one of them.

    Args:
        spare: about how many more bytes a program may take, to compute less a second time.
    """

    def __init__(
        self,
        space: Space,
        arrays: Iterable[Array] = (),
        parameters: Sequence[Parameter | Direction] = (),
        *,
        spare: float = 0.0,
    ) -> None:
        arrays = list(arrays)
        super().__init__(space, arrays, parameters)
        self._spare, self._given = spare, [array.buffer for array in arrays]
        self._ownership = Ownership(space.decomposition)
        self._transposes = Transposes(space, self._ownership)
        self._totals = [self._volume(space.real) for _ in parameters]
        self._rates = {
            (constant, number): Parameter(0.0)
            if isinstance(constant, Parameter)
            else self.zeros(constant.kind, constant.dtype, constant.levels)
            for constant, numbers in self.constants.items()
            for number in numbers
        }
        self._sums: set[Buffer] = set()  # scratch that is added to
        self._reach = Reach(space.geometry)

    def of(self, program: Program) -> DerivedProgram:
        """A program that turns the weights after this one's run into those before it.

        It needs the arrays as they were before that run, and leaves undefined values in those
        that the run writes.
        """
        self.activate(program)
        prepared = list(Preparation(self, self._spare).block(program.operations))
        self.spread(prepared)
        sweeps = Sweeps(self)
        weights = map(self.partner, self._lasting_fields(prepared))
        operations = [*self._transposes.to_owners(weights), *sweeps.there_and_back(prepared)]
        self._clear_sums(operations, (), scopes(operations))
        settle(operations)
        stacked = sum(stack.size * passes for stack, passes in sweeps.stacks.items())
        prepare = partial(self._prepare, list(sweeps.stacks))
        return DerivedProgram(self.space, operations, prepare, stacked)

    def show_on_all_copies(self, arrays: Iterable[Array]) -> None:
        """Have each patch that holds a point of these arrays show the point's whole weight.

        The weights are then for reading only, until the next `clear`.
        """
        if operations := self._transposes.to_copies(self[array].buffer for array in arrays):
            Program(self.space, operations)()

    def parameter_gradients(self) -> list[float]:
        """The weight of each of the `parameters`, summed over all runs since `clear`."""
        geometry, decomposition = self.space.geometry, self.space.decomposition
        return [
            decomposition.sum(
                geometry.view(self.values(total).view(np.uint8), total.kind, total.dtype, HALO)
            )
            for total in self._totals
        ]

    def clear(self) -> None:
        """Set every weight to zero."""
        super().clear()
        for total in self._totals:
            self.values(total)[:] = 0.0

    def adjoint_of(self, leaf: Leaf, value: Callable[[Buffer], Buffer | None]) -> list[Operation]:
        if self.active.isdisjoint(leaf.writes):
            return []
        if isinstance(leaf, StencilCall):
            return list(self._stencil(leaf, value))
        if isinstance(leaf, GatherCall):
            own: list[Operation] = []
            for effect in effects(self, leaf, [value(b) or scratch_like(b) for b in leaf.buffers]):
                total, weight = self._totals[effect.parameter], self.partner(effect.target)
                own += [*effect.finding, effect.added(total, weight)]
            return [*own, self._transposes.gather(leaf, self.partner)]
        if isinstance(leaf, ExchangeCall):
            transfers = [each for each in leaf.transfers if each.buffers[0] in self.active]
            return self._transposes.exchange(transfers, self.partner)
        if isinstance(leaf, Reduction):
            sharing = reduction_adjoint(self.space, leaf, self.partner)
            return [*sharing, *self._transposes.to_owners([self.partner(leaf.source)])]
        weights = (self.partner(buffer) for buffer in leaf.buffers if buffer in self.active)
        callback = partial(self.callback_of(leaf).adjoint, self.__getitem__)
        return [HostCall(callback, (*leaf.buffers, *weights))]

    def _lasting_fields(self, operations: Sequence[Operation]) -> list[Buffer]:
        """Those that may be given a weight, in the same order in every process."""
        calls = (leaf for leaf in leaves(operations) if not isinstance(leaf, GatherCall))
        written = (buffer for call in calls for buffer in call.writes if buffer in self.active)
        lasting = (b for b in written if b.memory is not None and b.kind is not Kind.PROFILE)
        return list(dict.fromkeys((*self._given, *lasting)))

    def _volume(self, dtype: np.dtype) -> Buffer:
        return self.zeros(Kind.VOLUME, dtype, self.space.geometry.levels(Kind.VOLUME))

    def _new_partner(self, buffer: Buffer) -> Buffer:
        if buffer.kind is Kind.PROFILE:
            return self._volume(buffer.dtype)
        partner = super()._new_partner(buffer)
        self._sums.add(partner)
        return partner

    def _prepare(self, stacks: Sequence[Stack]) -> None:
        for stack in stacks:
            stack.depth = 0
        for number, direction in enumerate(self.directions):
            for constant, rate in direction.rates().items():
                if isinstance(place := self._rates[constant, number], Parameter):
                    place.value = rate
                else:
                    self.values(place)[:] = rate

    def _stencil(
        self, call: StencilCall, value: Callable[[Buffer], Buffer | None]
    ) -> Iterator[Operation]:
        names, uses = self.active_names(call), call.variant.footprint.fields
        given = {n: x for n, x in (call.arguments | call.scalars).items() if n in names}
        constants = {
            name: constant
            for name, constant in given.items()
            if isinstance(constant, Buffer | Parameter)
            and constant in self.constants
            and constant not in self.active
        }
        # A kernel numbers just its own parameters, so that it serves whatever the others are.
        numbers = sorted({n for constant in constants.values() for n in self.constants[constant]})
        varied = tuple(
            (name, tuple(map(numbers.index, self.constants[constant])))
            for name, constant in constants.items()
        )
        variant, added = variants.adjoint_of(call.variant, names, varied, call.box.nk)
        needed = variant.footprint.fields
        arguments = {
            name: value(buffer) or scratch_like(buffer)
            for name, buffer in call.arguments.items()
            if name in needed
        }
        scalars = dict(call.scalars)
        owed: dict[str, dict[tuple[int, int], Buffer]] = defaultdict(dict)
        for name, (role, of, offset, number) in added.items():
            if role is Role.GRADIENT:
                arguments[name] = self._totals[numbers[number]]
            elif role is Role.RATE:
                rate = self._rates[constants[of], numbers[number]]
                (scalars if isinstance(rate, Parameter) else arguments)[name] = rate  # type: ignore[assignment]
            elif role is Role.WEIGHT:
                arguments[name] = self.partner(call.arguments[of])
            else:
                arguments[name] = scratch_like(call.arguments[of])
                if role is Role.OWED:
                    owed[of][offset] = arguments[name]
        adjoint = StencilCall(variant, arguments, scalars, call.box)
        if not needed:
            return
        reach = dict(self._reach.of([adjoint]))
        for name, argument in added.items():
            if argument.role is Role.WORK and uses[argument.of].read:
                if before := value(call.arguments[argument.of]):
                    yield small_calls.copy(before, arguments[name], reach[arguments[name]])
            elif argument.role is Role.OWED and (needed[name].read or needed[name].vertical):
                self._sums.add(arguments[name])
        yield adjoint
        offsets = {debt: offset for debts in owed.values() for offset, debt in debts.items()}
        levels = max((reach[debt].k + reach[debt].nk for debt in offsets), default=0)
        yield from self._transposes.debts(offsets, levels)
        for of, debts in owed.items():
            box = around(reach[debt] for debt in debts.values())
            self._sums.update(debt for debt in debts.values() if reach[debt] != box)
            weight = self.partner(call.arguments[of])
            yield small_calls.collect(self.space, self._ownership, weight, debts, box)

    def _clear_sums(
        self, operations: list[Operation], scope: Scope, homes: dict[Buffer, Scope]
    ) -> None:
        """Start each scratch that is added to from zero, just before its first use."""
        boxes: dict[Buffer, list[Box]] = defaultdict(list)
        for buffer, box in self._reach.of(operations):
            if buffer in self._sums and homes.get(buffer) == scope:
                boxes[buffer].append(box)
        result: list[Operation] = []
        for operation in operations:
            if isinstance(operation, Repeat):
                self._clear_sums(operation.body, (*scope, id(operation)), homes)
            for buffer in (buffer for leaf in leaves([operation]) for buffer in leaf.buffers):
                if buffer in boxes:
                    result.append(small_calls.clear(buffer, around(boxes.pop(buffer))))
            result.append(operation)
        operations[:] = result
