"""The generated horizontal grid, against the Fortran's and against geometry."""

import dataclasses

import numpy as np
import pytest

from outpace.dsl import Pair, Space
from outpace.fv3core.grid import Grid, Metrics, Stretch, built_in_levels, cubed_sphere, sphere
from outpace.util.mesh.decomposition import Decomposition, Stagger
from outpace.util.mesh.halo import halo_exchange
from outpace.util.mesh.transfer import apply_exchange
from outpace.util.planet import EARTH
from tests.reference import allowed_error
from tests.savepoints.comparison import read_noise
from tests.savepoints.stored_grid import FORTRAN_NAMES, stored_metrics

SETTINGS = ("planet", "stretch_factor", "axis_tilt")
TERMS = [f.name for f in dataclasses.fields(Metrics) if f.name not in SETTINGS]
STRETCH = Stretch(3.0, 172.5, 17.5)
CELLS = np.s_[:, 3:-4, 3:-4]

# Beyond the cube's corners the Fortran gives these terms real values, and others rubbish.
FILLED_TERMS = {"grid", "agrid", "f0", "fC", "area_c", "rarea_c", "sin_sg", "cos_sg"} | {
    prefix + length for prefix in ("", "r") for length in ("dx", "dy", "dxa", "dya", "dxc", "dyc")
}


def leaves(term):
    if isinstance(term, Pair | tuple):
        return [leaf for member in term for leaf in leaves(member)]
    return [term]


def meaningful(name, values, size=12):
    """Where the Fortran's variable `name` holds a value that means something."""
    i, j = np.mgrid[-3 : size + 4, -3 : size + 4]
    outside_i, outside_j = (i < 0) | (i >= size), (j < 0) | (j >= size)
    variable = name.split()[0]
    judged = np.isfinite(values) & ~np.isin(abs(values), (1e8, 1e-8))
    if variable not in FILLED_TERMS:
        last_i = variable in ("cosa_u", "sina_u", "rsin_u", "divg_v", "del6_v", "ew", "en2")
        last_j = variable in ("cosa_v", "sina_v", "rsin_v", "divg_u", "del6_u", "es", "en1")
        at_corners = variable in ("cosa", "rsina", "ee1", "ee2")
        beyond_i = outside_i & ~((i == size) & (last_i or at_corners))
        beyond_j = outside_j & ~((j == size) & (last_j or at_corners))
        judged &= ~(beyond_i & beyond_j)
    edge_i, edge_j = np.isin(i, (0, size)), np.isin(j, (0, size))
    # Made from cells that do not exist, and replaced by edge formulas wherever they would count.
    unused = {
        "cosa_u": edge_i & outside_j,
        "cosa_v": edge_j & outside_i,
        "sina_v": (j == size) & (i < 0),
        "rsin_v": (j == size) & (i < 0),
        "cosa": edge_i & edge_j,
        "rsina": edge_i & edge_j,
        "edge_vect_x": outside_j,
        "edge_vect_y": outside_i,
    }
    return judged & ~unused.get(variable, np.False_)


@pytest.fixture(scope="module")
def c12():
    return cubed_sphere(Decomposition(12))


