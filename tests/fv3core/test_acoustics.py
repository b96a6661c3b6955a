"""The acoustic loop and its horizontal operators: conservation, accuracy and identical bits."""

from functools import cache

import numpy as np
import pytest

from outpace.dsl import CELLS, X_FACES, Y_FACES, Pair, Space
from outpace.fv3core.acoustics import AcousticLoop, Air, Smoother
from outpace.fv3core.acoustics.corner_interpolation import CellToCorner
from outpace.fv3core.acoustics.heating import heated_layers
from outpace.fv3core.acoustics.rayleigh import RayleighDamping
from outpace.fv3core.grid import Grid, VerticalGrid, cubed_sphere
from outpace.fv3core.options import DynamicsOptions
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH

AK = [100.0, 600.0, 2000.0, 8000.0, 1.5e4, 1e4, 0.0]
BK = [0.0, 0.0, 0.0, 0.0, 0.2, 0.6, 1.0]
TEMPERATURE = 270.0

metrics_of = cache(cubed_sphere)


def make_grid(backend, cells=8, layout=(1, 1), ks=None):
    decomposition = Decomposition(cells, layout)
    space = Space(decomposition, len(AK) - 1, backend=backend, poison=True)
    return Grid(space, metrics_of(decomposition), VerticalGrid(AK, BK, ks))


def inner(values, domain=CELLS):
    """The points of a 2D term that lie in `domain`, ready to broadcast over levels."""
    x, y = domain.stagger.x, domain.stagger.y
    return values[:, 3 : -4 + x, 3 : -4 + y, None]


def array_of(grid, values, domain=CELLS):
    array = grid.space.array(domain)
    array.view[:] = values
    return array


def hill(lon, lat):
    return np.exp(2.0 * (np.cos(lat) * np.cos(lon - 1.0) * 0.8 + np.sin(lat) * 0.6 - 1.0))


def isothermal_air(grid, *, terrain=0.0, bulge=0.0):
    """Air at rest over a hill `terrain` high, with `bulge` too much surface pressure on it."""
    shape = hill(grid.metrics.lon, grid.metrics.lat)
    geopotential = EARTH.gravity * terrain * shape
    surface = inner(
        1e5 * np.exp(-geopotential / (EARTH.gas_constant * TEMPERATURE)) + bulge * shape
    )
    pressure = grid.vertical.ak + grid.vertical.bk * surface
    thickness, log_thickness = np.diff(pressure), np.diff(np.log(pressure))
    air = Air(
        Pair(grid.space.array(Y_FACES), grid.space.array(X_FACES)),
        grid.space.array(CELLS),
        array_of(grid, thickness),
        array_of(grid, -EARTH.gas_constant * TEMPERATURE / EARTH.gravity * log_thickness),
        array_of(grid, TEMPERATURE * (log_thickness / thickness) ** EARTH.kappa),
    )
    return air, grid.space.surface(geopotential)


def dry_loop(grid, **options):
    return AcousticLoop(grid, DynamicsOptions(use_cond=False, moist_kappa=False, **options))


def test_a_resting_atmosphere_stays_at_rest(backend):
    grid = make_grid(backend)
    air, terrain = isothermal_air(grid)
    omega = grid.space.array(CELLS)
    dry_loop(grid, n_split=2)(air, terrain, 600.0, omega=omega)
    for q in (*air.wind, air.vertical_wind, omega):
        assert abs(q.view[:]).max() < 1e-10


@pytest.mark.parametrize(
    "options",
    [{"n_split": 1}, {"n_split": 3, "a_imp": 0.75, "nord": 0, "d_con": 0.0, "tau": 0.0}],
    ids=["one step", "least damping"],
)
def test_the_summed_fluxes_account_for_all_change_of_mass(backend, options):
    grid = make_grid(backend)
    air, terrain = isothermal_air(grid, terrain=2000.0, bulge=2000.0)
    area = inner(grid.metrics.area)
    before = air.pressure_thickness.view[:] * area
    result = dry_loop(grid, **options)(air, terrain, 300.0)
    after = air.pressure_thickness.view[:] * area

    x, y = (flux.view[:] for flux in result.mass_flux)
    assert abs(after / before - 1.0).max() > 1e-5
    np.testing.assert_allclose(after, before - np.diff(x, axis=1) - np.diff(y, axis=2), rtol=1e-14)
    np.testing.assert_allclose(after.sum(axis=(0, 1, 2)), before.sum(axis=(0, 1, 2)), rtol=1e-14)


