"""One typed configuration, read from YAML with Pace's keys or from a Fortran namelist."""

from outpace.driver.config.load import config_from_dict, load_config
from outpace.driver.config.schema import Config

__all__ = ["Config", "config_from_dict", "load_config"]
