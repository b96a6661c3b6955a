"""One step of the Fortran's solo model, from a reference case with some options changed."""

import shutil
from pathlib import Path

import f90nml
import numpy as np
import yaml

from outpace.driver import Model, load_config, simulate
from outpace.driver.config.fortran_options import GROUPS
from tests.driver.cases import copy_case, read_restart
from tests.fingerprints.stored import weighted_mean
from tests.reference import BUNDLED

PLANE = "periodic_bubble"


def roughen(model):
    """Grid-scale noise on the supercell's start, which leaves no limiter at a tie."""
    shape = model.fields["pt"].view[:].shape
    for number, (name, size) in enumerate({"u": 4.0, "v": 4.0, "pt": 0.2, "sphum": 1e-6}.items()):
        noise = (np.arange(np.prod(shape)) + 17 * number) ** 2 % 10007 / 10007.0
        view = model.fields[name].view[:]
        repeated = [(0, have - want) for have, want in zip(view.shape, shape, strict=True)]
        view += size * np.pad(noise.reshape(shape), repeated, "wrap")


def start(root, case, options, *overrides):
    """The model before its step, with the case laid out in the working directory."""
    if not Path("input.nml").exists():
        copy_case(root / case, None if case == PLANE else root / case / "restart")
    warm = f"warm_start={case != PLANE}"
    model = Model(load_config("input.nml", [warm, "threads=1", *options.split(), *overrides]))
    if case == PLANE:
        roughen(model)
    return model


def _changes(options):
    """The core's tests give a mapping, and have no subgrid mixing; the driver's give overrides."""
    if isinstance(options, dict):
        return options | {"fv_sg_adj": 0}
    pairs = (option.split("=") for option in options.split())
    return {key: yaml.safe_load(value) for key, value in pairs}


def compute(run, launch):
    """The fingerprints of `run`. `launch(ranks)` runs the model in the empty working directory."""
    case = run["case"]
    if case == PLANE:
        simulate(start(BUNDLED, case, run["options"], "seconds=0"))
        shutil.move("RESTART", "INPUT")
    else:
        copy_case(BUNDLED / case, BUNDLED / case / "restart")
    namelist = f90nml.read("input.nml")
    step = {"seconds": namelist["main_nml"]["dt_atmos"], "warm_start": True}
    for key, value in (_changes(run["options"]) | step).items():
        group = next(name for name, group in GROUPS.items() if key in group.names)
        namelist.patch({group: {key: value}})
    namelist.write("input.nml", force=True)
    Path("diag_table").write_text("fingerprints\n0 0 0 0 0 0\n")
    Path("RESTART").mkdir()
    launch(namelist["fv_core_nml"]["ntiles"])
    fields = read_restart("RESTART")
    return {name: weighted_mean(fields[name]) for name in run["fingerprints"]}
