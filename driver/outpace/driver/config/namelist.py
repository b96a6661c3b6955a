"""A Fortran `input.nml`, translated into the keys of `Config` with the solo model's defaults."""

import contextlib
import io
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import f90nml
from pydantic import TypeAdapter, ValidationError

from outpace.driver.clock import CALENDARS, ModelTime
from outpace.driver.config.draft import Draft, Key, fixed_refusal, spelled
from outpace.driver.config.field_table import read_field_table
from outpace.driver.config.fortran_options import GROUPS, HARMLESS_GROUPS, OFF_UNLESS_POSITIVE
from outpace.driver.errors import InputError, suggestion
from outpace.driver.text import scalar
from outpace.fv3core.options import FORTRAN_DEFAULTS

INPUT = Path("INPUT")
FIELD_TABLE = Path("field_table")

_CALENDARS = dict(
    zip(
        ("no_calendar", "thirty_day_months", "julian", "gregorian", "noleap"),
        CALENDARS,
        strict=True,
    )
)
_COMMENT_OR_STRING = re.compile(r"""[!#].*|"[^"\n]*"|'[^'\n]*'""")
_GROUP_START = re.compile(r"^[ \t]*[&$](?!end\b)(\w+)", re.M | re.I)


def is_namelist(text: str) -> bool:
    """Whether `text` opens a namelist group."""
    return re.search(r"^[ \t]*[&$]\w+_nml\b", text, re.M | re.I) is not None


def parse_namelist(text: str, source: str) -> Draft:
    """The entries of a namelist, by group and in lower case."""
    entries = Draft(source)
    _check_structure(text, entries)
    try:
        # The parser prints its state when it meets a character that it does not know.
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("error")
            parser = f90nml.Parser()
            parser.comment_tokens += "#"
            parser.global_start_index = 1
            groups = parser.reads(text + "\n")
    except Exception as error:
        detail = f": {error}" if str(error) else ""
        raise InputError(*entries.problems, f"{source}: not a valid namelist{detail}") from None
    if not groups:
        raise InputError(f"{source}: not a configuration: it has no namelist group")
    for group, values in groups.items():
        entries.values[str(group)] = dict(values)
    return entries


def _check_structure(text: str, entries: Draft) -> None:
    """Refuse what the parser would drop or merge in silence."""
    bare = _COMMENT_OR_STRING.sub(lambda m: "" if m[0][0] in "!#" else "''", text).lower()
    if re.search(r"(?<![\d.])\d{5,}\s*\*|\([^()\n]{0,80}\d{5}", bare):
        raise InputError(f"{entries.source}: an index or a repeat count is far too large")
    _, *pieces = _GROUP_START.split(bare)
    for group, count in Counter(pieces[::2]).items():
        if count > 1:
            entries.refuse((group,), "the group is given twice")
    for group, piece in zip(pieces[::2], pieces[1::2], strict=True):
        body, *after = re.split(r"/|[&$]end\b|\$", piece, maxsplit=1)
        if not after:
            raise InputError(f"{entries.source}: {group}: the group does not end with /")
        if not re.match(r"[\s,]*(\w+\s*(\([^()]*\)\s*)?=|\Z)", body):
            raise InputError(f"{entries.source}: {group}: expected name = value at its start")
        for name, count in Counter(re.findall(r"\b(\w+)\s*=", body)).items():
            if count > 1:
                entries.refuse((group, name), "given twice")
        if stray := re.search(r"\b(\w+)\s*=", after[0].split("&")[0]):
            entries.refuse((group, stray[1]), "stands after the / that ends the group")


