"""The key `physics`: a list of components, and the switches of FV3 that stand for some of them."""

import os
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from outpace.driver.config.faults import checked_block
from outpace.driver.config.key_types import Block, LocalPath
from outpace.driver.config.typography import plain
from outpace.driver.config.unchecked import Draft, Key, spelled
from outpace.driver.errors import InputError, suggestion
from outpace.fv3core.options import DynamicsOptions
from outpace.physics import lookup
from outpace.physics.component import Component
from outpace.physics.declarations import ENTRY_KEYS, check_class
from outpace.physics.microphysics.options import MicrophysicsOptions

PHYSICS = "physics"
MICROPHYSICS = "microphysics"

#: The key of `dycore_config` that turns each built-in component on, in the order of FV3.
SWITCHES = {
    MICROPHYSICS: "do_inline_mp",
    "subgrid_mixing": "fv_sg_adj",
    "boundary_layer": "do_reed_sim_phys",
    "held_suarez": "do_held_suarez",
}

_DEEPEST_SUITE = 8


class ComponentEntry(Block):
    """A component of a run. Any further keys are its options."""

    model_config = ConfigDict(extra="allow")

    type: str = Field(description="A built-in name, an entry point, or `module:Class`")
    name: str = Field(
        default="", description="For messages and overrides; by default its type, or its class's"
    )
    found_in: LocalPath | None = Field(
        default=None,
        description="The folder of its module; by default that of the configuration, the working "
        "directory, or wherever Python finds it",
    )

    @property
    def options(self) -> dict[str, Any]:
        """As a file has them."""
        return dict(self.model_extra or {})

    def component_class(self) -> Any:
        """The subclass of `Component` that it names."""
        try:
            return lookup.find(self.type, self.found_in)
        except lookup.NotFound as error:  # on a rank other than the one that read the file
            raise InputError(f"cannot find the component {self.type}: {error}") from None


def switched_on(dynamics: DynamicsOptions) -> Iterator[ComponentEntry]:
    """The components that FV3's switches ask for."""
    asked: dict[str, dict[str, Any]] = {}
    if dynamics.calls_inline_physics:
        asked[MICROPHYSICS] = {}
    if dynamics.fv_sg_adj > 0:
        layers = max(dynamics.n_sponge, 0)
        asked["subgrid_mixing"] = {"time_scale": dynamics.fv_sg_adj, "layers": layers}
        if dynamics.sg_cutoff > 0.0:
            reach = {"cutoff": dynamics.sg_cutoff, "surface_pressure": dynamics.p_ref}
            asked["subgrid_mixing"] |= {"layers": None, **reach}
    if dynamics.do_reed_sim_phys:
        asked["boundary_layer"] = {}
    if dynamics.do_held_suarez:
        asked["held_suarez"] = {"upper_atmosphere": dynamics.do_strat_hs_forcing}
    for kind, options in asked.items():
        yield ComponentEntry(type=kind, name=kind, **options)


def set_option(draft: Draft, key: Key, value: Any, origin: str) -> None:
    """Set `physics.<name>.<option>`. The name may also be a position in the list."""
    entries = _entries(draft)
    named = {str(n): entry for n, entry in enumerate(entries)} | {e["name"]: e for e in entries}
    if len(key) == 3 and key[1] in named and key[2] not in ENTRY_KEYS:
        named[key[1]][key[2]] = value
        draft.origins[PHYSICS, named[key[1]]["name"], key[2]] = origin
    elif draft.is_sound(PHYSICS):
        listed = ", ".join(entry["name"] for entry in entries) or "none"
        draft.problems.append(f"{origin}: expected physics.NAME.OPTION; the names are: {listed}")


def complete_physics(draft: Draft) -> None:
    """Find each component, check its options, and give FV3's switches the defaults that follow."""
    if draft.values.get(PHYSICS) is None:
        return
    entries, dynamics = _entries(draft), draft.block("dycore_config")
    if draft.is_overridden((PHYSICS,)):  # it then replaces all of the file's physics
        for switch in (*SWITCHES.values(), "do_intermediate_phys"):
            if not draft.is_overridden(("dycore_config", switch)):
                dynamics.pop(switch, None)
    for entry in entries:
        if entry["type"] == MICROPHYSICS:
            _move_microphysics_options(draft, entry)
        _check_options(draft, entry)
    is_listed = any(entry["type"] == MICROPHYSICS for entry in entries)
    dynamics.setdefault("do_inline_mp", is_listed)
    is_called = dynamics["do_inline_mp"] or dynamics.get("do_sat_adj")
    dynamics.setdefault("do_intermediate_phys", bool(is_called))


