"""The releases in ../shared/released, and their files in git's history.

A folder there is named after the release's commit. It holds `api.json`, a run that the release
`stopped`, and that run's output after the release had `finished` it.
"""

import subprocess
from functools import cache

import pytest

from tests.manual import ROOT

FOLDER = ROOT.parent / "shared" / "released"
RELEASES = sorted(path.parent for path in FOLDER.glob("*/api.json"))


def skipped(reason, arguments=1):
    """In place of the parameters of a test."""
    return pytest.param(*[None] * arguments, marks=pytest.mark.skip(reason=reason), id="absent")


def each_release():
    found = [pytest.param(release, id=release.name) for release in RELEASES]
    return found or [skipped(f"there is no release in {FOLDER}")]


def _git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, check=True).stdout


@cache
def manual_of(release):
    """The text of each page, example and benchmark by its path; None if git lacks the commit."""
    places = ("README.md", "docs", "examples", "benchmarks")
    try:
        paths = _git("ls-tree", "-r", "--name-only", release.name, *places).decode().splitlines()
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None
    return {
        path: _git("show", f"{release.name}:{path}").decode()
        for path in paths
        if not path.endswith(".png")
    }


def not_in_history(release):
    return f"the commit {release.name} is not in this checkout's history"
