"""Small models, and the tests of a whole model's derivatives."""

import numpy as np
import pytest

from outpace.driver import Model
from outpace.driver.model.variables import prognostic
from tests.weather.conftest import REAL_WEATHER

SHALLOW = {"nx_tile": 8, "dt_atmos": 1200, "initialization": "isolated_mountain"}
AIR = {
    "nx_tile": 8,
    "nz": 12,
    "dt_atmos": 900,
    "grid_config": {"config": {"npz_type": "resampled"}},
}

ANALYSIS = REAL_WEATHER / "gfs" / "gfs.t18z.pgrb2.2p50.f000"
REAL = AIR | {"initialization": {"type": "analysis", "config": {"path": str(ANALYSIS)}}}

CASES = {
    "shallow": SHALLOW,
    "hydrostatic": REAL
    | {"dycore_config": {"hydrostatic": True, "adiabatic": True}, "physics": ["held_suarez"]},
    "dry": REAL | {"dycore_config": {"adiabatic": True, "consv_te": 1.0, "consv_am": True}},
    "moist": REAL,
    "earth": REAL | {"physics": "earth"},
    "simple_physics": REAL
    | {
        "physics": [
            *("microphysics", "subgrid_mixing"),
            {"type": "gfdl_simple_physics", "gray_rad": True, "do_abl": True, "mo_u_mean": 5.0},
        ]
    },
}


def model_of(name, **changes):
    """A few steps into its run, with a little noise, so that no two points tie by symmetry."""
    if name != "shallow" and not ANALYSIS.exists():
        pytest.skip(f"{ANALYSIS} is absent")
    model = Model({"threads": 1, "poison": True} | CASES[name] | changes)
    state = model.to_dataset("u", "v", "delp")
    model.set_state(state + 1.0e-4 * random_like(model, state, 5))
    model.step(3)
    return model


def state_of(model):
    return model.to_dataset(*(variable.name for variable in prognostic(model.config)))


def piece_of(tile, patch, decomposition):
    """The patch's part of values whose last axes are y and x."""
    rows, columns = (
        size - cells
        for size, cells in zip(
            tile.shape[-2:], (decomposition.ny_tile, decomposition.nx_tile), strict=True
        )
    )
    here = tile[..., patch.j0 :, patch.i0 :]
    return here[..., : decomposition.ny + rows, : decomposition.nx + columns]


def random_like(model, dataset, seed, power=1):
    """Each variable at its own size to this `power`, and alike on any layout and processes."""
    whole, result = model.space.decomposition, dataset.copy(deep=True)
    for number, (name, values) in enumerate(dataset.items()):
        size = float(whole.maximum(np.abs(values.values).max(keepdims=True).ravel())[0])
        shape = np.array(values.shape[1:])
        if whole.ranks > 1:
            shape[-2:] += whole.ny_tile - whole.ny, whole.nx_tile - whole.nx
        tiles = [np.random.default_rng([seed, number, n]).normal(size=shape) for n in range(6)]
        if whole.ranks > 1:
            tiles = [piece_of(tiles[patch.tile], patch, whole) for patch in whole.patches]
        result[name][...] = (size or 1.0e-6) ** power * np.stack(tiles)
    return result


def once(model, weights):
    """Under MPI, without the second copy of each face that two patches of a tile hold."""
    whole = model.space.decomposition
    for values in weights.values() if whole.ranks > 1 else ():
        for patch, piece in zip(whole.patches, values.values, strict=True):
            if patch.i0 + whole.nx < whole.nx_tile:
                piece[..., whole.nx :] = 0.0
            if patch.j0 + whole.ny < whole.ny_tile:
                piece[..., whole.ny :, :] = 0.0
    return weights


def inner_product(model, first, second):
    products = [np.ravel(first[name] * second[name]) for name in first]
    return model.space.decomposition.sum(np.concatenate(products))


def dot_product_test(model, steps, **options):
    """The mismatch, the tangent's result and the gradient."""
    state = state_of(model)
    change = random_like(model, state, 1)
    result = model.jvp(change, steps, variables=list(state), **options)
    # Weights that follow the result give a sum without cancellation.
    weights = once(model, result * random_like(model, state, 2, -1) ** 2)
    gradient = model.vjp(weights, steps, **options)
    forward, backward = (
        inner_product(model, result, weights),
        inner_product(model, change, gradient),
    )
    return abs(forward - backward) / forward, result, gradient


def taylor_order(run, tangent, amount):
    """The order at which run(x) - run(0) - x tangent falls, as x is halved five times.

    A branch that flips spoils the points around it, and one of the halvings. So this takes the
    median over both.
    """
    base = run(0.0)
    errors = [np.median(abs(run(x) - base - x * tangent)) for x in amount / 2.0 ** np.arange(6)]
    return float(np.median(-np.diff(np.log2(errors))))
