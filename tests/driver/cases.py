"""Setting up runs, making them through the command line, and reading what they leave."""

import shutil
import sys
from pathlib import Path

import netCDF4
import numpy as np
from typer.testing import CliRunner

from outpace.driver.cli.commands import app

COMMAND = [sys.executable, "-m", "outpace.driver.run"]
MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))

#: A moist run that takes a few milliseconds a step.
SMALL = """\
nx_tile: 8
nz: 12
dt_atmos: 900
minutes: 30
threads: 1
grid_config: {config: {npz_type: resampled}}
"""

#: Two steps of a supercell, on oblong cells of an oblong plane.
PLANE = """\
nx_tile: 12
ny_tile: 8
nz: 12
seconds: 16
threads: 1
grid_config: {config: {grid_type: 4, dx_const: 2000, dy_const: 3000, npz_type: resampled}}
initialization: {type: supercell, config: {umean: 20, bubble_do: true, dt_rad: 6000}}
"""

FV3_NAMES = {"T": "pt", "W": "w", "DZ": "delz"}


def copy_case(case, restart=None):
    """Lay a reference case out in the working directory, with `restart` as its INPUT."""
    for name in ("input.nml", "field_table"):
        shutil.copyfile(case / name, name)
    if restart is not None:
        Path("INPUT").mkdir()
        for path in restart.iterdir():
            shutil.copyfile(path, Path("INPUT", path.name))


def outpace(*arguments, status=0):
    """Run the command in this process, and return what it printed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def read_restart(folder):
    """Every field, under FV3's name for it, with the axes (tile, x, y[, z])."""
    fields = {}
    for path in sorted(Path(folder).glob("*.res.tile?.nc")):
        with netCDF4.Dataset(path) as file:
            file.set_auto_mask(False)
            for name, variable in file.variables.items():
                if variable.ndim > 2:
                    fields.setdefault(FV3_NAMES.get(name, name), []).append(variable[0].T)
    assert fields, f"no restart in {folder}"
    return {name: np.stack(tiles) for name, tiles in fields.items()}


def assert_same_bits(folder, other):
    ours, theirs = read_restart(folder), read_restart(other)
    assert ours.keys() == theirs.keys()
    for name, values in ours.items():
        np.testing.assert_array_equal(values, theirs[name], err_msg=name)
    assert Path(folder, "coupler.res").read_text() == Path(other, "coupler.res").read_text()


def snapshot(folder):
    """The bytes of every file under a folder."""
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}
