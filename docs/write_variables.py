"""Writes the table of variables in output.md from their records: python docs/write_variables.py"""

import re
from pathlib import Path

from outpace.driver.model.variables import BUILT_IN
from outpace.fv3core.known_tracers import KNOWN_TRACERS
from outpace.util.arrays.variable import PLACES, Variable

PAGE = Path(__file__).with_name("output.md")
HEAD = "| Name | Meaning | Where | Units |\n|---|---|---|---|\n"


def row(variable: Variable) -> str:
    """A line of the table."""
    names = ", ".join(f"`{name}`" for name in (variable.name, *variable.aliases))
    meaning = variable.long_name + (f": {variable.note}" if variable.note else "")
    return f"| {names} | {meaning} | {PLACES[variable.on]} | {variable.units} |\n"


def page() -> str:
    """The whole text, with the table as it should be."""
    table = HEAD + "".join(map(row, (*BUILT_IN.values(), *KNOWN_TRACERS.values())))
    before, after = re.split(rf"{re.escape(HEAD)}(?:\|.*\n)*", PAGE.read_text(encoding="utf-8"))
    return before + table + after


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
