"""The history files that the Fortran solo model would write: its `diag_table` and their levels."""

from itertools import takewhile
from pathlib import Path
from typing import Any

from outpace.driver.config.diag_table import PressureLevels
from outpace.driver.config.unchecked import Draft
from outpace.driver.errors import suggestion

_TABLES = (Path("diag_table"), Path("diag_table.yaml"))
_LEVELS = "fv_diag_plevs_nml"

#: The last three only help the Fortran to find those pressures among the levels.
_ENTRIES = ("nplev", "levs", "levs_ave", "k100", "k200", "k500")


def translate_diagnostics(entries: Draft, draft: Draft) -> None:
    """Set `diag_table` to the one in this directory, if there is any, and `diag_plevs`."""
    manager = entries.values.get("diag_manager_nml", {})
    tables = _TABLES[::-1] if manager.get("use_modern_diag") is True else _TABLES
    if found := [table for table in tables if table.exists()]:
        draft.set(("diag_table",), {"path": found[0]}, draft.source)
        for other in found[1:]:
            draft.notice(f"{other} is not read, since {found[0]} is; use_modern_diag chooses")

    given, defaults = entries.values.get(_LEVELS, {}), PressureLevels()
    for name in given.keys() - _ENTRIES:
        entries.refuse((_LEVELS, name), f"unknown option{suggestion(name, _ENTRIES)}")
    levels = _overlaid(defaults.levs, given.get("levs"))
    count = given.get("nplev")
    if count is None:
        count = len(defaults.levs)
    if not isinstance(count, int) or not 0 < count <= len(levels):
        entries.refuse((_LEVELS, "nplev"), f"should be a whole number from 1 to {len(levels)}")
    elif given:
        edges = takewhile(_is_set, _overlaid(defaults.levs_ave, given.get("levs_ave")))
        for name, values in (("levs", levels[:count]), ("levs_ave", list(edges))):
            draft.set(("diag_plevs", name), values, entries.place((_LEVELS, name)))


def _overlaid(default: tuple[int, ...], given: Any) -> list[Any]:
    """An array, of which a namelist may set only some elements."""
    changes = enumerate(given if isinstance(given, list) else [given])
    values = dict(enumerate(default)) | {n: value for n, value in changes if value is not None}
    return list(values.values())


def _is_set(pressure: Any) -> bool:
    return not isinstance(pressure, int | float) or pressure > 0
