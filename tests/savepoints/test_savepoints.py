"""Every case declared in tests/savepoints/cases, on each backend."""

import importlib
from functools import cache
from pathlib import Path

import pytest

from tests.reference import FULL_SET_ONLY
from tests.savepoints.harness import check

SPLIT_LAYOUT = (3, 2)
LARGE = [pytest.mark.full_reference, pytest.mark.long("numpy")]


@cache
def discover():
    """The declared cases, and the error of each file that cannot be imported."""
    cases, broken = [], {}
    for path in sorted((Path(__file__).parent / "cases").glob("[!_]*.py")):
        try:
            module = importlib.import_module(f"tests.savepoints.cases.{path.stem}")
        except Exception as error:  # reported by a test, so that the other files still run
            broken[path.name] = error
            continue
        for value in vars(module).values():
            if getattr(value, "__module__", None) == module.__name__:
                cases += getattr(value, "cases", ())
    return cases, broken


def selected_cases(config):
    cases, broken = discover()
    known = {case.name for case in cases}
    wanted = config.getoption("which_modules") or known
    unwanted = config.getoption("skip_modules") or frozenset()
    if unknown := (wanted | unwanted) - known:
        raise pytest.UsageError(
            f"no case for {sorted(unknown)}; declared: {sorted(known)}"
            + "".join(f"; {name} did not import: {error!r}" for name, error in broken.items())
        )
    return [case for case in cases if case.name in wanted - unwanted]


def pytest_generate_tests(metafunc):
    if "case" not in metafunc.fixturenames:
        return
    parameters = [
        pytest.param(
            case,
            index,
            id=f"{case.name}-{case.reference}-{index}",
            marks=LARGE * ((case.reference, case.name) in FULL_SET_ONLY),
        )
        for case in selected_cases(metafunc.config)
        for index in case.indices
    ]
    metafunc.parametrize(("case", "index"), parameters)


def test_savepoint(case, index, backend, reference_root, pytestconfig):
    layout = pytestconfig.getoption("layout") or (None if backend == "numpy" else SPLIT_LAYOUT)
    check(case, index, reference_root, backend, layout)


def test_case_files_import():
    for error in discover()[1].values():
        raise error


def test_every_stored_savepoint_has_a_case(reference_root):
    stored = {
        (path.parents[1].name, path.name.removesuffix("-Out.nc"))
        for path in reference_root.glob("*/savepoints/*-Out.nc")
    }
    assert stored | FULL_SET_ONLY == {(case.reference, case.name) for case in discover()[0]}
