"""Configuration, the model and its time loop, output, restarts, and the command line."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outpace.driver.config import Config, config_from_dict, load_config
    from outpace.driver.errors import InputError, RunError
    from outpace.driver.model import Model
    from outpace.driver.simulation import simulate

__all__ = [
    "Config",
    "InputError",
    "Model",
    "RunError",
    "config_from_dict",
    "load_config",
    "simulate",
]

_HOMES = {
    "Config": "config",
    "config_from_dict": "config",
    "load_config": "config",
    "InputError": "errors",
    "RunError": "errors",
    "Model": "model",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    """Import on first use, since the command line should not wait for GT4Py to show its help."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
