"""Scores as text: for people, or for a spreadsheet."""

import csv
import io
import itertools
import math
from collections.abc import Sequence

from outpace.driver.verification.comparison import Row

_HEADING = ("lead (h)", "rmse", "bias", "acc", "persistence: rmse", "bias", "acc")
_WIDTHS = (8, 11, 11, 8, 20, 11, 8)


def as_text(rows: Sequence[Row], normal: str) -> str:
    """A table for each variable and level. `normal` says what anomalies depart from."""
    lines = [f"Weighted by area. acc is the correlation of the anomalies from {normal}."]
    for (name, level, units), group in itertools.groupby(rows, key=lambda row: row[:3]):
        place = "" if level is None else f" at {level:g} hPa"
        lines += ["", f"{name}{place} ({units})", _aligned(_HEADING)]
        for row in group:
            cells = [
                "-" if math.isnan(value) else format(value, form)
                for scores in (row.forecast, row.persistence)
                for value, form in zip(scores, (".4g", ".3g", ".4f"), strict=True)
            ]
            lines.append(_aligned([f"{row.lead_hours:g}", *cells]))
    return "\n".join(lines) + "\n"


def as_csv(rows: Sequence[Row]) -> str:
    """One line for each row, with all digits."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    scores = [f"{who}{name}" for who in ("", "persistence_") for name in ("rmse", "bias", "acc")]
    writer.writerow(["variable", "hPa", "units", "lead_hours", *scores])
    writer.writerows([*row[:4], *row.forecast, *row.persistence] for row in rows)
    return text.getvalue()


def _aligned(cells: Sequence[str]) -> str:
    return "".join(cell.rjust(width) for cell, width in zip(cells, _WIDTHS, strict=True))
