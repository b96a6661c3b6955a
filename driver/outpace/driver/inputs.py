"""What a configuration refers to: its restart, its levels and its start time."""

from outpace.driver.clock import ModelTime
from outpace.driver.config.schema import Config
from outpace.driver.restart import layout
from outpace.driver.restart.sources import Source, open_source
from outpace.fv3core.grid import VerticalGrid, built_in_levels, read_levels

DEFAULT_START = "2000-01-01"


def restart_source(config: Config) -> Source | None:
    """The restart that the run starts from, if any."""
    if not config.initialization.is_restart:
        return None
    return open_source(config.initialization.config.path, config.nx_tile, config.nz)


def vertical_grid(config: Config, source: Source | None) -> VerticalGrid:
    """The levels of the restart, else those of a file, else built-in ones."""
    details = config.grid_config.config
    if source is not None and source.levels_file is not None:
        return read_levels(source.levels_file, config.nz)
    if details.restart_path is not None:
        return read_levels(details.restart_path / layout.LEVELS, config.nz)
    if details.eta_file is not None:
        return read_levels(details.eta_file, config.nz)
    return built_in_levels(config.nz, details.npz_type)


def configured_start(config: Config) -> ModelTime | None:
    """The start time that the configuration itself gives, if any."""
    details = config.initialization.config
    if details.start_time is None:
        return None
    return ModelTime.parse(details.start_time, details.calendar)


def start_time(config: Config, source: Source | None) -> ModelTime:
    """The time of the restart, else that of the configuration."""
    calendar, time = config.initialization.config.calendar, configured_start(config)
    if source is not None:
        time = source.time(calendar, time)
    return time or ModelTime.parse(DEFAULT_START, calendar)