def test_recording_and_layout_change_no_bit(backend):
    def advance(layout, run):
        grid = make_grid(backend, layout=layout)
        air, terrain = isothermal_air(grid, terrain=2000.0, bulge=2000.0)
        loop, omega = dry_loop(grid, n_split=3), grid.space.array(CELLS)
        run(grid.space, lambda: loop(air, terrain, 900.0, omega=omega))
        return [q.view[:] for q in (*air[1:5], omega)]

    whole = advance((1, 1), lambda space, step: step())
    split = advance((1, 2), lambda space, step: space.record(step)())
    for expected, patches in zip(whole, split, strict=True):
        assert np.isfinite(expected).all()
        np.testing.assert_array_equal(patches.reshape(expected.shape), expected)


def test_the_loop_refuses_what_it_cannot_run():
    grid = make_grid("numpy")
    with pytest.raises(ValueError, match="n_split"):
        dry_loop(grid, n_split=0)
    shallow = Space(grid.space.decomposition, 2, backend="numpy")
    with pytest.raises(ValueError, match="npz is 2"):
        dry_loop(Grid(shallow, grid.metrics, VerticalGrid([100, 50, 0], [0, 0.5, 1])), n_split=1)


def test_corner_values_converge_at_second_order_up_to_the_cube_corners():
    errors = []
    for cells in (12, 24):
        grid = make_grid("numpy", cells)
        q = array_of(grid, inner(hill(grid.metrics.lon, grid.metrics.lat)))
        grid.space.exchange(q, width=2)
        exact = hill(grid.metrics.corner_lon, grid.metrics.corner_lat)[:, 3:-3, 3:-3, None]
        errors.append(abs(CellToCorner(grid)(q).view[:] - exact).max())
    assert errors[0] / errors[1] > 3.3


@pytest.mark.parametrize("passes", [1, 2, 3])
def test_smoothing_keeps_the_integral_and_lowers_the_variance(passes):
    grid = make_grid("numpy")
    before = np.random.default_rng(1).random((6, 8, 8, grid.space.nz))
    q, area = array_of(grid, before), inner(grid.metrics.area)
    Smoother(grid, 0.2, passes)(q)
    assert (q.view[:] * area).sum() == pytest.approx((before * area).sum(), rel=1e-13)
    assert q.view[:].var() < 0.5 * before.var()


def damped_wind(backend, ks=None, **options):
    """What a day of Rayleigh damping leaves of a wind that is 1 m/s above 2000 Pa."""
    grid = make_grid(backend, ks=ks)
    profile = [1.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    wind = Pair(array_of(grid, profile, Y_FACES), array_of(grid, profile, X_FACES))
    RayleighDamping(grid, DynamicsOptions(tau=1.0, **options)).damp_wind(wind, 86400.0)
    return wind.y.view[:][0, 0, 0], grid.vertical.pressure_thickness()


def test_rayleigh_damping_keeps_the_momentum_of_a_column(backend):
    wind, mass = damped_wind(backend, rf_cutoff=1e4)
    assert wind[0] < 0.7 and wind[2] > 0.0 and not wind[3:].any()
    assert wind @ mass == pytest.approx(mass[:2].sum(), rel=1e-14)


def test_rayleigh_damping_without_pure_pressure_layers_gives_nothing_back(backend):
    wind, _ = damped_wind(backend, ks=0, rf_cutoff=1e4)
    assert 0.5 < wind[0] < wind[1] < 1.0 and not wind[2:].any()


@pytest.mark.parametrize("cutoff", [50.0, 100.0])
def test_a_rayleigh_cutoff_at_or_above_the_top_does_nothing(cutoff):
    wind, _ = damped_wind("numpy", rf_cutoff=cutoff)
    assert wind.tolist() == [1.0, 1.0, 0.0, 0.0, 0.0, 0.0]


@pytest.mark.parametrize(
    ("options", "layers"),
    [
        ({}, 30),
        ({"d_con": 0.0}, 0),
        ({"vtdm4": 0.0, "convert_ke": True}, 30),
        ({"do_vort_damp": False}, 2),
        ({"vtdm4": 0.0, "d2_bg_k2": 0.0}, 1),
        ({"vtdm4": 0.0, "d2_bg_k1": 0.0}, 0),
    ],
)
def test_without_vorticity_damping_only_the_sponge_is_heated(options, layers):
    assert heated_layers(DynamicsOptions(**options), 30) == layers
