"""The D-grid step on a whole sphere, with option sets that no savepoint has."""

from functools import cache

import numpy as np
import pytest

from outpace.dsl import AXES, CELLS, CORNERS, Pair, across, faces
from outpace.fv3core.acoustics.d_grid import DGridStep, layer_damping
from outpace.fv3core.options import DynamicsOptions
from tests.fv3core.small_sphere import (
    cell_area,
    on_tiles,
    outflow,
    ripples,
    scalar,
    small_grid,
    vector,
)
from tests.savepoints.files import read_savepoint

NZ = 4  # three layers of sponge, and one below
DT = 1800.0
OPTION_SETS = {
    "default": {},
    "second order": {"nord": 0, "d2_bg": 0.02, "hord_dp": -5, "hord_mt": 5, "hord_tm": 8},
    "monotone": {
        **dict.fromkeys(("hord_mt", "hord_vt", "hord_tm", "hord_dp"), 10),
        **{"nord": 1, "dddmp": 0.0, "d_con": 0.0, "do_vort_damp": False},
    },
    "no sponge": {"nord": 2, "n_sponge": -1, "prevent_diss_cooling": True},
}


def inputs(grid, speed=30.0):
    def wind(domains, directions):
        components = []
        for domain, direction in zip(domains, directions, strict=True):
            velocity = [speed * ripples(grid, domain, seed, wavenumber=4.0) for seed in range(3)]
            components.append(
                sum(v * d[..., None] for v, d in zip(velocity, direction, strict=True))
            )
        return vector(grid, domains, components)

    metrics, space = grid.metrics, grid.space
    c_grid, d_grid = [faces(axis) for axis in AXES], [faces(across(axis)) for axis in AXES]
    return {
        "thickness": scalar(grid, 1000.0 + 100.0 * ripples(grid, CELLS, 3)),
        "potential_temperature": scalar(grid, 10.0 + ripples(grid, CELLS, 4)),
        "vertical_wind": scalar(grid, 0.01 * speed * ripples(grid, CELLS, 5)),
        "condensate": scalar(grid, 1e-3),
        "wind": wind(d_grid, (metrics.face_tangent.y, metrics.face_tangent.x)),
        "c_grid_wind": wind(c_grid, metrics.face_normal),
        "cell_wind": wind((CELLS, CELLS), metrics.cell_direction),
        "divergence": scalar(grid, 1e-6 * speed * ripples(grid, CORNERS, 6), CORNERS),
        "mass_flux_sum": Pair(*map(space.array, c_grid)),
        "courant_sum": Pair(*map(space.array, c_grid)),
        "heat_source": space.array(CELLS),
    }


def advance(grid, fields, **options):
    step = DGridStep(grid, DynamicsOptions(**options))
    grid.space.record(lambda: step(**fields, dt=DT))()
    return fields


@cache
def advanced(name, layout=(1, 1), precision=64, backend="numpy"):
    grid = small_grid(NZ, layout, precision, backend)
    return advance(grid, inputs(grid), **OPTION_SETS[name])


def results(fields):
    scalars = ("thickness", "potential_temperature", "vertical_wind", "condensate", "heat_source")
    pairs = (*fields["wind"], *fields["mass_flux_sum"], *fields["courant_sum"])
    return [on_tiles(array) for array in (*(fields[name] for name in scalars), *pairs)]


@pytest.mark.parametrize("name", OPTION_SETS)
def test_mass_and_heat_are_conserved_and_a_uniform_mixture_stays_so(name):
    grid = small_grid(NZ)
    before, after = inputs(grid), advanced(name)
    old_mass, new_mass = (f["thickness"].view[:] * cell_area(grid) for f in (before, after))
    old_heat = old_mass * before["potential_temperature"].view[:]
    new_heat = new_mass * after["potential_temperature"].view[:]

    assert abs(new_mass / old_mass - 1.0).max() > 0.01
    np.testing.assert_allclose(old_mass - outflow(after["mass_flux_sum"]), new_mass, rtol=1e-14)
    for old, new in ((old_mass, new_mass), (old_heat, new_heat)):
        np.testing.assert_allclose(new.sum(axis=(0, 1, 2)), old.sum(axis=(0, 1, 2)), rtol=1e-14)
    np.testing.assert_allclose(after["condensate"].view[:], 1e-3, rtol=1e-14)


