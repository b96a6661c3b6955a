"""The keys `diag_table` and `diag_plevs`. A table has the keys of FMS's `diag_table.yaml`."""

import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)

from outpace.driver.config.diag_table_text import parse_table
from outpace.driver.config.key_types import AnyCase, Block, LocalPath, OneOrMore
from outpace.driver.config.text_files import read_text
from outpace.driver.config.typography import plain
from outpace.driver.config.yaml_files import parse_yaml
from outpace.driver.errors import InputError

SECONDS = {"seconds": 1.0, "minutes": 60.0, "hours": 3600.0, "days": 86400.0}

_REDUCTIONS = {
    **dict.fromkeys(("none", ".false.", "false", "point"), "none"),
    **dict.fromkeys(("average", ".true.", "true", "mean", "avg"), "average"),
    **{"min": "min", "minimum": "min", "max": "max", "maximum": "max"},
    **{"sum": "sum", "cumsum": "sum", "rms": "rms"},
}


def _reduction(value: Any) -> str:
    word = plain(str(value)).strip().lower()
    if word not in _REDUCTIONS and not re.fullmatch(r"(pow|diurnal)0*[1-9]\d?", word):
        choices = "none, average, min, max, sum, rms, pow<N> or diurnal<N>"
        raise ValueError(f"{value!r} is no reduction; choose {choices}")
    return _REDUCTIONS.get(word, word)


def _frequency(value: Any) -> str:
    text = " ".join(plain(str(value)).lower().split())
    match = re.fullmatch(r"(-1|\+?\d{1,9})(?: ?(second|minute|hour|day|month|year)s?)?", text)
    if match is None or (int(match[1]) > 0 and not match[2]):
        raise ValueError(f"{value!r} is not -1, 0, or a whole number and a unit, such as 6 hours")
    return f"{int(match[1])} {match[2] or 'day'}s"


def _numbers(value: Any) -> Any:
    return plain(value).replace(",", " ").split() if isinstance(value, str) else value


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[^/\\\0.][^/\\\0]*", name):
        raise ValueError(f"{name!r} is not a file's name; diag_table.folder chooses the folder")
    return name


def _increasing(levels: tuple[int, ...]) -> tuple[int, ...]:
    if any(upper >= lower for upper, lower in pairwise(levels)):
        raise ValueError("should increase")
    return levels


def _spelled(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value


def _metadata(value: Any) -> Any:
    """FMS has these as a list of mappings."""
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return {key: entry for item in value for key, entry in item.items()}
    return value


_Reduction = Annotated[str, BeforeValidator(_reduction)]
_Kind = Annotated[Literal["r4", "r8", "i1", "i2", "i4", "i8"], AnyCase]
_Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=128)]
_Text = Annotated[str, BeforeValidator(_spelled)]
_Metadata = Annotated[dict[_Name, int | float | str], BeforeValidator(_metadata)]
_Region = Annotated[tuple[float, float, float, float, float, float], BeforeValidator(_numbers)]
_Levels = Annotated[tuple[Annotated[int, Field(gt=0)], ...], OneOrMore, AfterValidator(_increasing)]


class _Sparse(Block):
    """Written out, it has only the keys that differ from their defaults, since a table is long."""

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {k: v for k, v in dump(self).items() if getattr(self, k) != fields[k].default}


class TableField(_Sparse):
    """One variable of a file. Where `module`, `reduction` or `kind` is None, the file's holds."""

    var_name: str
    module: str | None = None
    output_name: _Name | None = None
    reduction: _Reduction | None = None
    kind: _Kind | None = None
    long_name: str | None = None
    attributes: _Metadata = Field(default={})
    write_var: bool = True
    region: _Region | None = Field(
        default=None, description="West, east, south, north in degrees; top and bottom in hPa"
    )
    zbounds: Annotated[tuple[float, float], BeforeValidator(_numbers)] | None = None


class TableFile(_Sparse):
    """One file for each tile."""

    file_name: Annotated[str, AfterValidator(_file_name)]
    freq: Annotated[str, BeforeValidator(_frequency)]
    time_units: Annotated[Literal["seconds", "minutes", "hours", "days"], AnyCase] = "days"
    unlimdim: _Name = "time"
    module: str = "dynamics"
    reduction: _Reduction = "none"
    kind: _Kind = "r4"
    write_file: bool = True
    global_meta: _Metadata = Field(default={})
    varlist: tuple[TableField, ...] = ()
    new_file_freq: _Text | None = None
    start_time: _Text | None = None
    file_duration: _Text | None = None
    filename_time: _Text | None = None


class TableContents(Block):
    """What a table's file holds."""

    title: Annotated[str, BeforeValidator(str)] = Field(
        default="", description="The table's, as are the next two"
    )
    base_date: Annotated[tuple[int, int, int, int, int, int], BeforeValidator(_numbers)] = Field(
        default=(0, 0, 0, 0, 0, 0), description="The time from which its files count"
    )
    diag_files: tuple[TableFile, ...] = Field(
        default=(), description="Its files, as in FMS's `diag_table.yaml`"
    )


class DiagTable(TableContents):
    """A table, and where its files go. Once read it has no `path`: a restart carries it whole."""

    path: LocalPath | None = Field(
        default=None, exclude=True, description="The table, as text or, if it ends in `.yaml`, YAML"
    )
    folder: LocalPath = Field(default=Path("."), description="Where its files go")

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        given = {"path": given} if isinstance(given, str | os.PathLike) else given
        if not isinstance(given, dict) or given.get("path") is None:
            return given
        try:
            contents = read_table(TypeAdapter(LocalPath).validate_python(given["path"]))
        except InputError as error:
            raise ValueError("; ".join(error.problems)) from None
        except ValidationError:
            return given  # whose own check names the fault
        return given | dict(contents) | {"path": None}


def read_table(path: Path) -> TableContents:
    """Read a table in either of FMS's forms."""
    text, problems, lines = read_text(path), list[str](), dict[tuple[int, ...], int]()
    if path.suffix.lower() in (".yaml", ".yml"):
        values = parse_yaml(text, str(path), problems) or {}
    else:
        values, lines = parse_table(text, str(path))
    try:
        contents = TableContents.model_validate(values)
    except ValidationError as failure:
        for error in failure.errors():
            key = error["loc"]
            line = lines.get(tuple(part for part in key[1:4:2] if isinstance(part, int)))
            named = [str(part) for part in key if not (line and isinstance(part, int))]
            place = f"{path}, line {line}: {named[-1]}" if line else f"{path}: {'.'.join(named)}"
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
            is_extra = error["type"] == "extra_forbidden"
            problems.append(f"{place}: {'unknown, or not implemented' if is_extra else reason}")
    if problems:
        raise InputError(*problems)
    return contents


class PressureLevels(Block):
    """The pressures of FV3's variables, in hPa. Fortran FV3: `fv_diag_plevs_nml`."""

    levs: Annotated[_Levels, Field(min_length=1)] = Field(
        default=(1, 2, 3, 5, 7, 10, 20, 30, 50, 70, *range(100, 901, 50), 925, 950, 975, 1000),
        description="The levels of `u_plev` and its kin, in hPa",
    )
    levs_ave: _Levels = Field(
        default=(50, 400, 850, 1000), description="The edges of the layers of `t_plev_ave`, in hPa"
    )

    @model_validator(mode="after")
    def _has_a_layer(self) -> Self:
        if len(self.levs_ave) < 2:
            raise ValueError("levs_ave needs at least two pressures")
        return self
