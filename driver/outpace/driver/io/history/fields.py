"""What the lines of a `diag_table` mean for a run."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from outpace.driver.config.diag_table import SECONDS, TableField, TableFile
from outpace.driver.config.intervals import Interval, Months
from outpace.driver.config.schema import Config
from outpace.driver.io.history.statics import STATICS
from outpace.driver.model import coordinates
from outpace.driver.model.variables import catalog, hint
from outpace.util.arrays.variable import Variable

#: FV3's module, in which some names have FV3's meaning, and those in which all have their own.
_FV3, _OWN = "dynamics", ("pyfv3", "outpace")
_FV3_MEANINGS = {"delz": "layer_depth", "zsurf_t": "surface_height"}

#: What FV3 writes where there is no value.
_MISSING, _STATIC_MISSING = -1.0e10, 1.0e20
_OWN_MISSING = {
    **{"cloud_top_pressure": 1.0e10, "cloud_top_temperature": 1.0e10},
    **{"cloud_top_height": -1.0e3, "echo_top": -1.0e3},
}

_CELL_METHODS = {
    **{"none": "point", "average": "mean", "diurnal": "mean", "pow": "mean_pow({})"},
    **{"min": "min", "max": "max", "sum": "sum", "rms": "root_mean_square"},
}
_DATE_IN_NAME = re.compile(r"%\d(yr|mo|dy|hr|mi|sc)")


class Reduction(NamedTuple):
    """What is made of the steps of an interval, and the N of `powN` or `diurnalN`."""

    kind: str
    number: int = 1

    @classmethod
    def named(cls, word: str) -> "Reduction":
        """From its word in a table."""
        kind = word.rstrip("0123456789")
        return cls(kind, int(word.removeprefix(kind) or 1))


INSTANT = Reduction("none")


class Section(NamedTuple):
    """West, east, south and north in degrees, and top and bottom in hPa. None is all."""

    area: tuple[float, ...] | None
    depth: tuple[float, ...] | None


class HistoryField(NamedTuple):
    """A variable of a file.

    Attributes:
        source: the name of a variable of the run or, without a `reduction`, of one of `STATICS`.
    """

    source: str
    on: tuple[str, ...]
    reduction: Reduction | None
    section: Section
    dtype: str
    missing: float
    attributes: dict[str, Any]


class HistoryFile(NamedTuple):
    """A file of the table, with those of its fields that the run has, by their output names."""

    table: TableFile
    fields: dict[str, HistoryField]

    @property
    def name(self) -> str:
        """That of its files, without the tile and the suffix."""
        return _DATE_IN_NAME.sub("", self.table.file_name)

    @property
    def is_final(self) -> bool:
        """Whether it is written only at the end of the run."""
        return self.table.freq.startswith("-")

    @property
    def is_static(self) -> bool:
        """Whether none of its fields has a time."""
        return all(field.reduction is None for field in self.fields.values())

    @property
    def interval(self) -> Interval | None:
        """None is every step, unless it `is_final`."""
        count, unit = self.table.freq.split()
        if int(count) <= 0:
            return None
        return int(count) * SECONDS[unit] if unit in SECONDS else Months(self.table.freq)

    def paths(self, config: Config) -> list[Path]:
        """One for each tile."""
        folder = config.diag_table.folder if config.diag_table else Path()
        tiles = [""] if config.is_plane else [f".tile{n + 1}" for n in range(config.topology.tiles)]
        return [folder / f"{self.name}{tile}.nc" for tile in tiles]


def history_files(config: Config) -> list[HistoryFile]:
    """The files that have something to hold."""
    known = catalog(config)
    files = (HistoryFile(table, dict(fields_of(table, known))) for table in wanted_files(config))
    return [file for file in files if file.fields]


def wanted_files(config: Config) -> list[TableFile]:
    """Those of the table that are not turned off."""
    return [f for f in config.diag_table.diag_files if f.write_file] if config.diag_table else []


def _module(file: TableFile, line: TableField) -> str:
    return (line.module or file.module).lower()


def _source(
    file: TableFile, line: TableField, known: Mapping[str, Variable]
) -> Variable | str | None:
    """A variable, or the name of a static field. FMS does not tell upper from lower case."""
    name, module = line.var_name.lower(), _module(file, line)
    if module not in (_FV3, *_OWN):
        return None
    if name in STATICS and (module == _FV3 or name not in known):
        return name
    if module == _FV3 and name in _FV3_MEANINGS:
        return known.get(_FV3_MEANINGS[name])
    return known.get(line.var_name) or next(
        (v for n, v in known.items() if n.lower() == name), None
    )


def fields_of(file: TableFile, known: Mapping[str, Variable]) -> Iterator[tuple[str, HistoryField]]:
    """Those of a file's fields that the run has, each with its output name."""
    for line in file.varlist:
        source = _source(file, line, known) if line.write_var else None
        if source is None:
            continue
        name, reduction = line.output_name or line.var_name, None
        described: dict[str, Any]
        if isinstance(source, str):
            static, missing, method = STATICS[source], _STATIC_MISSING, "point"
            on, described = static.on, {"long_name": static.long_name, "units": static.units}
        else:
            reduction = Reduction.named(line.reduction or file.reduction)
            on, described = source.on, coordinates.attributes(source)
            missing, source = _OWN_MISSING.get(source.name, _MISSING), source.name
            method = _CELL_METHODS[reduction.kind].format(reduction.number)
            is_extreme = reduction.kind in ("min", "max")
            if is_extreme and len(name) >= 3 and not name.lower().endswith(reduction.kind):
                name += f"_{reduction.kind}"  # as FMS does
        described |= {"cell_methods": f"time: {method}"} | line.attributes
        if reduction not in (None, INSTANT):
            described["time_avg_info"] = "average_T1,average_T2,average_DT"
        if line.long_name:
            described["long_name"] = line.long_name
        dtype = "f8" if (line.kind or file.kind) in ("r8", "i8") else "f4"
        yield (
            name,
            HistoryField(source, on, reduction, _section(line, on), dtype, missing, described),
        )


def _section(line: TableField, on: tuple[str, ...]) -> Section:
    area, depth = (line.region[:4], line.region[4:]) if line.region else (None, None)
    depth = line.zbounds or depth
    if len(on) < 3 or (depth and not (depth[0] >= 0.0 and depth[1] > 0.0)):
        depth = None
    return Section(area if len(on) > 1 else None, depth)


def absences(config: Config, known: Mapping[str, Variable]) -> Iterator[str]:
    """For each module, a sentence on the fields that the run does not have."""
    absent: dict[str, dict[str, None]] = {}
    for file in wanted_files(config):
        for line in file.varlist:
            if line.write_var and _source(file, line, known) is None:
                absent.setdefault(_module(file, line), {})[line.var_name] = None
    for module, names in absent.items():
        near = hint(next(iter(names)), known) if module in (_FV3, *_OWN) and len(names) == 1 else ""
        yield f"left out, since this run has no such field of {module}: {', '.join(names)}{near}"
