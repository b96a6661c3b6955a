"""The checks that docs/validation.md shows, held against those that the studies make."""

import re

from validation.archive import ROOT

PAGE = ROOT / "docs" / "validation.md"
_TABLE = re.compile(r"^\| check \| measured \| required \|\n.*\n((?:\|.*\n)+)", re.MULTILINE)


def require(*checks):
    """Each passes, and the page shows it with the same limits and a value that meets them."""
    assert checks and failures(checks) == []
    rows = "".join(_TABLE.findall(PAGE.read_text(encoding="utf-8"))).splitlines()
    shown = {what: rest for what, *rest in (row[2:-2].split(" | ") for row in rows)}
    for check in checks:
        measured, required = shown[check.what]
        assert required == check.row[2], f"run make validate: {check.what}"
        assert check._replace(value=float(measured)).passed, check.what


def failures(checks):
    return [check.what for check in checks if not check.passed]
