"""Whether a `diag_table` can be written, and what of it is left out or changed."""

import re
from collections.abc import Iterator
from pathlib import Path

from outpace.driver.config.diag_table import DiagTable
from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.io.history.fields import (
    HistoryField,
    HistoryFile,
    absences,
    fields_of,
    wanted_files,
)
from outpace.driver.io.output.requests import check_folder
from outpace.driver.model.variables import catalog

_AXES = re.compile(
    r"grid_[xy]t?(_sub\d+)?|(pfull|phalf|plev|plev_ave|plev_ave_edges)(_sub\d+)?|nv"
    r"|average_(T1|T2|DT)|time_of_day_(edges_)?\d+"
)
_TIMING = ("new_file_freq", "start_time", "file_duration", "filename_time")


def check_table(config: Config, draft: Draft) -> None:
    """Record what cannot be written, and give notice of what is left out or changed."""
    if config.diag_table is None:
        return
    _check_folder(config, config.diag_table, draft)
    known, place = catalog(config), draft.place(("diag_table",))
    taken = {config.stream_path(name).resolve(): f"output.{name}" for name in config.output}
    for table in wanted_files(config):
        fields = list(fields_of(table, known))
        file = HistoryFile(table, dict(fields))
        if not fields:
            continue
        problems = list(_problems(file, fields))
        owners = [taken[path.resolve()] for path in file.paths(config) if path.resolve() in taken]
        problems += [f"has the path of {owner} too" for owner in owners[:1]]
        taken |= {path.resolve(): "another of its files" for path in file.paths(config)}
        draft.problems += [f"{place}: {table.file_name}: {problem}" for problem in problems]
        for notice in _notices(config, file):
            draft.notice(f"diag_table: {table.file_name}: {notice}")
    for notice in absences(config, known):
        draft.notice(f"diag_table: {notice}")


def _check_folder(config: Config, table: DiagTable, draft: Draft) -> None:
    key, restarts = ("diag_table", "folder"), config.restart_config.path.resolve()
    if not table.diag_files:
        draft.notice("diag_table: it lists no file")
    elif table.folder.resolve().is_relative_to(restarts) and not Path.cwd().is_relative_to(
        restarts
    ):
        draft.refuse(key, f"{config.restart_config.path} is replaced as a whole, so cannot hold it")
    else:
        check_folder(table.folder, draft, key)


def _problems(file: HistoryFile, fields: list[tuple[str, HistoryField]]) -> Iterator[str]:
    time = file.table.unlimdim
    if _AXES.fullmatch(time):
        yield f"{time} is the name of another axis"
    for name, field in fields:
        if _AXES.fullmatch(name) or name in (time, f"{time}_bnds"):
            yield f"{name} is the name of an axis; choose another output name"
        elif field != file.fields[name]:
            yield f"two different fields have the output name {name}"
        if (area := field.section.area) and not -90.0 <= area[2] <= area[3] <= 90.0:
            yield f"{name}: a region is west, east, south, north, top, bottom"
        if (depth := field.section.depth) and depth[0] > depth[1]:
            yield f"{name}: the top of its region, in hPa, is under the bottom"


def _notices(config: Config, file: HistoryFile) -> Iterator[str]:
    table, interval = file.table, file.interval
    if timing := [key for key in _TIMING if getattr(table, key)]:
        yield f"{', '.join(timing)}: not implemented, so all its times go into {file.name}"
    if any((line.kind or table.kind)[0] == "i" for line in table.varlist):
        yield "packing into integers is not implemented, so those fields are stored as reals"
    if isinstance(interval, float) and not file.is_static and not config.is_whole_steps(interval):
        yield (
            f"{table.freq} are not a multiple of dt_atmos, {config.dt_atmos:g} s, so it is "
            "written after each step in which an interval ends"
        )
    if config.is_plane and any(field.section.area for field in file.fields.values()):
        yield "a plane has no longitudes and latitudes, so a region is all of it"
