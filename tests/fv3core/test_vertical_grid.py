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


# From the Fortran's fv_core.res.nc: the top, and ak and bk at interface 2 npz // 3 (from 0).
@pytest.mark.parametrize(
    ("npz", "npz_type", "expected"),
    [
        (10, "", (50000.0, 20000.0, 0.6)),
        (14, "les", (1.0, 2940.367411106017, 0.0)),
        (17, "", (1.0, 19279.446047667232, 0.12434608334003926)),
        (20, "superC", (5600.0, 5447.817112806912, 0.7085846081810565)),
        (28, "gfs", (1.0, 13637.427074511583, 0.12995555432464279)),
        (31, "lowtop", (300.0, 12293.74461697916, 0.3772289841039091)),
        (51, "meso2", (100.0, 9948.713064634749, 0.47968512095093685)),
        (90, "", (4000.0, 6662.199069010433, 0.6292100972558393)),
        (110, "midtop", (10.0, 10527.917772331284, 0.4226153694080946)),
        (151, "", (7500.0, 52696.94616699383, 0.09049743553142929)),
    ],
)
def test_further_generated_grids_match_the_fortran(npz, npz_type, expected):
    levels, k = built_in_levels(npz, npz_type), 2 * npz // 3
    assert (levels.ptop, levels.ak[k], levels.bk[k]) == pytest.approx(expected, rel=1e-13)


def test_a_type_without_a_variant_gives_the_plain_grid():
    np.testing.assert_array_equal(built_in_levels(63, "gfs").ak, built_in_levels(63).ak)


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
        ([0.0, 0.0, 0.0], [0.0, 0.5, 1.0], "above zero"),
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
