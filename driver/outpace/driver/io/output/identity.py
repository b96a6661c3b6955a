"""The global attributes by which a run recognises the output that it may continue."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import cftime
import numpy as np

from outpace.driver.config.yaml_files import to_yaml
from outpace.driver.io.output.continuing import Existing
from outpace.driver.io.output.stream_files import Header
from outpace.driver.model import coordinates
from outpace.driver.model.view import ModelView
from outpace.util.planet import EARTH

#: Raised when the files change so that a script written for the old ones would misread them.
FORMAT_VERSION = 1


def attributes(model: ModelView, settings: str) -> dict[str, Any]:
    """Those of a new file. `settings` is a JSON object of all that decides what it holds."""
    resolved = model.config.with_acoustic_steps()
    return {
        "source": f"Outpace {version('outpace')}",
        "outpace_format_version": FORMAT_VERSION,
        "grid": _grid(model),
        "planet": coordinates.planet_attribute(model.grid.planet),
        "stream": settings,
        "configuration": to_yaml(resolved.model_dump(mode="json", exclude={"layout", "threads"})),
    }


def existing(model: ModelView, settings: str, header: Header | None) -> Existing | None:
    """The file with this header, as `continuation` judges it."""
    if header is None:
        return None
    if "outpace_format_version" not in header.attributes:
        return Existing([], "data that is no output of this model", is_ours=False)
    described, times = header.time_attributes, []
    if len(header.times):
        times = list(cftime.num2date(header.times, described["units"], described["calendar"]))
    return Existing(times, _mismatch(model, settings, header.attributes), True, header.stranger)


def _grid(model: ModelView) -> str:
    config, levels = model.config, model.grid.vertical
    pressures = np.concatenate([levels.ak, levels.bk]).astype("<f4")
    digest = hashlib.sha256(pressures.tobytes()).hexdigest()[:8]
    return f"{config.grid_label}, {config.nz} layers ({digest})"


def _mismatch(model: ModelView, settings: str, found: Mapping[str, Any]) -> str | None:
    if found["outpace_format_version"] != FORMAT_VERSION:
        return f"output of format version {found['outpace_format_version']}"
    if found.get("grid") != _grid(model):
        return f"output from another grid, {found.get('grid')}"
    planet = found.get("planet", coordinates.planet_attribute(EARTH))
    if planet != coordinates.planet_attribute(model.grid.planet):
        return f"output from another planet, {planet}"
    theirs, ours = json.loads(found.get("stream", "{}")), json.loads(settings)
    if different := [key for key in ours | theirs if theirs.get(key) != ours.get(key)]:
        return f"output with other settings ({', '.join(different)})"
    return None
