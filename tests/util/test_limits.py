"""The limits of control groups, as Slurm, systemd and containers lay them out."""

import math
from fractions import Fraction

import pytest

from outpace.util.parallel import job, limits

VERSION_1 = "4:memory:/slurm/job\n2:cpu,cpuacct:/slurm/job\n1:pids:/other\n0::/\n"
LAYOUTS = {
    "none": (
        "0::/user\n",
        {"user/cpu.max": "max 100000", "user/memory.max": "max"},
        (None, math.inf),
    ),
    "above": (
        "0::/job/step/task\n",
        {
            **{"job/cpu.max": "50000 100000", "job/step/cpu.max": "400000 100000"},
            **{"job/step/memory.max": "2000", "job/step/task/memory.max": "max"},
            "neighbour/memory.max": "5",
        },
        (Fraction(1, 2), 2000),
    ),
    "version 1": (
        VERSION_1,
        {
            **{"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"},
            **{"cpu/slurm/job/cpu.cfs_quota_us": "150", "cpu/slurm/job/cpu.cfs_period_us": "100"},
            "memory/memory.limit_in_bytes": "9223372036854771712",
            "memory/slurm/job/memory.limit_in_bytes": "3000",
        },
        (Fraction(3, 2), 3000),
    ),
    "container": (VERSION_1, {"memory/memory.limit_in_bytes": "4000"}, (None, 4000)),
}


@pytest.mark.parametrize(("membership", "files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_tightest_limit_counts(tmp_path, monkeypatch, membership, files, expected):
    for name, text in {"own": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "own")
    assert (limits.cpu_quota(), limits.memory_limit()) == expected
    assert job.cores_per_rank() == (1 if expected[0] else len(limits.usable_cores()))
