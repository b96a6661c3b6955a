"""One tile's history file. Only rank 0 has these."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from outpace.driver.errors import writing
from outpace.driver.io.history.axes import TileAxes
from outpace.driver.io.history.fields import HistoryField, HistoryFile
from outpace.driver.io.history.time_axis import TimeAxis, time_of_day, written_times
from outpace.driver.io.netcdf import open_whole
from outpace.driver.io.output import identity
from outpace.driver.io.output.continuing import Continuation, Existing, Policy, continuation
from outpace.driver.io.output.stream_files import NetCDFFile
from outpace.driver.model.coordinates import Entry
from outpace.driver.model.view import ModelView
from outpace.util.files.layout import StoredArray


class TileFile:
    """It is netCDF-3, and follows the rules of a stream's file."""

    def __init__(
        self,
        model: ModelView,
        path: Path,
        file: HistoryFile,
        axes: TileAxes,
        time: TimeAxis,
        settings: str,
    ) -> None:
        self._model, self._axes, self._time, self._settings = model, axes, time, settings
        self._is_static = file.is_static
        self._fields = {name: file.fields[name] for name in axes.dims}
        self.file = NetCDFFile(path, compression=0)
        self._plan, self._count = Continuation(), 0
        self._first_statics: dict[str, np.ndarray] = {}

    def survey(self, policy: Policy) -> None:
        """Look at what is there, and change nothing."""
        path = self.file.path
        is_own_past = policy.continues and path not in policy.replaceable
        look = partial(self._existing, is_own_past)
        self._plan = continuation(self._model, path, "diag_table.folder", look, policy)

    def begin(self, attributes: Mapping[str, Any], statics: Mapping[str, np.ndarray]) -> None:
        """Cut the file back, or make it. `statics` are those of the whole tile, as ([z,] y, x)."""
        self._count = self._plan.kept
        with writing(self.file.path):
            if self.file.follow(self._plan):
                return
            constants, series = self._axes.entries | self._time.constants(), self._time.series()
            sizes = {name: len(entry.values) for name, entry in constants.items()}
            for name, field in self._fields.items():
                described = field.attributes | {
                    "missing_value": np.dtype(field.dtype).type(field.missing)
                }
                if field.reduction is None:
                    values = self._first_statics.get(name, statics[name][self._axes.parts[name]])
                    constants[name] = Entry(
                        self._axes.dims[name], values.astype(field.dtype), described
                    )
                else:
                    dims = self._dims(name, field)
                    shape = (0, *(sizes[dim] for dim in dims))
                    series[name] = StoredArray(
                        (self._time.name, *dims), shape, field.dtype, described, field.missing
                    )
            self.file.create(attributes, constants, series)
        if self._is_static:
            with self.appending({self._time.name: 0.0}):
                pass

    @contextmanager
    def appending(self, stamps: Mapping[str, Any]) -> Iterator[Any]:
        """Add a time. It gives a function that takes a field's name and the whole tile's values."""
        path, index = self.file.path, self._count
        with writing(path), self.file.appending(index) as stored:

            def put(name: str, values: np.ndarray) -> None:
                if field := self._fields.get(name):
                    parts = self._axes.parts[name]
                    part = values[(slice(None),) * (values.ndim - len(parts)) + parts]
                    with writing(path):
                        stored[name][index] = np.where(np.isnan(part), field.missing, part)

            for name, value in stamps.items():
                stored[name][index] = value
            yield put
        self._count += 1

    def _dims(self, name: str, field: HistoryField) -> tuple[str, ...]:
        if field.reduction and field.reduction.kind == "diurnal":
            return (time_of_day(field.reduction.number), *self._axes.dims[name])
        return self._axes.dims[name]

    def _existing(self, is_own_past: bool) -> Existing | None:
        header = self.file.header()
        if header is None:
            return None
        found = identity.existing(self._model, self._settings, header._replace(times=np.empty(0)))
        if found is None or not found.is_ours:
            return found
        if "NumFilesInSet" not in header.attributes:
            return found._replace(mismatch="a stream of output")
        with open_whole(self.file.path, may_lack_records=True) as stored:
            stored.set_auto_mask(False)
            if is_own_past and not found.mismatch:  # the initial state stays the first part's
                statics = (n for n, field in self._fields.items() if field.reduction is None)
                self._first_statics = {name: stored[name][...] for name in statics}
            count = 0 if self._is_static else len(header.times)
            return found._replace(times=written_times(stored, count))
