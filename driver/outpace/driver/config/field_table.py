"""The atmosphere's tracers in an FMS `field_table`."""

import re
from pathlib import Path
from typing import Any

from outpace.driver.config.scalars import scalar
from outpace.driver.config.text_files import read_text
from outpace.driver.config.typography import plain
from outpace.driver.errors import InputError, suggestion

_TOKEN = re.compile(r"""#.*|!.*|"[^"]*"|'[^']*'|["']|/|[^\s,"'/#!]+""")
_MODELS = ("atmos_mod", "land_mod", "ocean_mod", "ice_mod", "coupler_mod")


def read_field_table(path: Path) -> list[dict[str, Any]]:
    """The tracers in their order, as entries of `Config.tracers`."""
    tracers = []
    problems = []
    for line, (header, *methods) in _entries(path):
        try:
            if name := _atmospheric_tracer(header):
                tracers.append({"name": name, **_initial_values(methods)})
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}")
    if not tracers and not problems:
        problems.append(f'{path}: holds no entry "TRACER", "atmos_mod", "<name>"')
    if problems:
        raise InputError(*problems)
    return tracers


def _entries(path: Path) -> list[tuple[int, list[list[str]]]]:
    """Each entry's first line number, and the words of its lines in lower case."""
    entries: list[tuple[int, list[list[str]]]] = []
    is_open = False
    for number, line in enumerate(plain(read_text(path)).lower().split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] not in "#!"]
        if '"' in tokens or "'" in tokens:
            raise InputError(f"{path}, line {number}: a quote is not closed")
        words = [token.strip("\"' \t") for token in tokens if token != "/"]
        if words and is_open and words[0] == "tracer":
            raise InputError(f"{path}, line {number}: the entry above does not end with /")
        if words and not is_open:
            entries.append((number, []))
            is_open = True
        if words:
            entries[-1][1].append(words)
        if tokens[-1:] == ["/"]:
            is_open = False
    return entries


def _atmospheric_tracer(header: list[str]) -> str | None:
    if len(header) < 3:
        raise ValueError('an entry starts with three words, such as "TRACER", "atmos_mod", "sphum"')
    kind, model, name = header[:3]
    if model not in _MODELS:
        raise ValueError(f"unknown model {model}{suggestion(model, _MODELS)}")
    if model != "atmos_mod":
        return None
    if kind != "tracer":
        raise ValueError(f"unknown kind of field {kind}; the atmosphere has only TRACER")
    return name


def _initial_values(methods: list[list[str]]) -> dict[str, Any]:
    """Read the methods that the dynamics heeds. The others describe, or steer other physics."""
    values: dict[str, Any] = {}
    for method, *arguments in methods:
        if method == "tracer_type" and arguments[:1] != ["prognostic"]:
            raise ValueError("only tracer_type prognostic is implemented")
        if method != "profile_type":
            continue
        if arguments[:1] not in (["fixed"], ["profile"]):
            raise ValueError("profile_type must be fixed or profile")
        given = dict(re.findall(r"(\w+)\s*=\s*([^\s,]+)", " ".join(arguments[1:])))
        values = {"surface_value": scalar(given.get("surface_value", 0.0))}
        if arguments[0] == "profile":
            values["top_value"] = scalar(given.get("top_value", 0.0))
    return values
