"""The two tests of a program's derivatives: against each other, and against differences."""

import math

import numpy as np

from outpace.dsl import Adjoint, Tangent

#: The limit of the dot-product test, as a share of the product.
DOT_LIMIT = 1.0e-12


def dot(first, second):
    return math.fsum(np.concatenate([np.ravel(a * b) for a, b in zip(first, second, strict=True)]))


def mismatch(changes, gradients, results, weights):
    """How far <weights, results> is from <gradients, changes>, beside the size of the two."""
    forward, backward = dot(results, weights), dot(changes, gradients)
    return abs(forward - backward) / (max(abs(forward), abs(backward)) or 1.0)


class Case:
    """A program as a function from the whole of `arrays`, and `parameters`, to those arrays."""

    def __init__(self, program, arrays, parameters=(), seed=0):
        self.program, self.arrays, self.parameters = program, arrays, parameters
        self.space = arrays[0].space
        self.start = [array.data.copy() for array in arrays]
        self.values = [parameter.value for parameter in parameters]
        rng = np.random.default_rng(seed)
        self.changes, self.weights = (
            [
                rng.uniform(-0.5, 1.0, array.data.shape).astype(array.buffer.dtype)
                for array in arrays
            ]
            for _ in range(2)
        )
        self.parameter_changes = list(rng.uniform(0.5, 1.0, len(parameters)))

    def _set(self, amount=0.0):
        for array, start, change in zip(self.arrays, self.start, self.changes, strict=True):
            array.data[...] = start + amount * change if amount else start
        for parameter, *line in zip(
            self.parameters, self.values, self.parameter_changes, strict=True
        ):
            parameter.value = line[0] + amount * line[1]

    def run(self, amount=0.0):
        self._set(amount)
        self.program()
        return [array.data.copy() for array in self.arrays]

    def tangent(self):
        expected = self.run()
        tangent = Tangent(self.space, self.arrays, self.parameters)
        self._set()
        for array, change in zip(self.arrays, self.changes, strict=True):
            tangent[array].data[...] = change
        tangent.parameter_changes[:] = self.parameter_changes
        tangent.of(self.program)()
        for array, values in zip(self.arrays, expected, strict=True):
            np.testing.assert_array_equal(array.data, values)
        return [tangent[array].data.copy() for array in self.arrays]

    def adjoint(self, **options):
        adjoint = Adjoint(self.space, self.arrays, self.parameters, **options)
        self._set()
        for array, weight in zip(self.arrays, self.weights, strict=True):
            adjoint[array].data[...] = weight
        adjoint.of(self.program)()
        gradients = [adjoint[array].data.copy() for array in self.arrays]
        return [*gradients, *adjoint.parameter_gradients()]

    def check(self, *, differences=True, limit=DOT_LIMIT):
        results = self.tangent()
        changes = [*self.changes, *self.parameter_changes]
        assert dot(results, self.weights) != 0.0
        assert mismatch(changes, self.adjoint(), results, self.weights) < limit
        if differences:
            step = 1.0e-7
            for found, high, low in zip(results, self.run(step), self.run(-step), strict=True):
                np.testing.assert_allclose(found, (high - low) / (2.0 * step), 1.0e-6, 1.0e-6)
