"""Command-line options, fixtures and markers shared by all tests (see docs/testing.md)."""

import os
from pathlib import Path

import pytest

from tests.reference import BUNDLED, existing

BACKENDS = ("numpy", "simd:cpu")
STOCK_BACKENDS = (
    *("gt:cpu_ifirst", "gt:cpu_kfirst", "dace:cpu", "gt:gpu", "dace:gpu"),
    *("cuda", "cuda:emulated"),
)
MARKERS = {
    "full_reference": "runs only with --data_path",
    "install": "installs into a fresh environment, so needs the package index",
    "long": "runs only with --long, as in `make validate`; on all backends, or on those listed",
    "mpi": "runs under mpiexec",
    "stock_backend": "runs only if --backend names a stock backend, or one of those listed",
}


def _names(text):
    return frozenset(name.strip() for name in text.split(",") if name.strip())


def _layout(text):
    y, x = text.split(",")
    return int(y), int(x)


def pytest_addoption(parser):
    add = parser.getgroup("outpace").addoption
    add("--data_path", type=Path, default=BUNDLED, help="reference data (default: tests/data)")
    add("--backend", choices=BACKENDS + STOCK_BACKENDS, help="default: numpy and simd:cpu")
    add("--long", action="store_true", help="also run the tests marked long")
    add("--which_modules", type=_names, help="run only these savepoints, comma-separated")
    add("--skip_modules", type=_names, help="leave out these savepoints, comma-separated")
    add("--layout", type=_layout, help="Y,X: also split savepoints this way, on every backend")


def pytest_configure(config):
    # Tests run side by side, and idle threads spin. Those that are about threads ask for them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def _deselect(config, items, unwanted):
    dropped = [item for item in items if unwanted(item)]
    items[:] = [item for item in items if not unwanted(item)]
    config.hook.pytest_deselected(items=dropped)


def _has_full_set(config):
    return config.getoption("data_path").resolve() != BUNDLED.resolve()


def _is_long(item):
    backend = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
    return any(not mark.args or backend in mark.args for mark in item.iter_markers("long"))


def _needs_other_backend(item, chosen):
    marker = item.get_closest_marker("stock_backend")
    return marker is not None and chosen not in (marker.args or STOCK_BACKENDS)


def pytest_generate_tests(metafunc):
    """A test that takes `backend` runs on numpy and on simd:cpu, or on that of --backend."""
    if "backend" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("backend")
        metafunc.parametrize("backend", [chosen] if chosen else BACKENDS)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    _deselect(config, items, lambda item: _needs_other_backend(item, config.getoption("backend")))
    if not config.getoption("long"):
        _deselect(config, items, _is_long)
    if not _has_full_set(config):
        _deselect(config, items, lambda item: item.get_closest_marker("full_reference"))


def pytest_terminal_summary(terminalreporter, config):
    if not _has_full_set(config):
        terminalreporter.write_line("Tests marked full_reference run only with --data_path=DIR.")


@pytest.fixture(scope="session")
def reference_root(pytestconfig):
    """The folder that holds the reference cases (c12_moist, c12_dry, ...)."""
    return existing(pytestconfig.getoption("data_path").resolve())


@pytest.fixture(scope="session")
def compat_root(reference_root):
    """Files from Pace and FV3 that lie beside the full set; for `full_reference` tests."""
    return existing(reference_root.parent / "compat")
