"""Writing a restart in FV3's format."""

import dataclasses
import json
import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from outpace.driver.config.calendars import CALENDARS
from outpace.driver.config.schema import LENGTH_KEYS
from outpace.driver.config.yaml_files import as_timestamp, to_yaml
from outpace.driver.errors import RunError, on_every_rank, writing
from outpace.driver.io.restart import folders, layout
from outpace.driver.model.coordinates import attributes
from outpace.driver.model.tiles import pieces, tile_shape, written_tiles
from outpace.driver.model.variables import catalog
from outpace.driver.model.view import ModelView
from outpace.util.arrays.variable import Variable
from outpace.util.files import netcdf
from outpace.util.files.layout import StoredArray, holding
from outpace.util.mesh.decomposition import Decomposition

_PART_OF_A_RESTART = re.compile(
    r"(fv_core|fv_tracer|fv_srf_wnd|precipitation|statistics|components|atmos_model|coupler)"
    r"\.res(\..*nc(\.\d+)?)?"
    r"|restart_(dycore|physics)_state_\d+\.nc|manifest\.json|restart\.yaml"
)

logger = logging.getLogger(__name__)


def holds_restart(folder: Path) -> bool:
    """Whether `folder` has any file of a restart."""
    return folder.is_dir() and any(_is_restart_file(entry.name) for entry in folder.iterdir())


def _is_restart_file(name: str) -> bool:
    return _PART_OF_A_RESTART.fullmatch(name) is not None


def write_restart(
    model: ModelView, folder: Path, *, keep_previous: bool, statistics: dict[str, np.ndarray]
) -> None:
    """Write the model's state. Every process must call this.

    The folder changes all at once, when every file is on disk. With `keep_previous`, a restart
    that it held moves to `<folder>.previous`. `statistics` are the output's running totals.
    """
    decomposition = model.space.decomposition
    comm, is_root = decomposition.comm, decomposition.rank == 0
    staging = folders.staging_folder(folder)
    try:
        with on_every_rank(comm), writing(folder):
            if is_root:
                shutil.rmtree(staging, ignore_errors=True)
                staging.mkdir(parents=True)
        with writing(folder):
            known = {v.restart_name or v.name: v for v in catalog(model.config).values()}
            unfinished = {layout.STATISTICS: statistics} if statistics else {}
            for stem, fields in (_tile_files(model) | unfinished).items():
                _write_tiles(staging, stem, fields, known, decomposition)
        if comm is not None:
            comm.barrier()
        with on_every_rank(comm), writing(folder):
            if is_root:
                _write_small_files(model, staging, folder)
                keep_previous = keep_previous and holds_restart(folder)
                folders.publish(folder, keep_previous=keep_previous, is_superseded=_is_restart_file)
    except RunError:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    kept = f"; the one that was there is now {folder}.previous" if keep_previous else ""
    logger.info("wrote the restart %s for %s%s", folder, model.time, kept)


def _tile_files(model: ModelView) -> dict[str, dict[str, np.ndarray]]:
    """The variables of each kind of tile file, with the axes (patch, x, y[, z])."""
    config, fields = model.config, model.fields
    files: dict[str, dict[str, np.ndarray]] = {}
    carried = layout.INITIAL_WIND | layout.prognostic(hydrostatic=config.dycore_config.hydrostatic)
    for name, stored in (carried | layout.ACCUMULATIONS | layout.of_components(config)).items():
        if name in fields:
            files.setdefault(stored.stem, {})[stored.variable] = fields[name].view[:]
    ua, va = fields["ua"].view[:], fields["va"].view[:]
    if config.restart_config.agrid_vel_rst:
        files[layout.CORE] |= {"ua": ua, "va": va}
    files[layout.TRACERS] = {name: fields[name].view[:] for name in config.tracer_names}
    files[layout.SURFACE_WIND] = {"u_srf": ua[..., -1], "v_srf": va[..., -1]}
    return files


def _write_tiles(
    folder: Path,
    stem: str,
    fields: Mapping[str, np.ndarray],
    known: Mapping[str, Variable],
    decomposition: Decomposition,
) -> None:
    shapes = {name: tile_shape(decomposition, values) for name, values in fields.items()}
    paths = {tile: folder / layout.tile_file(stem, tile) for tile in written_tiles(decomposition)}
    with ExitStack() as stack:
        files = {
            tile: stack.enter_context(_create(path, shapes, known)) for tile, path in paths.items()
        }
        for name, values in fields.items():
            for tile, x, y, piece in pieces(decomposition, values):
                files[tile][name][0, ..., y, x] = piece.T
    for path in paths.values():
        folders.flush(path)


