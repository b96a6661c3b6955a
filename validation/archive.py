"""The raw results of runs, each marked with the code that made it."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import xarray as xr

ROOT = Path(__file__).parents[1]

_SOURCES = ("*/outpace/**/*", "examples/*", "validation/**/*")
_SUFFIXES = (".py", ".hpp", ".cpp", ".json", ".yaml", ".txt")


def code_fingerprint() -> str:
    """A hash of the model, the examples and the studies, as they are in the checkout."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _SOURCES for path in ROOT.glob(pattern)):
        if path.suffix in _SUFFIXES:
            digest.update(path.read_bytes())
    return digest.hexdigest()


class Archive:
    """A folder with one netCDF file for each run that has finished."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder = folder
        self._fingerprint = fingerprint

    def load(self, study: str, name: str) -> xr.Dataset | None:
        """The stored result, whatever code made it."""
        path = self._path(study, name)
        return xr.load_dataset(path) if path.exists() else None

    def is_current(self, result: xr.Dataset) -> bool:
        """Whether the present code made this result."""
        return result.attrs["code"] == self._fingerprint

    def compute(self, study: str, name: str, run: Callable[[], xr.Dataset]) -> xr.Dataset:
        """Make the run and store its result, which replaces the last one only once it is whole."""
        start = time.process_time()
        result = run().assign_attrs(code=self._fingerprint)
        result.attrs["cpu_seconds"] = time.process_time() - start
        path = self._path(study, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        result.to_netcdf(partial := path.with_suffix(".partial"))
        partial.replace(path)
        return result

    def _path(self, study: str, name: str) -> Path:
        return self._folder / study / f"{name.replace(' ', '_')}.nc"
