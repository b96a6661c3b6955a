"""Configuration, the model and its time loop, output, restarts, and the command line."""

from typing import TYPE_CHECKING

from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.driver.config import Config, config_from_dict, load_config
    from outpace.driver.errors import InputError, RunError
    from outpace.driver.loop.simulation import simulate
    from outpace.driver.model.model import Model
    from outpace.driver.pace.api import Driver, DriverConfig

__all__ = [
    "Config",
    "Driver",
    "DriverConfig",
    "InputError",
    "Model",
    "RunError",
    "config_from_dict",
    "load_config",
    "simulate",
]

__getattr__ = lazy.exports(
    __name__,
    {
        **dict.fromkeys(("Config", "config_from_dict", "load_config"), "config"),
        **dict.fromkeys(("Driver", "DriverConfig"), "pace.api"),
        **dict.fromkeys(("InputError", "RunError"), "errors"),
        "Model": "model.model",
        "simulate": "loop.simulation",
    },
)
