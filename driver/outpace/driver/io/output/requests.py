"""What a configuration asks to have written, and whether it can be."""

import os
from pathlib import Path

from outpace.driver.config.intervals import Interval
from outpace.driver.config.schema import Config, Stream
from outpace.driver.config.unchecked import Draft, Key
from outpace.driver.errors import InputError
from outpace.driver.io.output.stream_files import COORDINATES
from outpace.driver.model.variables import catalog, default_names, unknown
from outpace.util.arrays.variable import INTERFACES, Variable
from outpace.util.planet import EARTH
from outpace.util.weather.archive import matching


def stream_variables(config: Config, stream: Stream) -> dict[str, Variable]:
    """What a stream holds: by default, all of the state and the precipitation that it can."""
    known = catalog(config)
    names = stream.variables or [
        name for name in default_names(config) if not _misfit(name, known[name], stream)
    ]
    return {name: known[name] for name in names}


def _misfit(name: str, variable: Variable, stream: Stream) -> str | None:
    if variable.is_staggered and (stream.pressure_levels or stream.lat_lon_spacing):
        instead = f"; use {name}a" if name in ("u", "v") else ""
        return f"{name} lives on cell faces and cannot be interpolated{instead}"
    if variable.is_staggered and not stream.tile_axis:
        return f"{name} lives on cell faces, so needs a stream with its tile_axis"
    if variable.on == INTERFACES and (stream.pressure_levels or stream.levels):
        return f"{name} lives on interfaces, so needs a stream with all levels; or use pressure"
    return None


def check_variables(config: Config, draft: Draft) -> None:
    """Record every name that is no variable of this run, or that its stream cannot hold."""
    known = catalog(config)
    for key, stream in config.output.items():
        for name in stream.variables:
            reason = _misfit(name, known[name], stream) if name in known else unknown(name, known)
            if name in known and name in (*COORDINATES, "cell"):
                reason = f"{name} is the name of a coordinate in the file"
            if reason:
                draft.problems.append(f"{draft.place(('output', key, 'variables'))}: {reason}")


def inputs(config: Config) -> list[Path]:
    """The files and folders that a run starts from, which it must never replace."""
    start, grid = config.initialization, config.grid_config.config
    named = [value for block in (grid, start.case or start.analysis) for _, value in block]
    named += [start.config.path] * start.is_restart
    named += [found for path in start.files for found in matching(path)]
    nudged = [entry.options.get("path", ()) for entry in config.suite if entry.type == "nudging"]
    named += [found for paths in nudged for path in paths for found in matching(Path(path))]
    return [value.resolve() for value in named if isinstance(value, Path)]


def check_outputs(config: Config, draft: Draft) -> None:
    """Record every interval, level and path that the run could not use."""
    diagnostics = config.diagnostics_config
    taken: dict[Path, str] = {}
    if diagnostics.path is not None:
        check_folder(diagnostics.path, draft, ("diagnostics_config", "path"))
        taken[diagnostics.path.resolve()] = "diagnostics_config"
    elif diagnostics.names or diagnostics.derived_names or diagnostics.z_select:
        draft.refuse(("diagnostics_config", "path"), "must be set, since there are names to write")
    for name, stream in config.output.items():
        key, path = ("output", name), config.stream_path(name)
        _check_stream(config, stream, draft, key)
        check_folder(path if path.suffix == ".zarr" else path.parent, draft, (*key, "path"))
        if path.suffix == ".nc" and os.path.isdir(path):
            draft.refuse((*key, "path"), f"{path} is a folder, not a file")
        if (other := taken.setdefault(path.resolve(), f"output.{name}")) != f"output.{name}":
            draft.refuse((*key, "path"), f"{path} is the path of {other} too")
    for path, owner in taken.items():
        is_whole = owner != "diagnostics_config"
        if held := next((i for i in inputs(config) if is_whole and i.is_relative_to(path)), None):
            draft.refuse((*owner.split("."), "path"), f"would replace {held}, which the run reads")
    _check_interval(config, config.report_every, draft, ("report_every",))
    _check_restarts(config, draft, taken)


def _check_stream(config: Config, stream: Stream, draft: Draft, key: Key) -> None:
    _check_interval(config, stream.every, draft, (*key, "every"))
    if stream.levels and stream.pressure_levels:
        draft.refuse((*key, "levels"), "cannot go with pressure_levels; make two streams")
    if draft.is_sound("nz"):
        if beyond := [level for level in stream.levels if not -config.nz <= level < config.nz]:
            reason = f"has {beyond[0]}, but the {config.nz} layers count from 0"
            draft.refuse((*key, "levels"), reason)
    deepest = 1.1 * getattr(config, "planet", EARTH).reference_pressure / 100.0
    if (lowest := max(stream.pressure_levels, default=0.0)) > deepest:
        reason = f"{lowest:g} is more than {deepest:g}, far below the ground; the unit is hPa"
        draft.refuse((*key, "pressure_levels"), reason)
    spacing = stream.lat_lon_spacing
    if spacing is not None and config.is_plane:
        draft.refuse((*key, "lat_lon_spacing"), "needs the sphere; a plane is a regular grid")
    elif spacing is not None and not round(180.0 / spacing, 4).is_integer():
        draft.refuse((*key, "lat_lon_spacing"), f"{spacing:g} degrees do not divide 180")


def _check_interval(config: Config, seconds: Interval | None, draft: Draft, key: Key) -> None:
    if isinstance(seconds, float) and draft.is_sound("dt_atmos"):
        if seconds < config.dt_atmos or not config.is_whole_steps(seconds):
            draft.refuse(key, f"{seconds:g} s is not a multiple of dt_atmos, {config.dt_atmos:g} s")


def _check_restarts(config: Config, draft: Draft, outputs: dict[Path, str]) -> None:
    restarts, key = config.restart_config, ("restart_config", "path")
    _check_interval(config, restarts.interval, draft, ("restart_config", "interval"))
    for name in ("dated", "keep"):
        if getattr(restarts, name) and not restarts.interval and draft.is_sound("restart_config"):
            draft.refuse(("restart_config", name), "needs restart_config.interval")
    folder, is_wanted = restarts.path.resolve(), restarts.save_restart or config.wall_time
    if Path.cwd().is_relative_to(folder) or os.path.ismount(folder):
        if is_wanted or restarts.path != Path("RESTART"):
            draft.refuse(key, f"{restarts.path} cannot be replaced as a whole; name a folder in it")
    elif any(output.is_relative_to(folder) for output in outputs):
        draft.refuse(key, f"{restarts.path} is replaced as a whole, so cannot hold the output")
    elif is_wanted or restarts.intermediate_restart or restarts.interval:
        check_folder(restarts.path, draft, key)
        check_folder(folder.parent, draft, key)


def check_restart_folder(config: Config) -> None:
    """Raise unless the last restart could be written, though the configuration may not ask it."""
    draft, restarts = Draft("configuration"), config.restart_config
    saving = {"restart_config": restarts.model_copy(update={"save_restart": True})}
    check_outputs(config.model_copy(update=saving), draft)
    if draft.problems:
        raise InputError(*draft.problems)


def check_folder(path: Path, draft: Draft, key: Key) -> None:
    """Refuse a folder that could not be made or written."""
    try:
        existing = next(p for p in (path, *path.absolute().parents) if p.exists())
    except OSError as error:
        draft.refuse(key, f"{path}: {error.strerror}")
        return
    if not existing.is_dir():
        draft.refuse(key, f"{existing} is a file, not a folder")
    elif not os.access(existing, os.W_OK | os.X_OK):
        draft.refuse(key, f"no permission to write in {existing}")
