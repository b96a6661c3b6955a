"""A stream of output: one file, which rank 0 writes at an interval."""

import hashlib
import json
from functools import partial
from importlib.metadata import version
from typing import Any

import cftime
import numpy as np

from outpace.driver.config.yaml_files import to_yaml
from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.io.output.continuing import Continuation, Existing, continuation
from outpace.driver.io.output.requests import stream_variables
from outpace.driver.io.output.stream_files import Header, NetCDFFile, ZarrFile, time_series
from outpace.driver.io.restart.layout import STATISTICS, Stored
from outpace.driver.io.restart.source import Source
from outpace.driver.model import coordinates
from outpace.driver.model.coordinates import Entry
from outpace.driver.model.sampling import Sample, Statistic
from outpace.driver.model.tiles import whole_surface, whole_tiles
from outpace.driver.model.view import ModelView
from outpace.util.arrays.variable import Variable
from outpace.util.files.layout import StoredArray
from outpace.util.planet import EARTH

#: Raised when the files change so that a script written for the old ones would misread them.
FORMAT_VERSION = 1

_CELL_METHODS = {"instant": "point", "mean": "mean", "min": "minimum", "max": "maximum"}


class StreamOutput:
    """The stream `name` of `config.output`. Every process makes every call.

    `restart` is the one that the run started from, which may hold an unfinished statistic.
    """

    def __init__(self, model: ModelView, name: str, restart: Source | None) -> None:
        config = model.config
        self._model, self._name, self._restart = model, name, restart
        self._decomposition = model.space.decomposition
        self._stream = stream = config.output[name]
        self._variables = stream_variables(config, stream)
        self._period = round((stream.every or config.dt_atmos) / config.dt_atmos)
        self._levels = np.unique(np.array(stream.levels or range(config.nz)) % config.nz)
        self._hectopascals = sorted(set(stream.pressure_levels))
        pressures = [100.0 * level for level in self._hectopascals]
        self._sample = (
            Sample(model, self._variables, pressures)
            if stream.statistic == "instant"
            else Statistic(model, self._variables, pressures, stream.statistic)
        )
        self.program = self._sample.program
        path = config.stream_path(name)
        self._file = (ZarrFile if path.suffix == ".zarr" else NetCDFFile)(path, stream.compression)
        self._plan = Continuation()
        self._count = 0
        self._time_units = f"seconds since {model.time.date.replace(microsecond=0)}"
        self._regridder: Any = None

    @property
    def is_due(self) -> bool:
        """Whether an interval ends with the last step."""
        return self._model.step_number % self._period == 0

    def survey(self, overwrite: bool) -> None:
        """On rank 0, look at what is there, and raise an `InputError` if it is in the way."""
        file = self._file
        if isinstance(file, ZarrFile) and not file.is_replaceable:
            raise InputError(f"{file.path}: holds files that are no Zarr data; move them away")
        key = f"output.{self._name}.path"
        self._plan = continuation(self._model, file.path, key, self._existing, overwrite)

    def begin(self) -> None:
        """Make the file or cut it back, and take up the interval that a restart interrupted."""
        decomposition, file = self._decomposition, self._file
        if decomposition.comm is not None:
            self._plan = decomposition.comm.bcast(self._plan)
        join = partial(whole_surface, decomposition)
        cells = coordinates.horizontal_coordinates(self._model, "tile", join)
        with on_every_rank(decomposition.comm), writing(file.path):
            if decomposition.rank == 0:
                self._prepare_file(cells)
            self._resume_statistic()
        if self.is_due and self._stream.statistic == "instant" and not self._plan.has_start:
            self.write()

    def observe(self) -> None:
        """Note the state after a step."""
        if isinstance(self._sample, Statistic):
            self._sample.add()

    def write(self) -> None:
        """Add a time to the file."""
        sample, steps = self._sample, 0
        if isinstance(sample, Statistic):
            steps = sample.steps
        else:
            sample.program()
        if self._decomposition.rank == 0:
            with writing(self._file.path), self._file.appending(self._count) as stored:
                self._append(stored, steps)
            self._count += 1
        else:
            for name in self._variables:
                list(whole_tiles(self._decomposition, self._values(name)))
        if isinstance(sample, Statistic):
            sample.reset()

    def unfinished(self) -> dict[str, np.ndarray]:
        """What a restart must keep of an interval that has begun."""
        sample = self._sample
        if not isinstance(sample, Statistic) or sample.steps == 0:
            return {}
        return self._labelled(sample)

    def _labelled(self, sample: Statistic) -> dict[str, np.ndarray]:
        """Under names that only the same statistic, at the same time step, will look for."""
        settings = f"{self._settings()} {self._model.config.dt_atmos}"
        label = hashlib.sha256(settings.encode()).hexdigest()[:8]
        steps = np.full(self._model.fields["ps"].extent, float(sample.steps))
        arrays = {"steps": steps, **sample.totals()}
        return {f"s{label}_{name}": values for name, values in arrays.items()}

    def _resume_statistic(self) -> None:
        model, sample, source = self._model, self._sample, self._restart
        is_fresh = model.step_number == model.config.first_step
        if not isinstance(sample, Statistic) or self.is_due or not is_fresh:
            return
        arrays = self._labelled(sample)
        targets = {Stored(STATISTICS, name): values for name, values in arrays.items()}
        count, steps = next(iter(targets.items()))
        if source is not None and source.holds(count):
            for position, patch in enumerate(self._decomposition.patches):
                source.read({key: values[position] for key, values in targets.items()}, patch)
            sample.steps = int(steps.max())

    def _values(self, name: str) -> np.ndarray:
        values = self._sample.values(name)
        return values[..., self._levels] if self._stream.levels and values.ndim == 4 else values

    def _append(self, stored: Any, steps: int) -> None:
        """The time goes first: a file that is cut short here has missing values, but opens."""
        index, date = self._count, self._model.time.date
        time = float(cftime.date2num(date, self._time_units, date.calendar))
        stored["time"][index] = time
        if steps:
            stored["time_bounds"][index] = np.array(
                [time - steps * self._model.config.dt_atmos, time]
            )
        for name in self._variables:
            tiles = whole_tiles(self._decomposition, self._values(name))
            if self._regridder is None:
                for tile, values in tiles:
                    stored[name][index, tile] = values.T
            else:
                stored[name][index] = sum(self._regridder.part(t, values.T) for t, values in tiles)

    def _prepare_file(self, constants: dict[str, Entry]) -> None:
        file, spacing = self._file, self._stream.lat_lon_spacing
        if spacing is None:
            tiles = np.arange(self._decomposition.topology.tiles, dtype="i4")
            constants["tile"] = Entry(
                ("tile",), tiles, {"long_name": "face of the cube, or 0 on a plane"}
            )
        else:
            from outpace.driver.io.output import regrid  # SciPy is slow to import

            centres = constants["lon"].values, constants["lat"].values
            self._regridder = regrid.Regridder(*centres, spacing)
            radius = self._model.grid.planet.radius
            constants = coordinates.lat_lon_coordinates(*regrid.lat_lon_edges(spacing), radius)
        self._count = self._plan.kept
        if self._count and (header := file.header()):
            self._time_units = header.time_attributes["units"]
            if self._count < len(header.times):
                file.truncate(self._count)
            return
        constants |= coordinates.level_coordinates(self._model, self._levels)
        if self._hectopascals:
            del constants["level"], constants["reference_pressure"]
            constants["plev"] = coordinates.pressure_coordinate(self._hectopascals)
        series = self._time_series()
        series |= {n: self._series(variable, constants) for n, variable in self._variables.items()}
        bounds = ["time_bounds"] if "time_bounds" in series else []
        auxiliary = [n for n, entry in constants.items() if entry.dims != (n,)] + bounds
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.create(self._attributes() | {"coordinates": " ".join(auxiliary)}, constants, series)

    def _time_series(self) -> dict[str, StoredArray]:
        calendar = self._model.time.date.calendar
        time = {"standard_name": "time", "units": self._time_units, "calendar": calendar}
        if self._stream.statistic == "instant":
            return {"time": time_series((), (), "f8", time)}
        return {
            "time": time_series((), (), "f8", time | {"bounds": "time_bounds"}),
            "time_bounds": time_series(("side",), (2,), "f8", {}),
        }

    def _series(self, variable: Variable, constants: dict[str, Entry]) -> StoredArray:
        stream, config = self._stream, self._model.config
        *vertical, y, x = coordinates.dimensions(variable)
        vertical = ["plev"] if vertical and self._hectopascals else vertical
        described = coordinates.attributes(variable)
        described["cell_methods"] = f"time: {_CELL_METHODS[stream.statistic]}"
        if not variable.is_staggered:
            described["cell_measures"] = "area: area"
        if stream.lat_lon_spacing is not None:
            dims = (*vertical, "lat", "lon")
        else:
            dims = ("tile", *vertical, y, x)
            if not (variable.is_staggered or config.is_plane):
                described["coordinates"] = "lon lat"
        nx, ny = config.tile_cells
        sizes = {"x": nx, "y": ny, "x_interface": nx + 1, "y_interface": ny + 1}
        sizes |= {e.dims[0]: len(e.values) for e in constants.values() if len(e.dims) == 1}
        return time_series(
            dims, tuple(sizes[d] for d in dims), f"f{stream.precision // 8}", described
        )

    def _grid(self) -> str:
        config, levels = self._model.config, self._model.grid.vertical
        pressures = np.concatenate([levels.ak, levels.bk]).astype("<f4")
        digest = hashlib.sha256(pressures.tobytes()).hexdigest()[:8]
        return f"{config.grid_label}, {config.nz} layers ({digest})"

    def _settings(self) -> str:
        settings = self._stream.model_dump(mode="json", exclude={"path", "compression"})
        return json.dumps(settings | {"variables": sorted(self._variables)})

    def _attributes(self) -> dict[str, Any]:
        resolved = self._model.config.with_acoustic_steps()
        return {
            "Conventions": "CF-1.11",
            "source": f"Outpace {version('outpace')}",
            "outpace_format_version": FORMAT_VERSION,
            "grid": self._grid(),
            "planet": coordinates.planet_attribute(self._model.grid.planet),
            "stream": self._settings(),
            "configuration": to_yaml(
                resolved.model_dump(mode="json", exclude={"layout", "threads"})
            ),
        }

    def _existing(self) -> Existing | None:
        header = self._file.header()
        if header is None:
            return None
        if mismatch := self._mismatch(header):
            return Existing([], mismatch)
        described = header.time_attributes
        times = cftime.num2date(header.times, described["units"], described["calendar"])
        return Existing(list(times), None)

    def _mismatch(self, header: Header) -> str | None:
        found = header.attributes
        if "outpace_format_version" not in found:
            return "data that is no output of this model"
        if found["outpace_format_version"] != FORMAT_VERSION:
            return f"output of format version {found['outpace_format_version']}"
        if found.get("grid") != self._grid():
            return f"output from another grid, {found.get('grid')}"
        planet = found.get("planet", coordinates.planet_attribute(EARTH))
        if planet != coordinates.planet_attribute(self._model.grid.planet):
            return f"output from another planet, {planet}"
        theirs, ours = json.loads(found.get("stream", "{}")), json.loads(self._settings())
        if different := [key for key in ours if theirs.get(key) != ours[key]]:
            return f"output with other settings ({', '.join(different)})"
        return None
