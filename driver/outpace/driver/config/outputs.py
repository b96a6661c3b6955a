"""Checks of what a configuration asks to have written, and where."""

from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.io.output import requests
from outpace.driver.io.output.requests import check_outputs
from outpace.driver.model.variables import pace_variables

__all__ = ["check_outputs", "check_variables"]


def check_variables(config: Config, draft: Draft) -> None:
    """Record every name that is no variable of this run."""
    for key, reason in pace_variables(config)[1]:
        if draft.is_sound("nz") or key[-1] != "level":
            draft.problems.append(f"{draft.place(('diagnostics_config', *key))}: {reason}")
    requests.check_variables(config, draft)
