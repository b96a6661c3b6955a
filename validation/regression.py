"""Run GFDL's regression cases on a small grid, and compare them with the Fortran's answers."""

import argparse
import contextlib
import fnmatch
import json
import logging
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from outpace.driver import InputError, Model, load_config

ANSWER = "small.nc"
PAGE = Path(__file__).parents[1] / "docs/regression.md"

#: A field may be this many times as far from the Fortran as two builds of that are from each other.
_MARGIN = 100.0
_FLOOR, _CAP = 1.0e-12, 1.0e-2
_BEGIN, _END = "<!-- cases -->", "<!-- end of cases -->"


@dataclass(frozen=True)
class Difference:
    """A field's rms error and its limit, as shares of the field's largest value."""

    field: str
    error: float
    limit: float

    @property
    def share(self) -> float:
        """Of the limit. A field that is not finite is infinitely far off."""
        return self.error / self.limit if np.isfinite(self.error) else np.inf


@dataclass(frozen=True)
class Outcome:
    """What became of a case: the differences of its fields, or why it did not run."""

    case: str
    differences: tuple[Difference, ...] = ()
    refusal: str = ""
    has_answer: bool = True

    @property
    def agrees(self) -> bool:
        """Whether it ran, and every field is within its limit."""
        return bool(self.differences) and all(d.share <= 1.0 for d in self.differences)

    @property
    def row(self) -> str:
        """Its line in the manual's table."""
        if not self.differences:
            return f"| `{self.case}` | {self.refusal or 'no answer to compare with'} | | | |"
        worst = max(self.differences, key=lambda difference: difference.share)
        verdict = "agrees" if self.agrees else "**differs**"
        cells = (verdict, f"`{worst.field}`", f"{worst.error:.1e}", f"{worst.limit:.1e}")
        return f"| `{self.case}` | {' | '.join(cells)} |"


def differences(model: Model, answer: xr.Dataset) -> tuple[Difference, ...]:
    """How far the model's state is from each field of a file in the format of `small.nc`."""
    levels = np.atleast_1d(answer.attrs["levels"]) - 1
    ours = model.to_dataset(*map(str, answer.data_vars))
    found = []
    for name, theirs in answer.data_vars.items():
        values = ours[name].values.T  # (x, y, [level,] tile)
        values = np.moveaxis(values[:, :, levels] if values.ndim == 4 else values, -1, 0)
        error = np.sqrt(np.mean((values.reshape(theirs.shape) - theirs.values) ** 2))
        limit = min(max(_MARGIN * theirs.attrs["noise"], _FLOOR), _CAP)
        found.append(Difference(str(name), float(error / np.abs(theirs.values).max()), limit))
    return tuple(found)


def small_model(folder: Path, overrides: Iterable[str] = ()) -> Model:
    """The model of a case at its start, with the changes that its `small.nc` was made with."""
    changes = {}
    if (folder / ANSWER).exists():
        with xr.open_dataset(folder / ANSWER) as answer:
            changes = json.loads(answer.attrs["changes"])
    keys = [f"{name}={value}" for name, value in changes.items()]
    with contextlib.chdir(folder):
        return Model(load_config("input.nml", ["hiwpp=true", *keys, *overrides]))


def run_case(folder: Path, overrides: Iterable[str] = ()) -> Outcome:
    """Run the case in `folder`. Nothing is written."""
    has_answer = (folder / ANSWER).exists()
    try:
        model = small_model(folder, overrides)
    except InputError as error:
        reason = error.problems[0].removeprefix("input.nml: ")
        return Outcome(folder.name, refusal=f"refused: {reason}", has_answer=has_answer)
    if not has_answer:
        return Outcome(folder.name, has_answer=False)
    model.step(model.config.steps(model.start_time))
    return Outcome(folder.name, differences(model, xr.load_dataset(folder / ANSWER)))


def write_table(outcomes: Sequence[Outcome], page: Path) -> None:
    """Replace the table of cases in `page`."""
    head, rest = page.read_text(encoding="utf-8").split(_BEGIN)
    table = [
        f"Of these {len(outcomes)} cases, {sum(outcome.agrees for outcome in outcomes)} agree.",
        "",
        "| Case | Result | Field nearest to its limit | Error | Limit |",
        "|---|---|---|---|---|",
        *(outcome.row for outcome in outcomes),
    ]
    text = "\n".join([head + _BEGIN, *table, _END + rest.split(_END)[1]])
    page.write_text(text, encoding="utf-8")


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 1 if a case that has an answer does not agree with it."""
    parser = argparse.ArgumentParser(prog="python -m validation.regression", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="holds a folder for each case")
    add("cases", nargs="*", metavar="CASE", help="names or patterns, such as '*.sw.*'; default all")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a key in each run")
    add("--fields", action="store_true", help="print every field's error, and the notices")
    add("--write", nargs="?", const=PAGE, type=Path, metavar="PAGE", help="rewrite the table")
    options = parser.parse_args(arguments)
    if options.write and (options.cases or options.set):
        parser.error("the table is of all cases as they are, so --write takes no CASE and no --set")
    names = sorted(path.parent.name for path in options.folder.glob("*/input.nml"))
    patterns = options.cases or ["*"]
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"there is no {options.folder / pattern / 'input.nml'}")
    logging.basicConfig(level=logging.WARNING if options.fields else logging.ERROR)

    outcomes = []
    for name in names:
        if any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
            outcomes.append(run_case(options.folder.resolve() / name, options.set))
            print(outcomes[-1].row, flush=True)
            for each in outcomes[-1].differences if options.fields else ():
                print(f"    {each.field:8} {each.error:.1e}, limit {each.limit:.1e}")
    if options.write:
        write_table(outcomes, options.write)
    return int(any(outcome.has_answer and not outcome.agrees for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
