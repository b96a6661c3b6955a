"""Finding a component or a suite by its `type`: built in, an entry point, or `module:Name`."""

import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

ENTRY_POINTS = "outpace.components"

BUILT_IN = {
    "microphysics": "outpace.physics.microphysics.component:CloudMicrophysics",
    "subgrid_mixing": "outpace.physics.subgrid_mixing.component:TwoLayerMixing",
    "boundary_layer": "outpace.physics.boundary_layer.component:SeaBoundaryLayer",
    "gfdl_simple_physics": "outpace.physics.simple_physics.component:SimplePhysics",
    "held_suarez": "outpace.physics.held_suarez.component:HeldSuarez",
    "radiation": "outpace.physics.radiation.component:Radiation",
    "grey_radiation": "outpace.physics.grey_radiation.component:GreyRadiation",
    "convection": "outpace.physics.convection.component:BettsMiller",
    "condensation": "outpace.physics.condensation.component:Condensation",
    "sea_surface": "outpace.physics.surface.aquaplanet:SeaSurface",
    "earth_surface": "outpace.physics.surface.earth:EarthSurface",
    "mountain_drag": "outpace.physics.mountain_drag.component:MountainDrag",
    "nudging": "outpace.physics.nudging.component:Nudging",
}

SUITES = {
    "none": (),
    "simple_moist": ("microphysics", "subgrid_mixing", "boundary_layer"),
    "forecast": ("microphysics", {"type": "held_suarez", "surface_cooling_days": 40.0}),
    "aquaplanet": ("grey_radiation", "convection", "condensation", "sea_surface"),
    "earth": (
        "microphysics",
        {"type": "radiation", "convective_clouds": True, "cloud_water": 0.008},
        {"type": "convection", "humidity": 0.6, "time_scale": 10800.0, "ice": True, "clouds": True},
        "mountain_drag",
        "earth_surface",
    ),
    "warm_rain": ({"type": "microphysics", "do_warm_rain_mp": True},),
}

#: The classes that a program has handed over itself, which need not be importable.
_given: dict[str, type] = {}


class NotFound(ValueError):
    """Nothing has that name."""


def known_types() -> list[str]:
    """The names that need no module."""
    return [*BUILT_IN, *SUITES, *entry_points(group=ENTRY_POINTS).names]


def type_of(component: type) -> tuple[str, Path | None]:
    """A `type` by which this process finds a class, and the folder in which another might."""
    kind = f"{component.__module__}:{component.__qualname__}"
    _given[kind] = component
    file = getattr(sys.modules.get(component.__module__), "__file__", None)
    is_loose = file is not None and Path(file).stem == component.__module__
    return kind, Path(str(file)).parent if is_loose else None


def folder_with(kind: str, folders: Iterable[Path]) -> Path | None:
    """The first of these folders that holds the module of a `module:Name`."""
    if ":" not in kind:
        return None
    importlib.invalidate_caches()  # the file may be newer than Python's listing of its folder
    package = kind.partition(":")[0].partition(".")[0]
    for folder in map(os.path.abspath, folders):
        spec = PathFinder.find_spec(package, [folder])
        if spec is not None and spec.origin is not None:
            return Path(folder)
    return None


def find(kind: str, folder: Path | None = None) -> Any:
    """What `kind` names. Its module is that in `folder`, or without one an installed module.

    Raises:
        NotFound: if there is no such thing. What a module raises on import passes through.
    """
    if kind in SUITES:
        return SUITES[kind]
    if kind in _given:
        return _given[kind]
    module_name, _, name = (kind if ":" in kind else _installed(kind)).partition(":")
    if not all(part.isidentifier() for part in f"{module_name}.{name}".split(".")):
        raise NotFound("expected module:Class, where the module is a file's name without .py")
    try:
        module = _import_from(folder, module_name) if folder else import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise NotFound(f"there is no module {module_name}") from None
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise NotFound(f"{getattr(module, '__file__', module_name)} has no {name}") from None


@cache
def _installed(name: str) -> str:
    if name in BUILT_IN:
        return BUILT_IN[name]
    for point in entry_points(group=ENTRY_POINTS, name=name):
        return f"{point.module}:{point.attr}"
    raise NotFound("no component or suite of that name is built in or installed")


def _import_from(folder: Path, name: str) -> ModuleType:
    """A module whose name is taken, as by one from another folder, is imported under another."""
    package, dot, rest = name.partition(".")
    spec = PathFinder.find_spec(package, [str(folder)])
    if spec is None or spec.origin is None:
        raise NotFound(f"there is no module {package} in {folder}")
    holder = getattr(sys.modules.get(package), "__file__", None)
    is_taken = package in sys.modules or package in sys.stdlib_module_names
    if is_taken and not (holder and os.path.realpath(holder) == os.path.realpath(spec.origin)):
        package += "_" + hashlib.sha256(os.fsencode(spec.origin)).hexdigest()[:8]
    sys.path.append(str(folder))  # for the files beside it that it imports
    try:
        if package not in sys.modules:
            _execute(package, spec.origin)
        return import_module(package + dot + rest)
    finally:
        sys.path.remove(str(folder))


def _execute(name: str, file: str) -> None:
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