def assert_term_matches(term, metrics, stored, noise):
    for name, ours, theirs in zip(
        *map(leaves, (FORTRAN_NAMES[term], getattr(metrics, term), getattr(stored, term))),
        strict=True,
    ):
        variable = name.split()[0]
        if variable.startswith("edge"):
            variable = variable[:-1] + {"x": "w", "y": "s"}[variable[-1]]
        if variable == "da_min_c":  # One point, so its own noise can be zero by chance.
            variable = "rarea_c"
        if np.ndim(ours):
            judged = meaningful(name, theirs)
            if term == "corner_lon":
                judged &= abs(stored.corner_lat) < 1.57
            assert judged.sum() >= 6 * 11 * 11
            ours, theirs = ours[judged], theirs[judged]
        tolerance = allowed_error(noise[variable]["rel"]) * np.abs(theirs).max()
        np.testing.assert_allclose(ours, theirs, rtol=0.0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize(
    "reference",
    [
        "c12_moist",
        pytest.param("c12_tc", marks=pytest.mark.full_reference),
        pytest.param("c12_mountain", marks=pytest.mark.full_reference),
    ],
)
def test_every_term_matches_the_fortran(reference, c12, reference_root):
    metrics = cubed_sphere(Decomposition(12), stretch=STRETCH) if reference == "c12_tc" else c12
    if reference == "c12_mountain":
        metrics = metrics.without_rotation()
    stored = stored_metrics(reference_root / reference / "grid.nc", Decomposition(12))
    for term in TERMS:
        assert_term_matches(term, metrics, stored, read_noise(reference_root / reference)["grid"])


@pytest.mark.parametrize("size", [4, 5, 13, 48])
@pytest.mark.parametrize("shift_fac", [0.0, 18.0])
def test_any_size_is_finite_and_covers_the_sphere(size, shift_fac):
    metrics = cubed_sphere(Decomposition(size), shift_fac)
    for term in TERMS:
        assert np.isfinite(leaves(getattr(metrics, term))).all(), term
    assert metrics.area[CELLS].sum() == pytest.approx(4.0 * np.pi * EARTH.radius**2, rel=1e-14)
    edge = metrics.face_length.x[:, 3, 3:-4]
    np.testing.assert_allclose(edge, EARTH.radius * np.arccos(1.0 / 3.0) / size, rtol=1e-13)


@pytest.mark.parametrize("size", [7, 12])
def test_tiles_are_congruent_and_symmetric(size):
    metrics = cubed_sphere(Decomposition(size))
    area = metrics.area[CELLS]
    for image in (area[[0] * 6], area[:, ::-1], area[:, :, ::-1], area.swapaxes(1, 2)):
        np.testing.assert_allclose(image, area, rtol=1e-13)
    for term in ("face_length", "center_distance", "face_sin", "diffusion_weight"):
        x, y = getattr(metrics, term)
        np.testing.assert_allclose(x[:, 3:-3, 3:-4], y[:, 3:-4, 3:-3].swapaxes(1, 2), rtol=1e-13)


@pytest.mark.parametrize("size", [4, 9])
@pytest.mark.parametrize("stretch", [None, STRETCH])
def test_halos_hold_the_neighbouring_tiles_values(size, stretch):
    decomposition = Decomposition(size)
    metrics = cubed_sphere(decomposition, stretch=stretch)
    faces = (Stagger.X_FACE, Stagger.Y_FACE)
    for term, staggers in {
        "lat": (Stagger.CELL,),
        "area": (Stagger.CELL,),
        "corner_lon": (Stagger.CORNER,),
        "corner_area": (Stagger.CORNER,),
        "cell_width": (Stagger.CELL, Stagger.CELL),
        "face_length": faces,
        "center_distance": faces,
        "divergence_weight": faces,
    }.items():
        ours = leaves(getattr(metrics, term))
        exchanged = [values.copy() for values in ours]
        apply_exchange(halo_exchange(decomposition, staggers, signed=False), *exchanged, origin=3)
        np.testing.assert_allclose(exchanged, ours, rtol=1e-13, atol=1e-15, err_msg=term)


@pytest.mark.parametrize(("size", "layout"), [(12, (3, 2)), (15, (1, 3)), (8, (2, 2))])
@pytest.mark.parametrize("stretch", [None, STRETCH])
def test_layout_changes_no_bit(size, layout, stretch):
    decomposition = Decomposition(size, layout)
    whole, split = (cubed_sphere(d, stretch=stretch) for d in (Decomposition(size), decomposition))
    nx, ny = decomposition.nx + 7, decomposition.ny + 7
    for term in TERMS:
        for tiles, patches in zip(*(leaves(getattr(m, term)) for m in (whole, split)), strict=True):
            if np.ndim(tiles):
                tiles = [
                    tiles[p.tile, p.i0 : p.i0 + nx, p.j0 : p.j0 + ny] for p in decomposition.patches
                ]
            np.testing.assert_array_equal(patches, tiles, err_msg=term)


@pytest.mark.parametrize("stretch", [STRETCH, Stretch(1.0, -60.0, 90.0), Stretch(10.0, 0.0, -90.0)])
def test_stretching_refines_the_target_and_still_tiles_the_sphere(stretch):
    plain, metrics = (cubed_sphere(Decomposition(25), stretch=s) for s in (None, stretch))
    assert metrics.stretch_factor == stretch.factor
    for term in TERMS:
        assert np.isfinite(leaves(getattr(metrics, term))).all(), term
    middle = np.s_[5, 15, 15]
    off_target = sphere.distance_from(*np.radians(stretch[1:]), metrics.lon, metrics.lat)
    assert off_target[middle] < 1e-14
    assert plain.area[middle] / metrics.area[middle] == pytest.approx(stretch.factor**2, rel=1e-3)
    sphere_area = pytest.approx(4.0 * np.pi * EARTH.radius**2, rel=1e-13)
    assert metrics.area[CELLS].sum() == sphere_area
    if stretch.factor != 1.0:  # Two tiles share a corner on an edge, and three at its end.
        on_edge = np.isin(np.arange(26), (0, 25)).astype(int)
        assert (
            metrics.corner_area[:, 3:-3, 3:-3] / (1 + on_edge + on_edge[:, None])
        ).sum() == sphere_area


@pytest.mark.parametrize(
    ("stretch", "message"),
    [((0.0, 0.0, 0.0), "positive"), ((3.0, 17.5, 172.5), "-90 to 90"), ((3.0, np.nan, 0.0), "nan")],
)
def test_an_impossible_stretch_is_refused(stretch, message):
    with pytest.raises(ValueError, match=message):
        cubed_sphere(Decomposition(4), stretch=Stretch(*stretch))


def test_a_patch_of_a_very_fine_grid_keeps_its_digits():
    metrics = cubed_sphere(Decomposition(3072, (256, 256), owned=[0]))
    planar = metrics.cell_width.x * metrics.cell_width.y * metrics.cell_sin
    np.testing.assert_allclose(metrics.area[CELLS], planar[CELLS], rtol=2e-7)
    np.testing.assert_allclose(metrics.area[CELLS], metrics.area[CELLS].swapaxes(1, 2), rtol=1e-11)


def test_the_shift_turns_the_cube_westwards():
    centres = {
        shift_fac: cubed_sphere(Decomposition(5), shift_fac).lon[1, 5, 5] for shift_fac in (0, 9)
    }
    assert np.degrees(list(centres.values())) == pytest.approx([90.0, 70.0])
    with pytest.raises(ValueError, match="shift_fac"):
        cubed_sphere(Decomposition(5), -1.0)


def test_rotation_to_lat_lon_inverts_the_projection_even_at_a_pole():
    metrics = cubed_sphere(Decomposition(5))
    assert metrics.lat[2, 5, 5] == np.pi / 2.0
    wind = 3.0 * np.stack(metrics.east) - 2.0 * np.stack(metrics.north)
    u, v = (2.0 * sphere.dot(wind, np.stack(direction)) for direction in metrics.cell_direction)
    for (from_u, from_v), expected in ((metrics.to_east, 3.0), (metrics.to_north, -2.0)):
        np.testing.assert_allclose((from_u * u + from_v * v)[CELLS], expected, rtol=1e-14)


def test_grid_shares_its_fields_and_refuses_misfits(c12):
    space = Space(Decomposition(12), 32, backend="numpy", precision=32)
    grid = Grid(space, c12, built_in_levels(32))
    assert grid.face_length.x is grid.face_length.x
    np.testing.assert_array_equal(grid.face_length.x.data, c12.face_length.x.astype(np.float32))
    stretched = dataclasses.replace(c12, stretch_factor=3.0)
    assert Grid(space, stretched, built_in_levels(32)).stretch_factor == 3.0
    with pytest.raises(AttributeError, match="dxa"):
        _ = grid.dxa
    with pytest.raises(ValueError, match="33 layers"):
        Grid(space, c12, built_in_levels(33))
    with pytest.raises(ValueError, match="shape"):
        Grid(space, cubed_sphere(Decomposition(6)), built_in_levels(32))
