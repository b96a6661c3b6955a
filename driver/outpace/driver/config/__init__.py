"""One typed configuration, read from YAML with Pace's keys or from a Fortran namelist."""

from typing import TYPE_CHECKING

from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.driver.config.load import config_from_dict, load_config
    from outpace.driver.config.schema import Config

__all__ = ["Config", "config_from_dict", "load_config"]

__getattr__ = lazy.exports(
    __name__, {"Config": "schema", "config_from_dict": "load", "load_config": "load"}
)