def translate(entries: Draft) -> Draft:
    """The run that the Fortran solo model would make of these entries, in this directory."""
    draft = Draft(entries.source, problems=entries.problems)
    for group in list(entries.values):
        if group in GROUPS:
            _sort_group(group, entries, draft)
        elif group not in HARMLESS_GROUPS:
            near = suggestion(group, [*GROUPS, *HARMLESS_GROUPS])
            entries.refuse((group,), f"not a group of the FV3 solo model{near}")
    reader = _Reader(entries, draft)
    reader.grid()
    reader.levels()
    reader.start()
    reader.start_time()
    reader.defaults()
    try:
        draft.set(("tracers",), read_field_table(FIELD_TABLE), f"{FIELD_TABLE}: tracers")
    except InputError as error:
        draft.problems.extend(error.problems)
        draft.faulty.add(("tracers",))
    draft.block("restart_config")["save_restart"] = True
    return draft


def _sort_group(name: str, entries: Draft, draft: Draft) -> None:
    group = GROUPS[name]
    for entry, given in entries.block(name).items():
        value = scalar(given)
        if value is None:
            continue  # `name = ,` keeps the default
        if entry in group.moved:
            draft.set(tuple(group.moved[entry].split(".")), value, entries.place((name, entry)))
        elif entry in group.fixed:
            is_off = entry in OFF_UNLESS_POSITIVE and isinstance(value, int | float) and value <= 0
            if not is_off and (reason := fixed_refusal(value, group.fixed[entry])):
                entries.refuse((name, entry), reason)
        elif entry not in group.names:
            homes = [other for other in GROUPS if entry in GROUPS[other].names]
            hint = f"; it belongs in {homes[0]}" if homes else suggestion(entry, group.names)
            entries.refuse((name, entry), f"unknown option{hint}")


