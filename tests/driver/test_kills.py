"""However often a campaign is killed, `--resume` leaves what an unbroken run does."""

import contextlib
import sys
from pathlib import Path

import pytest
import xarray as xr

from tests.driver.cases import SMALL, assert_same_bits, outpace
from tests.mpi.launch import mpiexec

KILLING = (sys.executable, "-m", "tests.driver.killing")

#: Restarts fall within the intervals of the statistics, and within Pace's chunks.
CAMPAIGN = f"""{SMALL.replace("minutes: 30", "hours: 2")}
restart_config: {{interval: 30 min, dated: true, keep: 2}}
output:
  steps: {{variables: [ps, u]}}
  mean: {{path: output/mean.zarr, every: 1h, statistic: mean, variables: [ps]}}
  packed: {{every: 45 min, statistic: max, variables: [ps], compression: 1}}
diag_table:
  folder: output
  diag_files:
  - file_name: history
    freq: 45 minutes
    varlist: [{{module: dynamics, var_name: ps, reduction: average}}]
output_initial_state: true
diagnostics_config: {{path: pace, names: [ps], time_chunk_size: 3, output_format: FORMAT}}
"""


def lay_out(folder, pace_format):
    Path(folder).mkdir()
    Path(folder, "c.yaml").write_text(CAMPAIGN.replace("FORMAT", pace_format))
    return contextlib.chdir(folder)


def pace_output(folder):
    if (folder / ".zgroup").exists():
        return xr.open_zarr(folder, consolidated=False, chunks=None).load()
    return xr.combine_by_coords([xr.load_dataset(path) for path in folder.glob("state_*.nc")])


def assert_same_files(killed, whole):
    for pattern in ("[!.]*", "output/[!.]*"):
        assert sorted(p.name for p in killed.glob(pattern)) == sorted(
            p.name for p in whole.glob(pattern)
        )
    # A kill after the last restart has no later job to remove its locks.
    assert [p for p in killed.glob("**/.[!z]*") if p.suffix != ".lock"] == []
    for restart in whole.glob("RESTART*"):
        assert_same_bits(killed / restart.name, restart)
    for path in whole.glob("output/*"):
        ours = xr.load_dataset(killed / "output" / path.name, decode_times=False)
        assert len(ours.ps) >= 2
        xr.testing.assert_identical(
            ours.assign_attrs(configuration=""),  # which differs in save_restart
            xr.load_dataset(path, decode_times=False).assign_attrs(configuration=""),
        )
    xr.testing.assert_equal(pace_output(killed / "pace"), pace_output(whole / "pace"))


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("alone", "under_mpi", "ranks", "pace_format"),
    [
        ((5,), (7,), 2, "netcdf"),
        *(long(range(n, n + 12), (), 1, "netcdf") for n in (100, 120)),
        *(long(range(n, n + 12), (), 1, "zarr") for n in (200, 220)),
        long((), range(300, 305), 3, "netcdf"),
        long((), range(408, 414), 2, "zarr"),
    ],
)
def test_random_kills_change_nothing(alone, under_mpi, ranks, pace_format):
    """Each seed is a job. The last job, which nothing kills, runs on one process."""
    with lay_out("whole", pace_format):
        outpace("run", "c.yaml", "restart_config.save_restart=true")
    with lay_out("killed", pace_format):
        status, log = mpiexec(*KILLING, *alone, launcher=()) if alone else (0, "")
        assert status == 0, log
        kills = log.count("\nkilled\n")
        for seed in under_mpi:
            status, printed = mpiexec("-n", ranks, *KILLING, seed)
            assert "error:" not in printed and "Traceback" not in printed, printed
            kills, log = kills + (status != 0), log + printed
            if status == 0:
                break
        log += outpace("run", "c.yaml", "--resume")
    print(f"{kills} kills")
    assert kills >= 2 and "resuming from" in log
    assert_same_files(Path("killed"), Path("whole"))
