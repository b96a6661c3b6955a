"""The names, parameters, module paths, keys and flags of every release are still there."""

import enum
import importlib
import inspect
import json
import pkgutil
import re

import pytest
import yaml

from outpace.driver import InputError, config_from_dict
from tests.driver.cases import outpace
from tests.releases.released import each_release, manual_of, not_in_history

PATH = r"outpace\.(?:util|dsl|fv3core|physics|driver)\b(?:\.\w+)*"
FLAGS = {
    "run": "--overwrite --log-level --log-rank",
    "compile": "",
    "info": "",
    "check": "--processes",
    "examples": "--to",
    "bench": "--steps --rounds --fortran --launcher",
    "plot": "--kind --to --time --level --region",
}
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def changes_in_parameters(function, released):
    """What would break a call that was written for the parameters named in `released`."""
    today = inspect.signature(function).parameters
    changes = [f"{name} is gone" for name in released if name not in today]
    for position, (name, parameter) in enumerate(today.items()):
        if name not in released:
            if parameter.default is parameter.empty and parameter.kind not in VARIADIC:
                changes.append(f"{name} is new and has no default")
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD and released.index(name) != position:
            changes.append(f"{name} has moved")
    return changes


def changes_in(entry, released):
    package, name, *member = entry.split(".")
    module = importlib.import_module(f"outpace.{package}")
    if name not in module.__all__:
        return ["is not in __all__"]
    found = getattr(module, name)
    if member:
        if not hasattr(found, member[0]):
            return ["is gone"]
        found = getattr(found, member[0])
    # The signatures of enumerations and protocols are Python's own, and change with its version.
    if not released or released == ["args", "kwargs"] or isinstance(found, enum.EnumType):
        return []
    return changes_in_parameters(found, released)


@pytest.mark.parametrize("release", each_release())
def test_every_name_keeps_its_parameters(release):
    api = json.loads((release / "api.json").read_text())
    assert "driver.Model.step" in api
    changes = [f"{name}: {change}" for name in api for change in changes_in(name, api[name])]
    assert not changes, "\n".join(changes)


@pytest.mark.parametrize(
    ("today", "changes"),
    [
        (lambda a, b, c=0, *more, d=0: None, []),
        (lambda a: None, ["b is gone"]),
        (lambda b, a: None, ["b has moved", "a has moved"]),
        (lambda a, c=0, b=0: None, ["b has moved"]),
        (lambda a, b, *, c: None, ["c is new and has no default"]),
    ],
)
def test_a_change_of_parameters_is_noticed(today, changes):
    assert changes_in_parameters(today, ["a", "b"]) == changes


@pytest.mark.parametrize("release", each_release())
def test_every_module_path_in_the_manual_still_leads_somewhere(release):
    manual = manual_of(release) or pytest.skip(not_in_history(release))
    text = "\n".join(manual[path] for path in manual if path.endswith(".md") or "examples/" in path)
    paths = set(re.findall(PATH, text))
    for module, names in re.findall(rf"from ({PATH}) import (\w+(?:, \w+)*)", text):
        paths |= {f"{module}.{name}" for name in names.split(", ")}
    assert "outpace.driver.Model" in paths
    lost = []
    for path in sorted(paths):
        try:
            pkgutil.resolve_name(path)
        except (ImportError, AttributeError):
            lost.append(path)
    assert not lost


@pytest.mark.parametrize("release", each_release())
def test_every_key_in_the_manual_is_still_known(release):
    manual = manual_of(release) or pytest.skip(not_in_history(release))
    rows = re.findall(r"^\| `(\S+)` \| (.*?) \|", manual["docs/keys.md"], re.MULTILINE)
    assert ("nz", "32") in rows
    for key, default in rows:
        assert not is_unknown(key, default), key
    assert is_unknown("output.<name>.evry", "") and is_unknown("tracers[].nam", "")


def is_unknown(key, default):
    """Whether a key, as the manual spells it, is refused as such. Its value may be refused."""
    values = yaml.safe_load(default)
    for part in reversed(key.replace("<name>", "mine").split(".")):
        values = {part.removesuffix("[]"): [values] if part.endswith("[]") else values}
    try:
        config_from_dict({"nx_tile": 12} | values)
    except InputError as error:
        return "unknown key" in str(error)
    return False


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_command_keeps_its_flags(command):
    shown = re.findall(r"--[a-z-]+", outpace(command, "--help"))
    assert set(FLAGS[command].split()) <= set(shown)
