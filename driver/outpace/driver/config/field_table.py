"""The atmosphere's tracers in an FMS `field_table`, or in its YAML form."""

import re
from pathlib import Path
from typing import Any

from outpace.driver.config.scalars import scalar
from outpace.driver.config.text_files import read_text
from outpace.driver.config.typography import plain
from outpace.driver.config.yaml_files import parse_yaml
from outpace.driver.errors import InputError, suggestion

_TOKEN = re.compile(r"""#.*|!.*|"[^"]*"|'[^']*'|["']|/|[^\s,"'/#!]+""")
_MODELS = ("atmos_mod", "land_mod", "ocean_mod", "ice_mod", "coupler_mod")

#: Where an entry stands, and the words of each of its lines in lower case.
_Entry = tuple[str, list[list[str]]]


def read_field_table(path: Path) -> list[dict[str, Any]]:
    """The tracers in their order, as entries of `Config.tracers`."""
    tracers = []
    problems = []
    entries = _yaml_entries(path) if path.suffix == ".yaml" else _entries(path)
    for place, (header, *methods) in entries:
        try:
            if name := _atmospheric_tracer(header):
                tracers.append({"name": name, **_settings(methods)})
        except ValueError as error:
            problems.append(f"{path}, {place}: {error}")
    if not tracers and not problems:
        problems.append(f'{path}: holds no entry "TRACER", "atmos_mod", "<name>"')
    if problems:
        raise InputError(*problems)
    return tracers


def _entries(path: Path) -> list[_Entry]:
    entries: list[_Entry] = []
    is_open = False
    for number, line in enumerate(plain(read_text(path)).lower().split("\n"), 1):
        tokens = [token for token in _TOKEN.findall(line) if token[0] not in "#!"]
        if '"' in tokens or "'" in tokens:
            raise InputError(f"{path}, line {number}: a quote is not closed")
        words = [token.strip("\"' \t") for token in tokens if token != "/"]
        if words and is_open and words[0] == "tracer":
            raise InputError(f"{path}, line {number}: the entry above does not end with /")
        if words and not is_open:
            entries.append((f"line {number}", []))
            is_open = True
        if words:
            entries[-1][1].append(words)
        if tokens[-1:] == ["/"]:
            is_open = False
    return entries


def _yaml_entries(path: Path) -> list[_Entry]:
    problems: list[str] = []
    document = parse_yaml(read_text(path), str(path), problems)
    if problems:
        raise InputError(*problems)
    entries: list[_Entry] = []
    for kind in _listed(document, "field_table", "field_type", path):
        for model in _listed(kind, "modlist", "model_type", path):
            for field in _listed(model, "varlist", "variable", path):
                header = [kind["field_type"], model["model_type"], field["variable"]]
                lines = [header, *([method, *_words(field[method])] for method in field)]
                words = [[plain(str(word)).strip().lower() for word in line] for line in lines]
                entries.append((f"variable {field['variable']}", words))
    return entries


def _listed(block: Any, key: str, name: str, path: Path) -> list[dict[str, Any]]:
    items = block.get(key) if isinstance(block, dict) else None
    if not isinstance(items, list) or not all(isinstance(i, dict) and name in i for i in items):
        raise InputError(f"{path}: expected `{key}`, with a list of items that each have `{name}`")
    return items


def _words(method: Any) -> list[Any]:
    """A method's value, and its parameters as the other form spells them."""
    method = method[0] if isinstance(method, list) and method else method
    if not isinstance(method, dict):
        return [method]
    return [method.get("value"), *(f"{name}={value}" for name, value in method.items())]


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


def _settings(methods: list[list[str]]) -> dict[str, Any]:
    """Read the methods that the dynamics heeds. The others describe, or steer other physics."""
    values: dict[str, Any] = {}
    for method, *arguments in methods:
        if method == "tracer_type" and arguments[:1] != ["prognostic"]:
            raise ValueError("only tracer_type prognostic is implemented")
        if method == "instances":
            raise ValueError("instances is not implemented; give each tracer its own entry")
        if method == "adjust_mass":
            if arguments[:1] not in (["true"], ["false"]):
                raise ValueError("adjust_mass must be true or false")
            values["adjust_mass"] = arguments[0] == "true"
        if method != "profile_type":
            continue
        if arguments[:1] not in (["fixed"], ["profile"]):
            raise ValueError("profile_type must be fixed or profile")
        given = dict(re.findall(r"(\w+)\s*=\s*([^\s,]+)", " ".join(arguments[1:])))
        values["surface_value"] = scalar(given.get("surface_value", 0.0))
        if arguments[0] == "profile":
            values["top_value"] = scalar(given.get("top_value", 0.0))
    return values
