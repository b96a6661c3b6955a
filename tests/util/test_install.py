"""Installs into fresh environments. The git installs take the last commit, not the work tree."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.driver.cases import SMALL

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]

USE_UTIL = """
import datetime, importlib.util, numpy, outpace.util as util
for name in ("gt4py", "dace", "mpi4py", "outpace.dsl"):
    assert importlib.util.find_spec(name) is None, name
cube = util.CubedSphereCommunicator.from_layout(util.NullComm(0, 6, 2.0), (1, 1))
quantity = util.Quantity(numpy.ones((3, 3)), ["x", "y"], "m", (1, 1), (1, 1))
cube.halo_update(quantity, 1)
state = {"time": datetime.datetime(2000, 1, 1), "height": quantity}
util.ZarrMonitor("out.zarr", cube.partitioner).store(state)
util.write_state(state, "state.nc")
print(quantity.data.sum(), util.read_state("state.nc")["height"].units)
"""


def run(*command, cwd):
    finished = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def install(subdirectory, way, folder):
    """Returns the new environment's folder of programs."""
    run(sys.executable, "-m", "venv", "environment", cwd=folder)
    programs = folder / "environment" / "bin"
    if way == "wheel":
        run(programs / "pip", "wheel", "--no-deps", ROOT / subdirectory, cwd=folder)
        (source,) = folder.glob("*.whl")
    else:
        source = f"git+{ROOT.as_uri()}" + (f"#subdirectory={subdirectory}" if subdirectory else "")
    run(programs / "pip", "install", "--no-compile", source, cwd=folder)
    return programs


@pytest.mark.parametrize("way", [pytest.param("wheel", marks=pytest.mark.long), "git"])
def test_util_installs_alone(way, tmp_path):
    programs = install("util", way, tmp_path)
    assert run(programs / "python", "-I", "-c", USE_UTIL, cwd=tmp_path) == "13.0 m\n"


@pytest.mark.parametrize("way", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_the_model_runs_outside_the_checkout(way, tmp_path):
    programs = install("", way, tmp_path)
    assert "baroclinic_wave.yaml" in run(programs / "outpace", "examples", cwd=tmp_path)
    (tmp_path / "small.yaml").write_text(SMALL)
    run(programs / "outpace", "run", "small.yaml", "restart_config.save_restart=true", cwd=tmp_path)
    assert (tmp_path / "RESTART" / "fv_core.res.tile6.nc").exists()