class _Reader:
    """Reads the entries that do not map onto one key."""

    def __init__(self, entries: Draft, draft: Draft) -> None:
        self._entries = entries
        self._draft = draft

    def _get(self, group: str, name: str, kind: Any, default: Any = None) -> Any:
        value = self._entries.block(group).get(name)
        if value is None:
            return default
        try:
            return TypeAdapter(kind).validate_python(scalar(value))
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should", "should")
            self._entries.refuse((group, name), f"{reason}, but it is {spelled(value)}")
            return default

    def _set(self, key: str, value: Any, *entry: str) -> None:
        self._draft.set(tuple(key.split(".")), value, self._entries.place(entry))

    def _integers(self, group: str, name: str, default: list[int]) -> list[int]:
        """An array, of which a namelist may set only some elements."""
        given = self._get(group, name, list[int | None] | int, [])
        given = given if isinstance(given, list) else [given]
        if len(given) > len(default):
            self._entries.refuse((group, name), f"takes {len(default)} values, not {len(given)}")
        padded = [*given, *[None] * len(default)]
        return [b if a is None else a for a, b in zip(padded, default, strict=False)]

    def grid(self) -> None:
        core, refuse = "fv_core_nml", self._entries.refuse
        npx, npy = (self._get(core, name, int) for name in ("npx", "npy"))
        if npx is not None:
            self._set("nx_tile", npx - 1, core, "npx")
            self._draft.origins["nx_tile",] += " less 1"
        for name, value in (("npx", npx), ("npy", npy)):
            if value is None:
                refuse((core, name), "must be set")
                self._draft.faulty.add(("nx_tile",))
        if None not in (npx, npy) and npx != npy:
            refuse((core, "npy"), f"is {npy}, but the tiles of a cube are square and npx is {npx}")
        if reason := fixed_refusal(self._get(core, "ntiles", int, 1), 6):
            refuse((core, "ntiles"), reason)
        if "layout" in self._entries.block(core):
            self._set("layout", self._integers(core, "layout", [1, 1])[::-1], core, "layout")
        if self._get("fv_grid_nml", "grid_file", str, "").strip() not in ("", "Inline"):
            refuse(("fv_grid_nml", "grid_file"), "reading a grid is not implemented")
        if any(self._integers("fv_nest_nml", "grid_pes", [0] * 32)[1:]):
            refuse(("fv_nest_nml", "grid_pes"), "nested grids are not implemented")

    def levels(self) -> None:
        core = "fv_core_nml"
        npz_type = self._get(core, "npz_type", str, "").strip()
        if npz_type == "input":
            file = self._get(core, "fv_eta_file", str, "global_hyblev_fcst.txt").strip()
            self._set("grid_config.config.eta_file", file, core, "fv_eta_file")
        else:
            self._set("grid_config.config.npz_type", npz_type, core, "npz_type")
        if self._get(core, "npz_rst", int, 0) not in (0, self._draft.values.get("nz")):
            self._entries.refuse((core, "npz_rst"), "remapping a restart is not implemented")

    def start(self) -> None:
        core = "fv_core_nml"
        warm_start = self._get(core, "warm_start", bool)
        is_ideal = self._get(core, "is_ideal_case", bool, False)
        has_restart = (INPUT / "fv_core.res.nc").exists()
        if not is_ideal or (has_restart if warm_start is None else warm_start):
            if not is_ideal and not has_restart and not warm_start:
                self._entries.refuse(
                    (core, "is_ideal_case"),
                    f"must be true for a start without {INPUT}/fv_core.res.nc",
                )
                self._draft.faulty.add(("initialization",))
            self._draft.block("initialization")["type"] = "fortran_restart"
            self._set("initialization.config.path", INPUT, core, "warm_start")
            return
        if has_restart:
            self._draft.notice(f"warm_start is false, so the restart in {INPUT}/ is not read")
        if self._get(core, "external_eta", bool, False):
            self._set("grid_config.config.restart_path", INPUT, core, "external_eta")
        test_case = self._get("test_case_nml", "test_case", int, 11)
        if test_case not in (12, 13):
            self._entries.refuse(
                ("test_case_nml", "test_case"),
                f"{test_case} is not implemented; choose 12 (steady jet) or 13 (baroclinic wave)",
            )
        self._set("initialization.config.perturbed", test_case == 13, "test_case_nml", "test_case")

    def start_time(self) -> None:
        name = self._get("main_nml", "calendar", str, "no_calendar").strip().lower()
        if name not in _CALENDARS:
            self._entries.refuse(("main_nml", "calendar"), f"choose from {', '.join(_CALENDARS)}")
        calendar = _CALENDARS.get(name, "none")
        self._set("initialization.config.calendar", calendar, "main_nml", "calendar")
        if calendar == "none":
            for unit in ("years", "months"):
                if self._draft.values.get(unit):
                    self._draft.refuse((unit,), "needs a calendar")
        day, *clock = self._integers("main_nml", "current_time", [0, 0, 0, 0])
        date = [0, 0, day] if calendar == "none" else [1, 1, 1]
        has_own_time = self._draft.block("initialization").get("type") and any(
            (INPUT / file).exists() for file in ("atmos_model.res", "coupler.res")
        )
        try:
            start = ModelTime.from_fortran([*date, *clock], calendar)
        except (ValueError, OverflowError) as error:
            self._entries.refuse(("main_nml", "current_time"), str(error))
            return
        if not has_own_time:
            self._set("initialization.config.start_time", str(start), "main_nml", "current_time")

    def defaults(self) -> None:
        entry: Key
        for key, entry in (("dt_atmos", ("main_nml", "dt_atmos")), ("nz", ("fv_core_nml", "npz"))):
            if key not in self._draft.values:
                self._entries.refuse(entry, "must be set")
                self._draft.faulty.add((key,))
        dynamics = self._draft.block("dycore_config")
        for name, value in FORTRAN_DEFAULTS.items():
            if name not in dynamics:
                self._set(f"dycore_config.{name}", value, "fv_core_nml", name)
                self._draft.origins["dycore_config", name] += " (by the Fortran's default)"
        if dynamics.get("n_sponge") == 0:
            for name, moderate in (("d2_bg_k1", 0.2), ("d2_bg_k2", 0.015)):
                if isinstance(dynamics[name], int | float) and dynamics[name] > 1.0:
                    dynamics[name] = moderate
