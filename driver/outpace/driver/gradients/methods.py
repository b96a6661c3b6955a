"""A model's derivatives, as its methods."""

from __future__ import annotations

import math
import numbers
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.gradients import options
from outpace.driver.gradients.course import Course, Kind, Programs
from outpace.driver.gradients.vectors import Vectors
from outpace.driver.model.model import BareModel
from outpace.driver.model.sampling import Sample
from outpace.dsl import Adjoint, DerivativeError, Parameter, Program, Tangent
from outpace.dsl.derivatives import checkpoints
from outpace.dsl.derivatives.directions import Direction
from outpace.dsl.runtime.operations import Operation
from outpace.fv3core.grid import Grid

if TYPE_CHECKING:
    import xarray

#: From a step's number and the variables then, a term of a cost and its derivatives by them.
Cost: TypeAlias = Callable[[int, Any], tuple[float, Mapping[Any, Any]]]

RATE = "tendencies."

#: Unless a limit is given, a process may spend so many bytes on checkpoints, and as many again on
#: values that it would otherwise compute twice within a step.
_CHECKPOINT_BYTES = 2.0e9


class Differentiable(BareModel):
    """A model with derivatives. None of these methods changes its state or its time.

    Beside the variables of the state, an input is `tendencies.<variable>` for a tendency that is
    added in every step, or `<block>.<key>` for an option of a component, of `dycore_config` or of
    the `planet`. Each method takes the `tendencies` themselves as a callback would return them.
    """

    def jvp(
        self,
        tangent: Mapping[Any, Any],
        steps: int = 1,
        *,
        variables: Iterable[str] = (),
        tendencies: Mapping[Any, Any] | None = None,
    ) -> xarray.Dataset:
        """To first order, how `variables` change after `steps` if the inputs change by `tangent`.

        By default they are those of `to_dataset()`. An input that is not given does not change.
        """
        steps, vectors = count_of_steps(steps), self._vectors
        extra = {name: tangent[name] for name in tangent if "." in str(name)}
        with on_every_rank(self._comm):
            changes = vectors.changes({n: tangent[n] for n in tangent if n not in extra})
            amounts = [_amount(n, value) for n, value in extra.items() if not n.startswith(RATE)]
            for name in (name for name in extra if name.startswith(RATE)):
                own = self._datasets.own_name(name.removeprefix(RATE))
                changes[RATE + own] = self._datasets.on_patches(own, extra[name])
            names = _names(variables) or self._datasets.state
        with self._course(Tangent, tuple(extra), tendencies, [names]) as course:
            programs, first = course.programs, self.step_number
            step, sample = course.derived(programs.step), course.derived(programs.sample(names))
            for name, values in changes.items():
                course.derivative[course.inputs[name]].view[:] = values
            course.derivative.parameter_changes[:] = amounts
            course.derived(programs.start)()
            for self.step_number in range(first, first + steps):
                step()
            self.step_number = first + steps
            sample()
            result = self._datasets.get(names)
            for name, arrays in programs.sample(names).result.items():
                views = [partner.view[:] for partner in course.partners(arrays)]
                is_stacked = views[0].ndim < result[name].ndim
                values = np.stack(views, axis=-1) if is_stacked else views[0]
                result[name] = vectors.as_change(result[name], values)
        return result

    def vjp(
        self,
        cotangent: Mapping[Any, Any],
        steps: int = 1,
        *,
        inputs: Iterable[str] = (),
        tendencies: Mapping[Any, Any] | None = None,
        memory: float | None = None,
    ) -> xarray.Dataset:
        """The gradient of a cost whose derivatives by some variables after `steps` are `cotangent`.

        It is with respect to the present state, and to any further `inputs`.

        Args:
            memory: the most bytes that this process's arrays may take, checkpoints included.
        """
        steps = count_of_steps(steps)
        with on_every_rank(self._comm):
            weights = self._vectors.weights(cotangent)
        return self._gradient({steps: lambda: weights}, tuple(weights), inputs, tendencies, memory)

    def value_and_gradient(
        self,
        cost: Cost,
        steps: int | Iterable[int] = 1,
        *,
        variables: Iterable[str] = (),
        inputs: Iterable[str] = (),
        tendencies: Mapping[Any, Any] | None = None,
        memory: float | None = None,
    ) -> tuple[float, xarray.Dataset]:
        """The sum of a cost's terms after each of these numbers of `steps`, and its gradient.

        `cost(step, values)` gets a Dataset of `variables`, by default those of `to_dataset()`, for
        the latest step first. It returns its term, and the term's derivatives by those variables.
        Under MPI it gives this process's part. The other arguments are those of `vjp`.
        """
        times = list(map(count_of_steps, steps if isinstance(steps, Iterable) else [steps]))
        if len(set(times)) < max(len(times), 1):
            raise InputError(f"steps should name at least one step, and none twice, not {times}")
        vectors, terms = self._vectors, []
        names = _names(variables) or self._datasets.state
        own = tuple(dict.fromkeys(map(self._datasets.own_name, names)))
        first = self.step_number

        def weigh() -> dict[str, np.ndarray]:
            returned = cost(self.step_number - first, self._datasets.get(names))
            with on_every_rank(self._comm):
                if not isinstance(returned, tuple) or not isinstance(returned[-1], Mapping):
                    raise InputError("a cost should return its value, and its derivatives by name")
                terms.append(_amount("the value of a cost", returned[0]))
                weights = vectors.weights(returned[1])
                if unseen := weights.keys() - own:
                    raise InputError(
                        f"the cost has a derivative by {min(unseen)}; add it to variables"
                    )
            return weights

        weighers = dict.fromkeys(times, weigh)
        gradient = self._gradient(weighers, own, inputs, tendencies, memory, reads_state=True)
        return self.space.decomposition.sum(np.array(terms)), gradient

    def _gradient(
        self,
        weighers: Mapping[int, Callable[[], Mapping[str, np.ndarray]]],
        names: tuple[str, ...],
        inputs: Iterable[str],
        tendencies: Mapping[Any, Any] | None,
        memory: float | None,
        *,
        reads_state: bool = False,
    ) -> xarray.Dataset:
        """`weighers` give the weights of some of the variables `names`, after so many steps."""
        extra = tuple(dict.fromkeys(_names(inputs)))
        spare = _CHECKPOINT_BYTES if memory is None else 0.0
        with self._course(Adjoint, extra, tendencies, [names], spare=spare) as course:
            programs, first, last = course.programs, self.step_number, max(weighers)
            sample, stack = programs.sample(names), course.new_stack()
            start, step, sampling = map(course.derived, (programs.start, programs.step, sample))
            if stacked := [name for name, arrays in sample.result.items() if len(arrays) > 1]:
                problem = f"{stacked[0]} lies on pressure levels, and cannot be part of a cost"
                raise InputError(problem).on_all_ranks()
            room = self._room(course, stack.size, memory)

            def weigh(number: int) -> None:
                for name, weights in weighers[number]().items():
                    course.derivative[sample.result[name][0]].view[:] += weights
                sampling()

            def advance(number: int) -> None:
                self.step_number = first + number
                programs.step()

            programs.start()
            # Weights on the model's own arrays need no last state.
            is_direct = last > 0 and not reads_state and not sample.operations
            if is_direct:
                weigh(last)
            for number in checkpoints.backwards(last - is_direct, stack, room, advance):
                self.step_number = first + number
                if number < last:
                    step()
                if number in weighers:
                    stack.restore()
                    weigh(number)
            course.origin.restore()
            start()
            return self._as_gradient(course, extra)

    def _as_gradient(self, course: Course[Adjoint], extra: tuple[str, ...]) -> xarray.Dataset:
        vectors, adjoint = self._vectors, course.derivative
        adjoint.show_on_all_copies(course.inputs.values())
        result = self._datasets.get(vectors.state)
        for name in vectors.state:
            result[name] = vectors.as_gradient(result[name], adjoint[course.inputs[name]].view[:])
        gradients = iter(adjoint.parameter_gradients())
        for name in extra:
            if name.startswith(RATE):
                own = self._datasets.own_name(name.removeprefix(RATE))
                like, weight = self._datasets.get((own,))[own], adjoint[course.inputs[RATE + own]]
                result[name] = vectors.as_gradient(like, weight.view[:], of_rate=True)
            else:
                result[name] = (
                    (),
                    next(gradients),
                    {"long_name": f"gradient with respect to {name}"},
                )
        return result

    def _room(self, course: Course[Adjoint], state_bytes: int, memory: float | None) -> int:
        """How many checkpoints every process can keep."""
        if memory is None:
            room = max(int(_CHECKPOINT_BYTES // state_bytes), 2 * checkpoints.FEWEST_STATES)
        else:
            fixed = course.working_bytes()
            least = fixed + checkpoints.FEWEST_STATES * state_bytes
            with on_every_rank(self._comm):
                if _amount("memory", memory) < least:
                    raise InputError(f"memory is {memory:.3g} bytes, but this needs {least:.3g}")
            room = int((memory - fixed) // state_bytes)
        return -int(self.space.decomposition.maximum(np.array([-float(room)]))[0])

    @contextmanager
    def _course(
        self,
        kind: type[Kind],
        extra: tuple[str, ...],
        tendencies: Mapping[Any, Any] | None,
        sampled: list[tuple[str, ...]],
        **settings: float,
    ) -> Iterator[Course[Kind]]:
        """The latest course of each kind is kept, since deriving one takes seconds."""
        if self.callbacks:
            raise InputError("a callback has no derivative; give its rates as `tendencies`")
        self._ready()
        with on_every_rank(self._comm):
            for name in (name for names in sampled for name in names):
                self._datasets.own_name(name)
            rates = {n.removeprefix(RATE): 0.0 for n in extra if n.startswith(RATE)}
            rates |= dict(tendencies or {})
            forced = self._force.load(rates) if rates else ()
        chosen = tuple(name for name in extra if not name.startswith(RATE))
        is_fixed = any(map(options.is_fixed, chosen))
        key = (forced, chosen, (sampled, self.config) if is_fixed else None, settings)
        if kind not in self._courses or self._courses[kind][0] != key:
            self._courses.pop(kind, None)
            self._courses[kind] = key, self._new_course(kind, forced, chosen, sampled, settings)
        course, number = self._courses[kind][1], self.step_number
        try:
            with course.excursion():
                yield course
        finally:
            self.step_number = number

    def _new_course(
        self,
        kind: type[Kind],
        forced: tuple[str, ...],
        chosen: tuple[str, ...],
        sampled: list[tuple[str, ...]],
        settings: Mapping[str, float],
    ) -> Course[Kind]:
        programs, fields = _programs(self, forced), self.fields
        inputs = {name: fields[name] for name in self._vectors.state}
        inputs |= {RATE + name: self._force.rate(name) for name in forced}

        def operations(each: Programs) -> list[Operation]:
            parts = (each.start, each.step, *map(each.sample, sampled))
            return [operation for part in parts for operation in part.operations]

        def record(config: Config) -> list[Operation]:
            grid = self.grid if config.planet == self.config.planet else self._grid_for(config)
            twin = BareModel(config, grid, self.start_time, is_rotating=self.is_rotating)
            twin.step_number = self.step_number
            return operations(_programs(twin, forced))

        def direction(name: str) -> Parameter | Direction:
            if not options.is_fixed(name):
                return options.of_component(name, self._suites[None].parameters)
            arrays = (self.state.by_fortran_name() | inputs).values()
            state = {array.buffer for array in arrays}
            return options.of_fixed(
                name, self.config, self.space, operations(programs), record, state
            )

        try:
            directions = [direction(name) for name in chosen]
            derivative = kind(self.space, inputs.values(), directions, **settings)
        except DerivativeError as error:
            raise InputError(str(error)).on_all_ranks() from None
        return Course(derivative, programs, inputs)

    def _grid_for(self, config: Config) -> Grid:
        """This model's grid, on the planet of `config`."""
        raise NotImplementedError

    @cached_property
    def _courses(self) -> dict[type, tuple[object, Course[Any]]]:
        return {}

    @cached_property
    def _vectors(self) -> Vectors:
        if self.config.ensemble is not None:
            raise InputError("an ensemble has no derivatives; take a single run").on_all_ranks()
        return Vectors(self, self._datasets)

    @property
    def _comm(self) -> Any:
        return self.space.decomposition.comm


def _programs(model: BareModel, forced: tuple[str, ...]) -> Programs:
    step, diagnose = model._step, model._diagnose
    assert isinstance(step, Program) and isinstance(diagnose, Program)
    if forced:
        parts = (step, model._force.program(forced), diagnose)
        step = Program(model.space, [operation for part in parts for operation in part.operations])
    view = weakref.proxy(model)  # a circle would delay freeing the arrays
    return Programs(diagnose, step, cache(lambda names: Sample(view, names).program))


def count_of_steps(steps: Any) -> int:
    if isinstance(steps, bool) or not isinstance(steps, numbers.Integral) or steps < 0:
        raise InputError(f"a number of steps should be a whole number from 0, not {steps!r}")
    return int(steps)


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _amount(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be one number, not {type(value).__name__}") from None
    if not math.isfinite(number):
        raise InputError(f"{name} is not finite")
    return number
