"""Pace's timing file."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from outpace.driver.errors import writing
from outpace.driver.model import Model


def write_timing(model: Model, step_seconds: Sequence[float]) -> None:
    """Write `<date and time>.json` in the working directory, with this process's step times."""
    now, config = datetime.now(), model.config
    report = {
        "SYPD": len(step_seconds) * config.dt_atmos / sum(step_seconds) / 365.0,
        "dt_atmos": config.dt_atmos,
        "sim_status": "Finished",
        "setup": {
            "backend": f"python/{model.space.backend}",
            "dataset": config.performance_config.experiment_name,
            "format_version": 3,
            "timestamp": now.strftime("%d/%m/%Y %H:%M:%S"),
            "timesteps": len(step_seconds),
        },
        "times": {"mainloop": {"hits": len(step_seconds), "times": list(step_seconds)}},
    }
    path = Path(now.strftime("%Y-%m-%d-%H-%M-%S.json"))
    with writing(path):
        path.write_text(json.dumps(report, indent=4) + "\n")
