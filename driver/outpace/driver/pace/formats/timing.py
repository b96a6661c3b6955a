"""The time that each step takes, and Pace's file of it."""

import json
import time
from collections import defaultdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from outpace.driver.errors import writing
from outpace.driver.model.model import BareModel

_SECONDS_BETWEEN_WRITES = 10.0

#: Pace's timer for the stencils of each module. Any other operation joins the one before it.
_TIMERS = {
    "outpace.fv3core.acoustics": "DynCore",
    "outpace.fv3core.transport.tracers": "TracerAdvection",
    "outpace.fv3core.remap": "Remapping",
    "outpace.physics": "Physics",
}


def _timer_of(module: str) -> str | None:
    if module and not module.startswith("outpace."):
        return "Physics"  # a user's component
    return next((timer for home, timer in _TIMERS.items() if module.startswith(home)), None)


class TimingCollector:
    """Takes the model's steps and times them. Rank 0 keeps `<date and time>.json` up to date."""

    def __init__(self, model: BareModel, experiment_name: str) -> None:
        self._model, self._experiment_name = model, experiment_name
        self._began = datetime.now()
        self._times: dict[str, list[float]] = defaultdict(list)
        self._last_write = time.monotonic()

    def step(self) -> None:
        """Advance the model by one step."""
        before = time.perf_counter()
        costs = self._model.profile_step()
        self._times["mainloop"].append(time.perf_counter() - before)
        seconds, timer = dict.fromkeys(_TIMERS.values(), 0.0), "DynCore"
        for cost in costs:
            timer = _timer_of(cost.module) or timer
            seconds[timer] += cost.seconds
        for timer, spent in seconds.items():
            self._times[timer].append(spent)
        if time.monotonic() - self._last_write > _SECONDS_BETWEEN_WRITES:
            self.write("Ongoing")

    def write(self, status: str = "Finished") -> None:
        """Write the times so far, in the working directory."""
        model, steps = self._model, self._times["mainloop"]
        self._last_write = time.monotonic()
        if model.space.decomposition.rank != 0 or not steps:
            return
        report = {
            "SYPD": len(steps) * model.config.dt_atmos / sum(steps) / 365.0,
            "dt_atmos": model.config.dt_atmos,
            "sim_status": status,
            "setup": {
                "backend": f"python/{model.space.backend}",
                "dataset": self._experiment_name,
                "format_version": 3,
                "git_hash": f"outpace {version('outpace')}",
                "timestamp": self._began.strftime("%d/%m/%Y %H:%M:%S"),
                "timesteps": len(steps),
            },
            "times": {name: {"hits": len(t), "times": t} for name, t in self._times.items()},
        }
        path = Path(self._began.strftime("%Y-%m-%d-%H-%M-%S.json"))
        with writing(path):
            path.write_text(json.dumps(report, indent=4) + "\n")
