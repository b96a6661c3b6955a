"""A configuration on its way from a file to `Config`, and the faults found in it so far."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from outpace.driver.config.scalars import scalar

Key = tuple[str, ...]

COMMAND_LINE = "command line"

logger = logging.getLogger(__name__)


@dataclass
class Draft:
    """Nested values under the keys of `Config`, with a record of where the user wrote each.

    Attributes:
        source: the name of the file.
        folder: where it lies, and so where its components may.
        origins: the file and the user's own name for a key, where they are not `source` and the
            key itself. An entry also covers the keys below it.
        faulty: the keys that `problems` is about.
        instead: what to do in place of a key or a choice that is refused.
        extra_keys: those that a file may have in a block, besides the keys of `Config`.
    """

    source: str
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Key, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    faulty: set[Key] = field(default_factory=set)
    folder: Path = Path()
    instead: Mapping[str, str] = field(default_factory=dict)
    extra_keys: Callable[[Key], list[str]] = lambda block: []

    def place(self, key: Key) -> str:
        """How a message refers to `key`."""
        for length in range(len(key), 0, -1):
            if key[:length] in self.origins:
                return ".".join((self.origins[key[:length]], *key[length:]))
        return f"{self.source}: {'.'.join(key)}" if key else self.source

    def is_overridden(self, key: Key) -> bool:
        """Whether the value at `key` comes from the command line."""
        return self.place(key).startswith(f"{COMMAND_LINE}: ")

    def refuse(self, key: Key, reason: str) -> None:
        """Record a problem with `key`, unless it has one already."""
        if key not in self.faulty:
            self.problems.append(f"{self.place(key)}: {reason}")
        self.faulty.add(key)

    def notice(self, text: str) -> None:
        """Tell the user something that does not stop the run."""
        logger.warning("%s: %s", self.source, text)

    def is_sound(self, *keys: str) -> bool:
        """Whether no problem is recorded at, above or below any of these dotted keys."""
        return not any(
            all(a == b for a, b in zip(key.split("."), fault, strict=False))
            for key in keys
            for fault in self.faulty
        )

    def block(self, *key: str) -> dict[str, Any]:
        """The mapping at `key`, made empty if it is absent or is something else."""
        values = self.values
        for depth, name in enumerate(key, 1):
            if not isinstance(values.get(name), dict):
                if values.get(name) is not None:
                    self.refuse(key[:depth], f"expected a block of keys, not {values[name]!r}")
                values[name] = {}
            values = values[name]
        return values

    def set(self, key: Key, value: Any, origin: str) -> None:
        """Set a value that the user wrote at `origin`."""
        self.block(*key[:-1])[key[-1]] = value
        self.origins[key] = origin

    def take_fixed(
        self, key: Key, implemented: Mapping[str, Any], instead: Mapping[str, str]
    ) -> None:
        """Remove from a block the options that have one implemented value; refuse any other."""
        values = self.block(*key)
        for name in [name for name in values if name in implemented]:
            if reason := fixed_refusal(values.pop(name), implemented[name]):
                self.refuse((*key, name), reason + advice(name, instead))


def advice(refused: Any, instead: Mapping[str, str]) -> str:
    """A clause that says what to do in place of something refused, where there is a way."""
    return f"; {instead[str(refused)]}" if str(refused) in instead else ""


def fixed_refusal(value: Any, implemented: Any) -> str | None:
    """Why `value` cannot stand for an option that has one implemented value, if it cannot."""
    if scalar(value) == implemented:
        return None
    return f"{spelled(value)} is not implemented; only {spelled(implemented)} is"


def spelled(value: Any) -> str:
    """A value as a configuration file has it."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
