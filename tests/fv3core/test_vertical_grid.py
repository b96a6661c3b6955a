"""Vertical grids: built in, from files and from arrays."""

import netCDF4
import numpy as np
import pytest

from outpace.fv3core.grid import VerticalGrid, built_in_levels, read_levels


def test_built_in_grids_match_the_fortran(reference_root):
    with netCDF4.Dataset(reference_root / "vertical_grids.nc") as file:
        names = [name[2:] for name in file.variables if name.startswith("ak")]
        assert len(names) == 24
        for name in names:
            ak, bk = file["ak" + name], file["bk" + name]
            levels = built_in_levels(int(ak.npz), ak.npz_type)
            assert (levels.ks, levels.ptop) == (ak.ks, ak.ptop), name
            for ours, theirs in ((levels.ak, ak[:]), (levels.bk, bk[:])):
                np.testing.assert_allclose(ours, theirs, 0.0, 1e-13 * theirs.max(), err_msg=name)


@pytest.mark.parametrize(
    ("npz", "npz_type", "top"),
    [
        (10, "", 500e2),
        (17, "", 1.0),
        (31, "lowtop", 300.0),
        (36, "midtop", 10.0),
        (40, "superC", 56e2),
        (45, "gfs", 1.0),
        (63, "gfs", 64.247),
        (90, "", 40e2),
        (110, "", 1.0),
        (151, "", 75e2),
    ],
)
def test_other_choices_have_their_top_and_stay_ordered_over_high_ground(npz, npz_type, top):
    levels = built_in_levels(npz, npz_type)
    assert (levels.nz, levels.ptop) == (npz, pytest.approx(top))
    assert levels.pressure_thickness(800e2).min() > 0.0


@pytest.mark.parametrize("npz", [1, 2, 7, 32, 52, 200])
def test_resampled_levels_take_any_count(npz):
    levels, parent = built_in_levels(npz, "resampled"), built_in_levels(32)
    assert (levels.nz, levels.ptop) == (npz, parent.ptop)
    assert levels.pressure_thickness(500e2).min() > 0.0
    if npz == 32:
        np.testing.assert_allclose(levels.ak, parent.ak, atol=1e-9)


@pytest.mark.parametrize(
    ("npz", "npz_type", "message"),
    [
        (12, "", "at least 17 layers.*79 gcrm.*resampled"),
        (52, "", "table for it is not included"),
        (79, "gcmr", "'gcmr' is not built in.*'gcrm'"),
        (0, "resampled", "npz = 0"),
    ],
)
def test_impossible_choices_are_explained(npz, npz_type, message):
    with pytest.raises(ValueError, match=message):
        built_in_levels(npz, npz_type)


def test_reference_pressures():
    levels = VerticalGrid([100.0, 1000.0, 500.0, 0.0], [0.0, 0.0, 0.5, 1.0])
    assert levels.ks == 1
    np.testing.assert_array_equal(levels.pressure_thickness(), [900.0, 49500.0, 49500.0])
    assert levels.layer_pressure()[0] == pytest.approx(900.0 / np.log(10.0))


@pytest.mark.parametrize(
    ("ak", "bk", "message"),
    [
        ([100.0, 0.0], [0.0, 0.5, 1.0], "2 values but bk has 3"),
        ([0.0, 100.0], [1.0, 0.0], "start at the model top"),
        ([0.0, 0.0], [0.0, 1.0], "above zero"),
        ([100.0, 0.0], [0.0, 0.9], "must be the ground"),
        ([100.0, 50.0, 0.0], [0.0, 0.0, 1.0], "layer 1 a thickness of -50"),
        ([100.0, np.nan, 0.0], [0.0, 0.5, 1.0], "ak is not finite at interface 2"),
        ([100.0, 0.0], ["top", 1.0], "bk must be a list of numbers"),
        (100.0, 0.0, "at least two interfaces"),
    ],
)
def test_bad_coefficients_are_refused(ak, bk, message):
    with pytest.raises(ValueError, match=message):
        VerticalGrid(ak, bk)


def test_levels_from_an_eta_file(tmp_path):
    path = tmp_path / "levels.txt"
    path.write_text("  ak  bk\n0.0 1.0\n 5.D3, 0.5\n300. 0.\n\n")
    levels = read_levels(path, npz=2)
    assert (list(levels.ak), list(levels.bk)) == ([300.0, 5000.0, 0.0], [0.0, 0.5, 1.0])
    with pytest.raises(ValueError, match="holds 2 layers, but npz = 3"):
        read_levels(path, npz=3)


def test_levels_from_a_restart(reference_root):
    levels = read_levels(reference_root / "c12_dry" / "restart" / "fv_core.res.nc")
    np.testing.assert_array_equal(levels.ak, built_in_levels(32).ak)
    np.testing.assert_array_equal(levels.bk, built_in_levels(32).bk)


def test_bad_files_are_named(tmp_path):
    (tmp_path / "short.txt").write_text("ak bk\n0.0 1.0\n300.0\n")
    (tmp_path / "empty.txt").touch()
    netCDF4.Dataset(tmp_path / "bare.nc", "w").close()
    for name, reason in {
        "short.txt": "line 3",
        "empty.txt": "at least two interfaces",
        "bare.nc": "no variable 'ak'",
        "absent.txt": "No such file",
    }.items():
        with pytest.raises(ValueError, match=f"{name}: .*{reason}"):
            read_levels(tmp_path / name)