@contextmanager
def _create(
    path: Path, shapes: Mapping[str, tuple[int, ...]], known: Mapping[str, Variable]
) -> Iterator[netCDF4.Dataset]:
    with netcdf.creating(path, _arrays(shapes, known), classic=True) as file:
        file["Time"][0] = 1.0
        yield file


def _arrays(
    shapes: Mapping[str, tuple[int, ...]], known: Mapping[str, Variable]
) -> dict[str, StoredArray]:
    """Lay a file out as FMS does, for variables with these sizes along (x[, y[, z]])."""
    sizes = [sorted({s[axis] for s in shapes.values() if len(s) > axis}) for axis in range(3)]
    sizes[1].reverse()  # FMS numbers the y faces before the cells, but the x faces after them
    axes = [
        {size: f"{letter}axis_{number}" for number, size in enumerate(along, 1)}
        for letter, along in zip("xyz", sizes, strict=True)
    ]
    arrays = {
        name: holding((name,), np.arange(1.0, size + 1), _axis(name, "none"))
        for along in axes
        for size, name in along.items()
    }
    arrays["Time"] = StoredArray(("Time",), (0,), "f8", _axis("Time", "time level"))
    for name, shape in shapes.items():
        dims = ("Time", *reversed([axes[axis][size] for axis, size in enumerate(shape)]))
        described = attributes(known.get(name) or Variable(name, "none"))
        arrays[name] = StoredArray(dims, (0, *reversed(shape)), "f8", described)
    return arrays


def _axis(name: str, units: str) -> dict[str, str]:
    return {"long_name": name, "units": units, "cartesian_axis": name[0].upper()}


def _write_small_files(model: ModelView, staging: Path, folder: Path) -> None:
    levels = model.grid.vertical
    shapes = dict.fromkeys(("ak", "bk"), levels.ak.shape)
    with _create(staging / layout.LEVELS, shapes, {}) as file:
        file["ak"][0], file["bk"][0] = levels.ak, levels.bk
    folders.flush(staging / layout.LEVELS)

    def write(name: str, text: str) -> None:
        (staging / name).write_text(text, encoding="utf-8")
        folders.flush(staging / name)

    time = model.time
    start = time.after(-model.step_number * model.config.dt_atmos)
    now = _time_line(time.to_fortran(), "Current model time:")
    write(layout.SOLO_TIME, now)
    write(
        layout.COUPLER_TIME,
        f"{CALENDARS.index(time.calendar):6}        (Calendar: no_calendar=0, "
        "thirty_day_months=1, julian=2, gregorian=3, noleap=4)\n"
        f"{_time_line(start.to_fortran(), 'Model start time:  ')}{now}",
    )
    manifest = {
        "format_version": layout.FORMAT_VERSION,
        "outpace_version": version("outpace"),
        "time": str(time),
        "calendar": time.calendar,
        "steps": model.step_number,
        "grid": model.config.grid_label,
        "rotating": model.is_rotating,
        "planet": dataclasses.asdict(model.grid.planet),
        "files": sorted(entry.name for entry in staging.iterdir()),
        "configuration": model.config.with_acoustic_steps().model_dump(
            mode="json",
            exclude={"backend", "orchestrate", "run_mode", "precision", "layout", "threads"},
        ),
    }
    write(layout.MANIFEST, json.dumps(manifest, indent=1) + "\n")
    write(layout.CONFIGURATION, to_yaml(_continuation(model, folder)))


def _time_line(numbers: list[int], label: str) -> str:
    fields = "".join(f" {number:5}" for number in numbers)
    return f"{fields}        {label} year, month, day, hour, minute, second\n"


def _continuation(model: ModelView, folder: Path) -> dict[str, Any]:
    """The configuration that finishes this run, or after its end runs as long again."""
    config = model.config
    values = config.model_dump(mode="json", exclude={"layout", "threads", "run_mode"})
    values["initialization"] = {
        "type": "restart",
        "config": {
            "path": str(folder),
            "start_time": as_timestamp(str(model.time)),
            "calendar": model.time.calendar,
        },
    }
    values["grid_config"]["config"].update(
        eta_file=None, restart_path=None, rotating=model.is_rotating
    )
    values.update(first_step=model.step_number, output_initial_state=False)
    values["restart_config"]["intermediate_restart"] = [
        step for step in config.restart_config.intermediate_restart if step >= model.step_number
    ]
    remaining = config.first_step + config.steps(model.start_time) - model.step_number
    if remaining > 0:
        values.update(dict.fromkeys(LENGTH_KEYS, 0), seconds=remaining * config.dt_atmos)
    return values
