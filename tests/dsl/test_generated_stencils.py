"""simd:cpu agrees with GT4Py's numpy backend on random stencils, and cuda with simd:cpu.

OUTPACE_TEST_SEEDS=200 takes a larger sample.
"""

import importlib.util
import os
import sys

import numpy as np
import pytest

from outpace.dsl import CELLS, CORNERS, X_FACES, Space
from outpace.util.mesh.decomposition import Decomposition
from tests.dsl.stencil_generator import MIN_LEVELS, TABLE_SIZE, stencil_source

SEEDS = range(int(os.environ.get("OUTPACE_TEST_SEEDS", "12")))
OUTPUTS = ("out", "wide_out", "count_out", "plane_out", "smooth")

# (cells along a side, layers, domain): rows shorter than a vector, and longer ones with a tail.
# None grows, since a stencil reads up to three points away.
SHAPES = (
    (4, MIN_LEVELS, CELLS.grow(x=(0, -1))),
    (7, 5, X_FACES.interfaces),
    (13, 8, CELLS.grow(x=(-1, 0), y=(0, -2)).levels(1, -1)),
    (18, 6, CORNERS.levels(2)),
)


def load(source, path, monkeypatch):
    path.write_text(source)
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    monkeypatch.setitem(sys.modules, path.stem, module)
    specification.loader.exec_module(module)
    return module.generated


def random_arguments(space, seed):
    rng = np.random.default_rng(seed)

    def field(domain=CELLS, dtype=None):
        array = space.array(domain, dtype=dtype)
        array.data[...] = rng.uniform(-1.0, 1.0, array.data.shape) * (4 if dtype == "int32" else 1)
        return array

    return {
        **{name: field() for name in ("a", "b", "searched", "out")},
        **{name: field(dtype="float64") for name in ("wide", "wide_out", "smooth")},
        **{name: field(dtype="int32") for name in ("count", "count_out")},
        **{name: field(CELLS.surface) for name in ("plane", "plane_out")},
        "mask": space.surface(field(CELLS.surface).data > 0.4),
        "profile": space.profile(rng.uniform(-1.0, 1.0, space.nz + 1)),
        "level": space.level,
        "table": space.table(rng.uniform(-1.0, 1.0, TABLE_SIZE)),
        "rate": rng.uniform(-1.0, 1.0),
        "wide_rate": rng.uniform(-1.0, 1.0),
        "last": space.nz - 1,
        "switch": space.nz % 2 == 0,
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_simd_agrees_with_numpy(seed, tmp_path, monkeypatch):
    source = stencil_source(seed)
    generated = load(source, tmp_path / f"generated_{seed}.py", monkeypatch)
    precision = (64, 32)[seed % 2]
    for size, nz, domain in SHAPES:
        results = []
        for backend in ("numpy", "simd:cpu"):
            decomposition = Decomposition(size, owned=(0, 1))
            space = Space(decomposition, nz, backend=backend, precision=precision, poison=True)
            arguments = random_arguments(space, seed)
            generated(**arguments, on=domain)
            results.append({name: arguments[name].data for name in OUTPUTS})

        expected, actual = results
        for name in OUTPUTS:  # whole arrays: nothing outside the domain may change either
            message = f"{name}, float{precision}, size {size}, on {domain}, of\n{source}"
            assert np.isfinite(expected[name]).all(), message
            tolerance = 1e-6 if "float32(" in source or precision == 32 else 2e-15
            tolerance *= name == "smooth"
            np.testing.assert_allclose(
                actual[name], expected[name], tolerance, 0.0, err_msg=message
            )


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_cuda_gives_the_bits_of_simd(seed, tmp_path, monkeypatch):
    source = stencil_source(seed)
    generated = load(source, tmp_path / f"generated_{seed}.py", monkeypatch)
    size, nz, domain = SHAPES[seed // 2 % len(SHAPES)]
    results = []
    for backend in ("simd:cpu", "cuda:emulated"):
        options = {"backend": backend, "precision": (64, 32)[seed % 2], "poison": True}
        arguments = random_arguments(Space(Decomposition(size, owned=(0, 1)), nz, **options), seed)
        generated(**arguments, on=domain)
        results.append({name: arguments[name].data for name in OUTPUTS})
    for name in OUTPUTS:
        np.testing.assert_array_equal(results[1][name], results[0][name], f"{name} of\n{source}")
