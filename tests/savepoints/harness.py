"""Runs a routine on a Fortran savepoint's inputs and judges it by the savepoint's outputs.

A case is a declaration and a function, in a file of tests/savepoints/cases:

    @savepoint("PE_Halo")
    def halo_pressure(given):
        extend_pressure(given["delp"], given["pe"], given["ptop"], on=CELLS.grow(1).interfaces)
        return {"pe": given["pe"]}
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from outpace.dsl import CELLS, CORNERS, X_FACES, Y_FACES, Space
from outpace.util.mesh.decomposition import Decomposition
from tests.reference import existing
from tests.savepoints.comparison import Tolerance, describe_mismatch, tolerance_of
from tests.savepoints.files import HALO, StoredField, read_savepoint

__all__ = ["Case", "Given", "Tolerance", "check", "savepoint"]

DOMAINS = {(0, 0): CELLS, (1, 0): X_FACES, (0, 1): Y_FACES, (1, 1): CORNERS}


@dataclass(frozen=True)
class Case:
    """One routine against one savepoint.

    Attributes:
        name: the savepoint, as in `<name>-In.nc`.
        function: takes a `Given`, and returns its output Arrays by Fortran name.
        reference: the reference case that holds the files.
        indices: positions along the files' `savepoint` dimension; each is a test.
        skipped: outputs of the file that are not judged, each with the reason.
        tolerances: outputs that are not judged by the Fortran's noise.
        halos: outputs judged on at most this many halo points, where the Fortran fills more
            than anything reads.
        excluded_columns: (rank, i, j), one-based, where round-off decides a branch.
        record: False if `function` looks at data, which a recording cannot. It may then
            also return ndarrays shaped like `Array.data`.
    """

    name: str
    function: Callable
    reference: str = "c12_moist"
    indices: tuple[int, ...] = (0,)
    skipped: Mapping[str, str] = field(default_factory=dict)
    tolerances: Mapping[str, Tolerance] = field(default_factory=dict)
    halos: Mapping[str, int] = field(default_factory=dict)
    excluded_columns: tuple[tuple[int, int, int], ...] = ()
    record: bool = True


def savepoint(name, **declaration):
    """Declares the decorated function as a `Case`. Stack it to declare several."""

    def declare(function):
        function.cases = (Case(name, function, **declaration), *getattr(function, "cases", ()))
        return function

    return declare


class Given:
    """A savepoint's inputs by Fortran name, on one Space.

    `given[name]` is an Array (the same one each time, NaN wherever the file has no value),
    a Profile, or a Python float, int or bool.
    """

    def __init__(self, space, directory, index, stored):
        self.space = space
        self.directory = directory
        self.index = index
        self._stored = stored
        self._loaded = {}

    def __contains__(self, name):
        return name in self._stored

    def __getitem__(self, name):
        if name not in self._loaded:
            self._loaded[name] = self._load(self._stored[name])
        return self._loaded[name]

    def values(self, name):
        """A per-level input as a plain ndarray."""
        return self._stored[name].copy()

    def blank(self, domain=CELLS):
        """A lasting Array of NaN, so that an output left unwritten shows."""
        array = self.space.array(domain)
        array.data[...] = np.nan
        return array

    @cached_property
    def grid(self):
        """The Grid with the Fortran's own metric terms."""
        from tests.savepoints.stored_grid import stored_grid

        return stored_grid(existing(self.directory / "grid.nc"), self.space)

    @cached_property
    def resolved(self):
        """Every option and constant as the Fortran ran (resolved.json)."""
        return json.loads(existing(self.directory / "resolved.json").read_text())

    def _load(self, stored):
        if isinstance(stored, np.ndarray):
            return self.space.profile(stored)
        if not isinstance(stored, StoredField):
            return stored
        array = self.blank(_domain(stored, self.space.nz))
        values = stored.on_patches(self.space.decomposition)
        _levels(array.data, stored)[...] = values
        return array


def _domain(stored, nz):
    domain = DOMAINS[stored.stagger]
    if stored.is_surface:
        return domain.surface
    return domain.interfaces if stored.levels > nz else domain


def _levels(data, stored):
    """A view of the levels that the file has; a surface is one level."""
    return data[..., None] if stored.is_surface else data[..., : stored.levels]


def _check_names(case, outputs, expected):
    problems = {
        "returned but not in the file": set(outputs) - set(expected),
        "neither returned nor listed in `skipped`": set(expected) - {*outputs, *case.skipped},
        "both returned and skipped": set(outputs) & set(case.skipped),
        "declared but not in the file": {*case.skipped, *case.tolerances, *case.halos}
        - set(expected),
        "skipped without a reason": {name for name, reason in case.skipped.items() if not reason},
    }
    found = [f"{problem}: {sorted(names)}" for problem, names in problems.items() if names]
    assert not found, f"{case.name}: " + "; ".join(found)
    assert outputs, f"{case.name}: nothing is compared"


def _run(case, index, directory, backend, layout):
    """The decomposition, and each output as (patches, x, y, levels)."""
    inputs, expected = (read_savepoint(directory, case.name, side, index) for side in ("In", "Out"))
    fields = [v for v in (*inputs.values(), *expected.values()) if isinstance(v, StoredField)]
    per_tile = layout[0] * layout[1]
    owned = tuple(tile * per_tile + n for tile in fields[0].tiles for n in range(per_tile))
    decomposition = Decomposition(
        fields[0].size, layout, owned=None if len(fields[0].tiles) == 6 else owned
    )
    nz = min(stored.levels for stored in fields if not stored.is_surface)
    space = Space(decomposition, nz, backend=backend, poison=True)
    given = Given(space, directory, index, inputs)
    if case.record and backend != "numpy":
        program = space.record(lambda: case.function(given))
        program()
        outputs = program.result
    else:
        with np.errstate(all="ignore"):
            outputs = case.function(given)
    _check_names(case, outputs, expected)
    return decomposition, {
        name: np.array(_levels(out if isinstance(out, np.ndarray) else out.data, expected[name]))
        for name, out in outputs.items()
    }


def check(case, index, root, backend, layout=None):
    """Asserts that the case matches the Fortran; split by `layout`, that no bit changes."""
    directory = root / case.reference
    expected = read_savepoint(directory, case.name, "Out", index)
    whole, results = _run(case, index, directory, backend, (1, 1))
    problems = []
    for name, ours in results.items():
        stored = expected[name].without_columns(case.excluded_columns)
        tolerance = tolerance_of(case, name, directory, index)
        theirs = stored.on_patches(whole, case.halos.get(name, HALO))
        problems.append(describe_mismatch(name, ours, theirs, tolerance, whole))
    _report(problems, f"{case.name}[{index}] on {backend} differs from the Fortran")
    if layout is None:
        return

    split, split_results = _run(case, index, directory, backend, layout)
    same_bits = Tolerance(0.0, "the layout changes no bit")
    problems = []
    for name, ours in split_results.items():
        theirs = (
            expected[name].replaced(results[name]).on_patches(split, case.halos.get(name, HALO))
        )
        problems.append(describe_mismatch(name, ours, theirs, same_bits, split))
    _report(problems, f"{case.name}[{index}] on {backend}: layout {layout} differs from (1, 1)")


def _report(problems, title):
    if any(problems):
        raise AssertionError("\n".join([title, *filter(None, problems)]))
