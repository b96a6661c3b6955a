"""The groups of a namelist, each sorted into keys, refused, or left unread with a notice."""

import difflib

from outpace.driver.config.fortran_options import (
    FEATURES,
    GROUPS,
    HARMLESS_GROUPS,
    OFF_UNLESS_POSITIVE,
)
from outpace.driver.config.scalars import scalar
from outpace.driver.config.unchecked import Draft, fixed_refusal
from outpace.driver.errors import suggestion
from outpace.driver.start import solo_physics

_MAIN = "main_nml"

#: Where the full SHiELD and UFS models may keep the time step and the length of the run.
_TIMING = "coupler_nml"

#: The groups of those models that hold something which Outpace lacks.
_LACKING = {
    "gfs_physics_nml": "the GFS physics",
    "gfdl_cloud_microphysics_nml": "an older GFDL microphysics; today's reads gfdl_mp_nml",
    "ocean_nml": "a mixed-layer ocean",
    "namsfc": "surface climatologies",
    "amip_interp_nml": "observed sea temperatures",
    "cires_ugwp_nml": "gravity-wave drag",
    **dict.fromkeys(("nam_stochy", "nam_sfcperts", "nam_sppperts"), "stochastic physics"),
}


def sort_groups(entries: Draft, draft: Draft) -> None:
    """Move each entry that has a key of its own into `draft`, and judge all that have none."""
    is_full = _is_of_a_full_model(entries)
    if is_full:
        _refuse_full_model(entries)
    has_simple_physics = scalar(entries.block(solo_physics.SWITCH[0]).get(solo_physics.SWITCH[1]))
    for group, given in list(entries.values.items()):
        if group in solo_physics.OWN_GROUPS and not has_simple_physics:
            if given:
                draft.notice(f"{group} has no effect without {solo_physics.SWITCH[1]}")
        elif group in GROUPS:
            _sort_group(group, entries, draft, is_full)
        elif group in HARMLESS_GROUPS or is_full:
            continue
        elif meant := _misspelt(group, entries):
            entries.refuse((group,), f"not a group of the FV3 solo model; did you mean {meant}?")
        else:
            draft.notice(f"{group} has no effect, since the FV3 solo model does not read it")


def _is_of_a_full_model(entries: Draft) -> bool:
    has_step = "dt_atmos" in entries.block(_MAIN) and not entries.is_overridden((_MAIN, "dt_atmos"))
    return not has_step and any(group in entries.values for group in (_TIMING, *_LACKING))


def _refuse_full_model(entries: Draft) -> None:
    """Its timing is borrowed, so that every other fault is found too."""
    entries.problems.append(
        f"{entries.source}: this is a namelist of the full SHiELD or UFS model, of which Outpace "
        "has only the dynamical core and the GFDL microphysics. To run those with one of its own "
        "suites, such as physics=simple_moist, make the changes below"
    )
    for group, feature in _LACKING.items():
        if group in entries.values:
            entries.refuse((group,), f"remove this group, which is for {feature}")
    main, kept = entries.block(_MAIN), (*GROUPS[_MAIN].moved, "calendar")
    timing = {k: v for k, v in entries.values.get(_TIMING, {}).items() if k in kept}
    if timing:
        entries.refuse((_TIMING,), f"rename it to {_MAIN}, and keep only {', '.join(timing)}")
    if "dt_atmos" not in timing:
        entries.refuse((_MAIN, "dt_atmos"), "add this group, with dt_atmos and the run's length")
    for name in timing.keys() - main.keys():
        entries.set((_MAIN, name), timing[name], entries.place((_TIMING, name)))


def _misspelt(group: str, entries: Draft) -> str | None:
    """The group that the file lacks and that this one's name is close to, if there is one."""
    absent = {name.removesuffix("_nml"): name for name in GROUPS if not entries.values.get(name)}
    near = difflib.get_close_matches(group.removesuffix("_nml"), absent, n=1, cutoff=0.72)
    return absent[near[0]] if near else None


def _sort_group(name: str, entries: Draft, draft: Draft, is_full: bool) -> None:
    group = GROUPS[name]
    for entry, given in entries.block(name).items():
        value = scalar(given)
        if value is None:
            continue  # `name = ,` keeps the default
        if entry in group.moved:
            draft.set(tuple(group.moved[entry].split(".")), value, entries.place((name, entry)))
        elif entry in group.fixed:
            is_off = entry in OFF_UNLESS_POSITIVE and isinstance(value, int | float) and value <= 0
            if not is_off and (reason := fixed_refusal(value, group.fixed[entry])):
                lack = f", since Outpace lacks {FEATURES[entry]}" if entry in FEATURES else ""
                entries.refuse((name, entry), reason + lack)
        elif entry not in group.names:
            if homes := [other for other in GROUPS if entry in GROUPS[other].names]:
                hint = f"; it belongs in {homes[0]}"
            elif is_full:
                hint = " in this version of FV3; remove it"
            else:
                hint = suggestion(entry, group.names)
            entries.refuse((name, entry), f"unknown option{hint}")
