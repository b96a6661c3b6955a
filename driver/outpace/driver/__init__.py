"""Configuration, the model and its time loop, output, restarts, and the command line."""

from typing import TYPE_CHECKING

from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.driver.config.schema import Config
    from outpace.driver.errors import InputError, RunError
    from outpace.driver.loop.simulation import simulate
    from outpace.driver.pace.api import Driver, DriverConfig
    from outpace.driver.start.loading import config_from_dict, load_config
    from outpace.driver.start.model import Model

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
        "Config": "config.schema",
        **dict.fromkeys(("config_from_dict", "load_config"), "start.loading"),
        **dict.fromkeys(("Driver", "DriverConfig"), "pace.api"),
        **dict.fromkeys(("InputError", "RunError"), "errors"),
        "Model": "start.model",
        "simulate": "loop.simulation",
    },
)
