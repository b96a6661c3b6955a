"""Where a run lies in time: what its earlier parts covered, its end, and its intervals."""

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.schedule import Schedule
from outpace.driver.config.schema import LENGTH_KEYS, Config
from outpace.driver.config.unchecked import Draft
from outpace.driver.io.restart.manifest import manifest_of_start


def placed_in_time(config: Config, draft: Draft, start: ModelTime) -> Config:
    """Check the keys that name a time, and take the elapsed time from the restart."""
    for key in ("end_date", "length_from"):
        try:
            given = ModelTime.parse(getattr(config, key) or str(start), start.calendar)
        except ValueError as error:
            draft.refuse((key,), str(error))
            config = config.model_copy(update={key: None})
            continue
        if key == "end_date" and given.since(start) < 0.0:
            draft.refuse((key,), f"{given} is before the start, {start}")
        elif key == "length_from" and given.since(start) > 0.0:
            draft.refuse((key,), f"{given} is after the start, {start}")
    if config.end_date and (lengths := [key for key in LENGTH_KEYS if getattr(config, key)]):
        draft.refuse(("end_date",), f"cannot go with {lengths[0]}; give the end or the length")
    if not draft.is_sound("dt_atmos"):
        return config

    manifest = manifest_of_start(config)
    if config.elapsed_seconds is None and manifest and manifest.is_continued_by(config):
        if manifest.elapsed != config.elapsed(config.first_step):
            config = config.model_copy(update={"elapsed_seconds": manifest.elapsed})
    intervals = {f"output.{name}.every": stream.every for name, stream in config.output.items()}
    for key, interval in (
        intervals | {"restart_config.interval": config.restart_config.interval}
    ).items():
        is_refused = isinstance(interval, float) and not config.is_whole_steps(interval)
        if not is_refused and not Schedule(interval, config, start).falls_on_steps:
            draft.notice(
                f"{key}: steps of {config.dt_atmos:g} s from {start} miss the ends of these "
                "intervals, so each ends with the first step after its time"
            )
    return config