@pytest.mark.parametrize("name", OPTION_SETS)
def test_the_layout_changes_no_bit(name, backend):
    whole, split = (results(advanced(name, layout, 64, backend)) for layout in ((1, 1), (2, 3)))
    for expected, ours in zip(whole, split, strict=True):
        assert np.isfinite(ours).all()
        np.testing.assert_array_equal(ours, expected)


def test_float32_is_close_to_float64():
    single, double = (results(advanced("default", (1, 1), bits, "simd:cpu")) for bits in (32, 64))
    for ours, expected in zip(single, double, strict=True):
        assert ours.dtype == np.float32
        # Round-off flips a limiter at a few points.
        assert np.quantile(abs(ours - expected), 0.99) < 1e-5 * abs(expected).max()


def test_damping_can_be_kept_from_cooling():
    grid = small_grid(NZ)
    free = advance(
        grid, inputs(grid), **{**OPTION_SETS["no sponge"], "prevent_diss_cooling": False}
    )
    heat, kept = free["heat_source"].view[:], advanced("no sponge")["heat_source"].view[:]
    assert heat.min() < 0.0 <= kept.min()
    assert (kept >= heat).all()


def test_air_at_rest_gains_only_the_background_heat():
    grid = small_grid(NZ)
    after = advance(grid, inputs(grid, speed=0.0), ke_bg=1e-4)
    assert not any(component.view[:].any() for component in after["wind"])
    weight = np.where(np.arange(NZ) < 3, 1.0, after["thickness"].view[:])
    np.testing.assert_allclose(after["heat_source"].view[:], 1e-4 * DT * weight, rtol=1e-14)


def test_the_layers_are_damped_as_in_the_fortran(reference_root):
    stored = read_savepoint(reference_root / "c12_moist", "D_SW", "In", 0)
    layers = layer_damping(DynamicsOptions(n_sponge=32, is_ideal_case=True), 32)
    names = ("nord", "d2_bg", "nord_v", "damp_v", "nord_w", "damp_w", "nord_t", "damp_t", "d_con")
    np.testing.assert_array_equal(
        [
            (
                *(layer.divergence_order, layer.divergence_floor, *layer.vorticity),
                *(*layer.vertical_wind, *layer.condensate, layer.heat_fraction),
            )
            for layer in layers
        ],
        np.transpose([stored[name] for name in names]),
    )


@pytest.mark.parametrize(
    ("options", "floors", "sponge_layers"),
    [
        ({"d2_bg_k2": 0.05}, [0.2, 0.05, 0.0, 0.0], 2),
        ({"d2_bg_k2": 0.01}, [0.2, 0.0, 0.0, 0.0], 1),
        ({"d2_bg_k1": 0.0, "d2_bg_k2": 0.0}, [0.01, 0.0, 0.0, 0.0], 1),
        ({"d2_bg_k1": 0.0, "d2_bg_k2": 0.0, "is_ideal_case": True}, [0.0] * 4, 1),
        ({"d2_bg": 0.25}, [0.25, 0.25, 0.25, 0.2], 3),
        ({"d2_bg": 0.25, "n_sponge": -1}, [0.25] * 4, 0),
        ({}, [0.2, 0.1], 2),
        ({}, [0.0], 0),
    ],
)
def test_the_depth_and_strength_of_the_sponge(options, floors, sponge_layers):
    layers = layer_damping(DynamicsOptions(**options), len(floors))
    assert [layer.divergence_floor for layer in layers] == floors
    in_sponge = [level < sponge_layers for level in range(len(floors))]
    assert [layer.divergence_order == 0 for layer in layers] == in_sponge
    assert [layer.heat_fraction == 0.0 for layer in layers] == in_sponge


def test_without_vorticity_damping_the_sponge_still_damps_the_vertical_wind():
    top = layer_damping(DynamicsOptions(do_vort_damp=False), NZ)[0]
    assert (top.vorticity.strength, top.condensate.strength) == (0.0, 0.0)
    assert top.vertical_wind == (0, 0.2)
