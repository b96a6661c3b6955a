"""Configuration, the model and its time loop, output, restarts, and the command line."""

from typing import TYPE_CHECKING

from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.driver.config import Config, config_from_dict, load_config
    from outpace.driver.errors import InputError, RunError
    from outpace.driver.model import Model
    from outpace.driver.pace_driver import Driver, DriverConfig
    from outpace.driver.simulation import simulate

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
        **dict.fromkeys(("Driver", "DriverConfig"), "pace_driver"),
        **dict.fromkeys(("InputError", "RunError"), "errors"),
        "Model": "model",
        "simulate": "simulation",
    },
)
