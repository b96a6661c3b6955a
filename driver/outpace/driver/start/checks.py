"""Checks across the blocks of a configuration, and against the files that it names."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from outpace.driver.config.backend import complete_backend
from outpace.driver.config.cautions import cautions, deep_top_layer
from outpace.driver.config.grid import GRID, OWN_KEYS, PLANE, SPHERE, GridDetails
from outpace.driver.config.initialization import START
from outpace.driver.config.schema import LENGTH_KEYS, Config, Tracer
from outpace.driver.config.unchecked import Draft, Key
from outpace.driver.errors import InputError
from outpace.driver.io.output.requests import check_outputs, check_variables
from outpace.driver.io.restart.reading import contents
from outpace.driver.io.restart.source import Source
from outpace.driver.model.derived import COLUMN_PREFIX
from outpace.driver.model.fv3_names import PACE_TRACERS
from outpace.driver.model.variables import RESERVED_NAMES
from outpace.driver.pace.formats.variables import check_diagnostics
from outpace.driver.start import grid_and_time
from outpace.fv3core.initial import CASES
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES

#: Tracers that the Fortran treats specially because of their name.
_SPECIAL_TRACERS = ("sfc_clock", "itcz_clock", "theta_d", "w_diff")


def complete(config: Config, draft: Draft, *, whole_steps: bool) -> Config:
    """Record every inconsistency in `draft`, and resolve the defaults that depend on others.

    A check is left out if a key that it needs is already at fault.
    """
    config = complete_backend(config, draft)
    if draft.is_sound("nx_tile", "grid_config.config.grid_type"):
        _check_grid(config, draft)
    if config.layout is not None and draft.is_sound("nx_tile", "ny_tile", "grid_config"):
        with _blaming(draft, ("layout",)):
            grid_and_time.decomposition(config, config.layout, None)
    if not config.initialization.is_restart and "path" in draft.block(*START):
        if config.initialization.config.path != Path(".") and draft.is_sound("initialization"):
            draft.refuse((*START, "path"), "needs initialization.type restart")

    if draft.is_sound("nx_tile", "ny_tile", "nz", "initialization", "grid_config"):
        with _blaming(draft, ("initialization",)):
            config = _with_inputs(config, draft, whole_steps)
    if not config.tracers:
        config = _with_default_tracers(config, ())
    if draft.is_sound("tracers", "dycore_config.nwat"):
        _check_tracers(config, draft)
    if draft.is_sound("tracers", "dycore_config.nwat", "initialization"):
        check_diagnostics(config, draft)
        check_variables(config, draft)
    check_outputs(config, draft)
    _check_ranks(config, draft)
    if not draft.problems:
        for notice in cautions(config):
            draft.notice(notice)
    return config


def _check_grid(config: Config, draft: Draft) -> None:
    details = config.grid_config.config
    other = SPHERE if config.is_plane else PLANE
    for name in OWN_KEYS[other]:
        if getattr(details, name) not in (GridDetails.model_fields[name].default, None):
            draft.refuse((*GRID, name), f"needs grid_type {other}, not {details.grid_type}")
    if not config.is_plane:
        if config.ny_tile not in (None, config.nx_tile):
            draft.refuse(("ny_tile",), f"needs grid_type {PLANE}: a cube's tiles are square")
        if details.stretch is None and details.stretch_factor != 1.0:
            draft.refuse((*GRID, "stretch_factor"), "needs do_schmidt")

    kind = config.initialization.type
    if kind in CASES and CASES[kind].on_plane != config.is_plane:
        place = "the sphere" if config.is_plane else "the periodic plane"
        reason = f"{kind} needs {place}, which is grid_config.config.grid_type {other}"
        if draft.is_sound("initialization.type"):
            draft.refuse(("initialization", "type"), reason)
    if config.is_plane and config.dycore_config.do_held_suarez:
        reason = "relaxes towards a temperature that depends on latitude, so needs the sphere"
        draft.refuse(("dycore_config", "do_held_suarez"), reason)


@contextmanager
def _blaming(draft: Draft, key: Key) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        draft.refuse(key, str(error))
    except InputError as error:
        draft.problems.extend(error.problems)
        draft.faulty.add(key)


def _with_inputs(config: Config, draft: Draft, whole_steps: bool) -> Config:
    source = grid_and_time.restart_source(config)
    with _blaming(draft, (*START, "start_time")):
        _check_times(config, draft, source, whole_steps)
    if source is not None:
        try:
            held = source.tracer_names()
            config = config if config.tracers else _with_default_tracers(config, held)
            stored = contents(source, config)
        except InputError as error:
            raise InputError(*error.problems, *_other_problems(source)) from None
        source.check(stored.values())
        if absent := [name for name in config.tracer_names if name not in stored]:
            draft.notice(f"{source.folder} has no {', '.join(absent)}; starting from the default")
        if unused := [name for name in held if name.lower() not in config.tracer_names]:
            draft.notice(f"{', '.join(unused)} of {source.folder} are not among the tracers")
    with _blaming(draft, ("nz",)):
        levels = grid_and_time.vertical_grid(config, source)
        for notice in deep_top_layer(config, levels):
            draft.notice(notice)
        top = levels.ptop / 100.0
        for name, stream in config.output.items():
            if min(stream.pressure_levels, default=top) < top:
                reason = f"{min(stream.pressure_levels):g} hPa is above the top, at {top:g} hPa"
                draft.refuse(("output", name, "pressure_levels"), reason)
    return config


def _other_problems(source: Source) -> tuple[str, ...]:
    try:
        source.check([])
    except InputError as error:
        return error.problems
    return ()


def _check_times(config: Config, draft: Draft, source: Source | None, whole_steps: bool) -> None:
    start, given = grid_and_time.start_time(config, source), grid_and_time.configured_start(config)
    if given is not None and str(given) != str(start):
        draft.notice(f"the restart's own time, {start}, replaces start_time {given}")
    if not draft.is_sound("dt_atmos", *LENGTH_KEYS):
        return
    length, steps = config.length(start), config.steps(start)
    if not config.is_whole_steps(length):
        fault = f"the run's {length:g} s are not a multiple of {config.dt_atmos:g} s"
        if whole_steps or steps == 0:
            draft.refuse(("dt_atmos",), fault)
        else:
            draft.notice(f"{fault}; it ends after {steps * config.dt_atmos:g} s")
    reached = range(config.first_step, config.first_step + steps)
    if missed := [n for n in config.restart_config.intermediate_restart if n not in reached]:
        draft.notice(f"intermediate_restart: this run has no step {', '.join(map(str, missed))}")


def _with_default_tracers(config: Config, held: tuple[str, ...]) -> Config:
    """Water, then what the restart holds or the output names, and the cloud fraction last."""
    diagnostics = config.diagnostics_config
    asked = [
        *diagnostics.names,
        *diagnostics.derived_names,
        *(name for stream in config.output.values() for name in stream.variables),
        *(name for selection in diagnostics.z_select for name in selection.names),
    ]
    asked = [name.removeprefix(COLUMN_PREFIX) for name in asked]
    is_moist = config.dycore_config.nwat > 0
    names = [
        *(WATER_SPECIES if is_moist else WATER_SPECIES[:1]),
        *(name.lower() for name in held),
        *(PACE_TRACERS[name] for name in asked if name in PACE_TRACERS),
        *([CLOUD_FRACTION] if is_moist else []),
    ]
    ordered = sorted(dict.fromkeys(names), key=lambda name: name == CLOUD_FRACTION)
    tracers = tuple(Tracer.model_construct(name=name) for name in ordered)
    return config.model_copy(update={"tracers": tracers})


def _check_ranks(config: Config, draft: Draft) -> None:
    details = config.comm_config.config
    if config.comm_config.type == "read" and config.dycore_config.fixes_energy:
        draft.refuse(("comm_config", "type"), "a record lacks the global sums that consv_te needs")
    if config.comm_config.type == "null_comm" and draft.is_sound("comm_config"):
        if details.rank >= details.total_ranks:
            reason = f"there is no rank {details.rank} among {details.total_ranks}"
            draft.refuse(("comm_config", "config", "rank"), reason)


def _check_tracers(config: Config, draft: Draft) -> None:
    names, dynamics = config.tracer_names, config.dycore_config
    needed = WATER_SPECIES[: dynamics.nwat] or (() if dynamics.adiabatic else WATER_SPECIES[:1])
    faults = [f"{name} is given twice" for name, count in Counter(names).items() if count > 1]
    if absent := [name for name in needed if name not in names]:
        faults.append(f"nwat = {dynamics.nwat} needs {', '.join(absent)} too")
    faults += [f"the special tracer {n} is not implemented" for n in names if n in _SPECIAL_TRACERS]
    faults += [
        f"{name} is the name of another variable" for name in names if name in RESERVED_NAMES
    ]
    for tracer in config.tracers:
        if tracer.top_value is not None and tracer.top_value * tracer.surface_value <= 0.0:
            faults.append(f"the profile of {tracer.name} needs two nonzero values of one sign")
    if faults:
        draft.refuse(("tracers",), "; ".join(faults))
    for option, count in (("dnats", dynamics.dnats), ("dnrts", dynamics.dnrts)):
        if (count or 0) > len(names):
            draft.refuse(("dycore_config", option), f"is {count}, with {len(names)} tracers")
