"""The writers that all output and restarts share."""

import re
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pytest

from outpace.util.files import netcdf
from outpace.util.files.layout import StoredArray, holding

COUNTERS = Path("/proc/self/io")
AREA = np.arange(200_000.0)


def arrays(fields=1):
    series = StoredArray(("time", "x"), (0, 3), "f4", {"units": "K"}, np.nan, (1, 3))
    return {
        "area": holding(("cell",), AREA, {"units": "m2"}),
        "time": StoredArray(("time",), (0,), "f8", {}, chunks=(8,)),
        **{f"field_{n}": series for n in range(fields)},
    }


def bytes_written():
    return int(re.search(r"wchar: (\d+)", COUNTERS.read_text())[1])


@pytest.mark.skipif(not COUNTERS.exists(), reason="only Linux counts the bytes written")
def test_a_classic_file_is_written_once(tmp_path):
    before = bytes_written()
    netcdf.create(tmp_path / "a.nc", arrays(fields=20), {"title": "a"}, classic=True)
    assert bytes_written() - before < 1.2 * (tmp_path / "a.nc").stat().st_size
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert (file.data_model, file.title) == ("NETCDF3_64BIT_OFFSET", "a")
        np.testing.assert_array_equal(file["area"][:], AREA)


@pytest.mark.parametrize("form", [{"classic": True}, {}, {"compression": 3}])
def test_a_file_grows_and_is_cut_back(tmp_path, form):
    path = tmp_path / "a.nc"
    netcdf.create(path, arrays(), {"title": "a"}, **form)
    with netcdf.appending(path) as file:
        file["time"][:3] = [10, 20, 30]
        file["field_0"][0] = [1, 2, 3]
        before = file.data_model, file["field_0"].filters(), file["field_0"].ncattrs()
    netcdf.truncate(path, 2)
    with netCDF4.Dataset(path) as file:
        field = file["field_0"]
        assert (file.data_model, field.filters(), field.ncattrs()) == before
        assert (file.title, file["time"][:].tolist()) == ("a", [10, 20])
        assert field[:].tolist() == [[1, 2, 3], [None] * 3]
        assert file.dimensions["time"].isunlimited()
        np.testing.assert_array_equal(file["area"][:], AREA)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.nc").write_text("old")
    with pytest.raises(KeyboardInterrupt), netcdf.creating(path, arrays()):
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_zarr_is_imported_only_when_it_is_used():
    program = "import sys, outpace.util.files.zarr_group; sys.exit('zarr' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
