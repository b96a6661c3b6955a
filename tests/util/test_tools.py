"""Timers, nudging, namelists, stream capture and checkpointers."""

import os
import subprocess
import sys
from datetime import timedelta

import f90nml
import numpy as np
import pytest
import xarray as xr

import outpace.util as util
from outpace.util import Quantity


def test_timer(monkeypatch):
    ticks = iter([0.0, 1.0, 10.0, 12.0])
    monkeypatch.setattr(
        "outpace.util.parallel.timer.time", type("", (), {"perf_counter": ticks.__next__})
    )
    timer = util.Timer()
    with timer.clock("a"):
        with pytest.raises(ValueError, match="already started"):
            timer.start("a")
        with pytest.raises(RuntimeError, match="running"):
            timer.disable()
    timer.start("a")
    with pytest.warns(RuntimeWarning):
        assert timer.times == {"a": 1.0}
    timer.stop("a")
    timer.disable()
    with timer.clock("b"):
        assert (timer.times, timer.hits) == ({"a": 3.0}, {"a": 2})
    timer.reset()
    assert timer.times == timer.hits == {}


def test_nudging_moves_only_what_has_a_timescale():
    state = {name: Quantity([0.0, 1.0, 0.0], ["x"], "K", (1,), (1,)) for name in "ab"}
    reference = {name: Quantity([5.0], ["x"], "K") for name in "ab"}
    timescales = {"a": timedelta(seconds=8)}
    tendencies = util.apply_nudging(state, reference, timescales, timedelta(seconds=2))
    assert (tendencies["a"].data.tolist(), tendencies["a"].units) == ([0.5], "K s^-1")
    assert [state[name].data.tolist() for name in "ab"] == [[0, 2, 0], [0, 1, 0]]


def test_namelist_merges_groups():
    text = "&coupler_nml dt_atmos=225 /\n&fv_core_nml npx=13 do_qa=.true. /\n"
    namelist = util.Namelist.from_f90nml(f90nml.reads(text))
    assert (namelist.dt_atmos, namelist.npx, namelist.do_qa, namelist.c2l_ord) == (225, 13, True, 4)
    with pytest.raises(ValueError, match="do_qa"):
        util.Namelist.from_f90nml(f90nml.reads(text + "&gfdl_cloud_microphysics_nml do_qa=F /"))


def test_capture_stream_sees_writes_to_the_descriptor(tmp_path):
    with open(tmp_path / "log", "w") as stream:
        with util.capture_stream(stream) as captured:
            os.write(stream.fileno(), b"inside")
        stream.write("outside")
    assert (captured.getvalue(), (tmp_path / "log").read_text()) == (b"inside", "outside")


def test_calibration():
    checkpointer = util.ThresholdCalibrationCheckpointer(factor=2.0)
    for value in (1.0, 3.0):
        with pytest.raises(util.InsufficientTrialsError):
            _ = checkpointer.thresholds
        with checkpointer.trial():
            checkpointer("In", a=np.array([0.0, value]))
            checkpointer("In", a=np.zeros(2))
    assert checkpointer.thresholds.savepoints == {
        "In": [{"a": util.Threshold(relative=2.0, absolute=4.0)}, {"a": util.Threshold(0.0, 0.0)}]
    }


@pytest.mark.parametrize("threshold", [util.Threshold(0.1, 9.0), util.Threshold(9.0, 0.1)])
def test_validation_applies_both_thresholds_inside_the_halo(tmp_path, threshold):
    xr.Dataset({"a": (["savepoint", "rank", "x"], [[[7.0], [1.0]]])}).to_netcdf(tmp_path / "In.nc")
    thresholds = util.SavepointThresholds({"In": [{"a": threshold}]})
    checkpointer = util.ValidationCheckpointer(tmp_path, thresholds, rank=1)
    with checkpointer.trial():
        checkpointer("In", a=np.array([99.0, 1.05, 99.0, 99.0]))
    with checkpointer.trial(), pytest.raises(AssertionError, match="a at call 0 of In"):
        checkpointer("In", a=np.array([1.2]))


def test_snapshots_are_copies():
    checkpointer, values = util.SnapshotCheckpointer(rank=0), np.zeros(1)
    for name in ("In", "Out"):
        checkpointer(name, a=values)
        values += 1
    assert checkpointer.dataset.a.values.tolist() == [[0], [1]]
    assert checkpointer.dataset.a_savepoints.values.tolist() == ["In", "Out"]


def test_a_lone_process_loads_no_heavy_library():
    program = (
        "import sys, outpace.util.parallel.job as mpi; assert mpi.world() is None;"
        "print({'gt4py', 'mpi4py', 'netCDF4', 'xarray', 'zarr'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