def _entries(draft: Draft) -> list[dict[str, Any]]:
    """Bring `physics` into its full form: a list of blocks, each found and with a name."""
    given = draft.values.get(PHYSICS)
    if given is None:
        return []
    entries: dict[str, dict[str, Any]] = {}
    for position, item in enumerate(given if isinstance(given, list | tuple) else [given]):
        try:
            for entry in _expanded(item, draft.folder, _DEEPEST_SUITE):
                if entries.setdefault(entry["name"], entry) is not entry:
                    raise ValueError(f"{entry['name']} is listed twice; give one another `name`")
        except ValueError as error:
            draft.refuse((PHYSICS, str(position)), str(error))
    draft.values[PHYSICS] = list(entries.values())
    return list(entries.values())


def _expanded(item: Any, folder: Path, depth: int) -> Iterator[dict[str, Any]]:
    """The component that `item` names, or those of the suite that it names."""
    entry = dict(item) if isinstance(item, dict | ComponentEntry) else {"type": item}
    if isinstance(entry.get("type"), type):
        entry["type"], entry["found_in"] = lookup.type_of(entry["type"])
    if isinstance(entry.get("type"), Component):
        raise ValueError("give a component's class, not an instance of it")
    if not isinstance(entry.get("type"), str):
        raise ValueError(f"expected a name, or a block with a `type`, not {spelled(item)}")
    kind = entry["type"] = plain(entry["type"]).strip()
    if kind.lower() in (*lookup.BUILT_IN, *lookup.SUITES):
        kind = entry["type"] = kind.lower()
    given = [Path(os.path.expanduser(str(entry["found_in"])))] if entry.get("found_in") else []
    found, home = _find(kind, [*given, folder, Path()])

    if isinstance(found, list | tuple):
        if extra := [key for key in entry if key not in ("type", "found_in")]:
            raise ValueError(f"{kind} is a suite, so takes no {extra[0]}; list its components")
        if depth == 0:
            raise ValueError(f"the suite {kind} contains itself")
        for part in found:
            yield from _expanded(part, home or folder, depth - 1)
        return
    try:
        check_class(found)
    except ValueError as error:
        raise ValueError(f"{kind}: {error}") from None
    name = entry.get("name") or _default_name(kind)
    if not re.fullmatch(r"[a-z][a-z0-9_]*", str(name)):
        raise ValueError(f"a component's `name` has only a to z, digits and _, unlike {name!r}")
    yield entry | {"name": name, "found_in": home}


def _find(kind: str, folders: list[Path]) -> tuple[Any, Path | None]:
    home = lookup.folder_with(kind, folders)
    try:
        return lookup.find(kind, home), home
    except lookup.NotFound as error:
        if ":" not in kind:
            hint = suggestion(kind, lookup.known_types()) or "; write your own as module:Class"
        elif home is None:
            places = ", ".join(dict.fromkeys(map(os.path.abspath, folders)))
            hint = f" (searched: {places}, and Python's path)"
        else:
            hint = ""
        raise ValueError(f"cannot find the component {kind}: {error}{hint}") from None
    except Exception as error:  # from the user's own module
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name == "<module>"]
        place = f"{own[0].filename}, line {own[0].lineno}: " if own else ""
        reason = f"{place}{type(error).__name__}: {error}"
        raise ValueError(f"cannot import the component {kind}: {reason}") from None


def _default_name(kind: str) -> str:
    """`my_module:NewtonianCooling` is newtonian_cooling."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", re.split(r"[:.]", kind)[-1])
    return words.lower().replace("-", "_").lstrip("_")


def _move_microphysics_options(draft: Draft, entry: dict[str, Any]) -> None:
    """They have one home, `physics_config`, which namelists and overrides also fill."""
    home = draft.block("physics_config")
    for option in [key for key in entry if key in MicrophysicsOptions.model_fields]:
        value, here, there = (
            entry.pop(option),
            (PHYSICS, entry["name"], option),
            ("physics_config",),
        )
        if draft.is_overridden((*there, option)):
            continue
        if home.get(option, value) != value and not draft.is_overridden(here):
            draft.refuse(here, f"is {value}, but physics_config.{option} is {home[option]}")
        draft.set((*there, option), value, draft.place(here))


def _check_options(draft: Draft, entry: dict[str, Any]) -> None:
    """Every default is written out, so that a restart keeps it."""
    key, kind = (PHYSICS, entry["name"]), lookup.find(entry["type"], entry["found_in"])
    given = {name: entry.pop(name) for name in list(entry) if name not in ENTRY_KEYS}
    if (options := checked_block(kind.Options, given, draft, key)) is not None:
        is_whole = entry["type"] != MICROPHYSICS
        try:
            entry |= options.model_dump(mode="json", by_alias=True, exclude_unset=not is_whole)
        except ValueError as error:
            draft.refuse(key, f"its options cannot be written into a restart: {error}")
