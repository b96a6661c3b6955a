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


def assert_as_unbroken(pace_format):
    with lay_out("whole", pace_format):
        outpace("run", "c.yaml", "restart_config.save_restart=true")
    killed, whole = Path("killed"), Path("whole")
    for pattern in ("[!.]*", "output/[!.]*"):
        assert sorted(p.name for p in killed.glob(pattern)) == sorted(
            p.name for p in whole.glob(pattern)
        )
    # A kill after the last restart has no later job to remove its locks.
    assert [p for p in killed.glob("**/.[!z]*") if p.suffix != ".lock"] == []
    for restart in whole.glob("RESTART*"):
        assert_same_bits(killed / restart.name, restart)
    for path in whole.glob("output/*"):
        ours = xr.load_dataset(killed / "output" / path.name)
        assert ours.sizes["time"] >= 2
        xr.testing.assert_equal(ours, xr.load_dataset(path))
    xr.testing.assert_equal(pace_output(killed / "pace"), pace_output(whole / "pace"))


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("seed", "mean_events", "pace_format"),
    [
        (0, 250, "netcdf"),
        *(long(seed, 150, "netcdf") for seed in (1, 2, 3)),
        *(long(seed, 300, "zarr") for seed in (4, 5, 6)),
    ],
)
def test_random_kills_of_one_process(seed, mean_events, pace_format):
    with lay_out("killed", pace_format):
        status, printed = mpiexec(*KILLING, "chain", seed, mean_events, launcher=())
    assert status == 0, printed
    deaths = int(printed.split()[-1])
    print(f"{deaths} kills")
    assert deaths >= 3 and "resuming from" in printed
    assert_as_unbroken(pace_format)


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("seeds", "ranks", "pace_format"),
    [((1, 2), 2, "zarr"), long(range(10, 22), 3, "netcdf"), long(range(30, 38), 2, "zarr")],
)
def test_random_kills_of_a_rank(seeds, ranks, pace_format):
    with lay_out("killed", pace_format):
        deaths = 0
        for seed in seeds:
            status, printed = mpiexec("-n", ranks, *KILLING, "job", seed, 300)
            assert "error:" not in printed and "Traceback" not in printed, printed
            deaths += status != 0
        print(f"{deaths} kills")
        assert deaths >= 2
        assert "resuming from" in outpace("run", "c.yaml", "--resume") or len(seeds) > 2
    assert_as_unbroken(pace_format)
