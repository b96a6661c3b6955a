"""The spellings of Pace's successor, NOAA-GFDL/pace, mapped onto the keys of `Config`."""

import re
from pathlib import Path
from typing import Any

from outpace.driver.config.grid import GRID, PLANE, GridDetails
from outpace.driver.config.initialization import START
from outpace.driver.config.scalars import scalar
from outpace.driver.config.unchecked import Draft, spelled
from outpace.driver.errors import suggestion
from outpace.fv3core.initial import CASES
from outpace.fv3core.initial.case import ShallowCase
from outpace.fv3core.options import SHALLOW_WATER_DEFAULTS
from outpace.physics.microphysics.options import MicrophysicsOptions

DYNAMICS, PHYSICS, DIAGNOSTICS = "dycore_config", "physics_config", "diagnostics_config"

#: The keys that `translate` reads and removes, by block.
READ: dict[tuple[str, ...], tuple[str, ...]] = {(DYNAMICS,): ("u_max",), (PHYSICS,): ("schemes",)}

#: Pace's names for our cases. Ours are taken too.
_CASES = {
    "baroclinic_instability": "baroclinic",
    "baroclinic_steady": "steady_state",
    "rossby": "rossby_haurwitz",
}
_MICROPHYSICS = ("gfs_microphysics", "gfdl_cloud_microphysics")

#: FV3's speed of the fastest wave on a plane, in m/s, from which it chooses `n_split`.
_WAVE_SPEED = 350.0

#: Stencils or orchestrated; the code generator; the device; the order of the loops.
_BACKEND = re.compile(r"(st|orch):(\w+):(cpu|gpu)(?::([ijk]{3}))?")

_DIAG_TABLE = "diag_table.yaml"


def translate(draft: Draft) -> None:
    """Rewrite `draft` in place. The backend is at its top level by now."""
    if draft.block(*GRID).get("eta_file") == "None":
        del draft.block(*GRID)["eta_file"]
    _take_backend(draft)
    _take_schemes(draft)
    _take_wave_speed(draft)
    _take_case(draft)
    _take_diag_manager(draft)


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _is_plane(draft: Draft) -> bool:
    return bool(scalar(draft.block(*GRID).get("grid_type")) == PLANE)


def _take_backend(draft: Draft) -> None:
    match = _BACKEND.fullmatch(_word(draft.values.get("backend")))
    if match is None:
        return
    strategy, generator, device, order = match.groups()
    if generator == "dace" or (generator, device) == ("gt", "gpu"):
        name = f"{generator}:{device}"
    elif device == "gpu":
        name = "cuda"
    elif generator == "gt":
        name = "gt:cpu_kfirst" if (order or "").endswith("k") else "gt:cpu_ifirst"
    elif generator in ("numpy", "python", "debug"):
        name = "numpy"
    else:
        return
    draft.values["backend"] = name
    if strategy == "orch" and generator == "dace":
        draft.values.setdefault("orchestrate", True)


def _take_schemes(draft: Draft) -> None:
    schemes = draft.block(PHYSICS).pop("schemes", None)
    if schemes is None:
        return
    schemes = schemes if isinstance(schemes, list) else [schemes]
    if others := [str(scheme) for scheme in schemes if _word(scheme) not in _MICROPHYSICS]:
        reason = "is not implemented; there is GFS_microphysics, and the components of `physics`"
        draft.refuse((PHYSICS, "schemes"), f"{', '.join(others)} {reason}")
    elif not schemes:
        draft.block(DYNAMICS).setdefault("do_inline_mp", False)


def _take_wave_speed(draft: Draft) -> None:
    dynamics = draft.block(DYNAMICS)
    speed = scalar(dynamics.pop("u_max", _WAVE_SPEED))
    if isinstance(speed, bool) or not isinstance(speed, int | float):
        draft.refuse((DYNAMICS, "u_max"), f"should be a number, but it is {spelled(speed)}")
    elif speed != _WAVE_SPEED and _is_plane(draft) and not scalar(dynamics.get("n_split")):
        reason = (
            f"serves only to choose n_split, which is done for {_WAVE_SPEED:g} m/s; set n_split"
        )
        draft.refuse((DYNAMICS, "u_max"), reason)


def _take_case(draft: Draft) -> None:
    start, key = draft.block("initialization"), (*START, "case")
    if _word(start.get("type")) != "analytic":
        if draft.is_overridden(("initialization", "type")) and not draft.is_overridden(key):
            draft.block(*START).pop("case", None)  # of the type that the file was written for
        return
    given = _word(draft.block(*START).pop("case", "baroclinic"))
    name = _CASES.get(given, given)
    if name not in CASES:
        draft.refuse(key, f"there is no case {given}{suggestion(given, [*_CASES, *CASES])}")
        del start["type"]
        return
    if name == "baroclinic" and _is_plane(draft):
        name = "baroclinic_column"
        latitude = draft.block(*GRID).get("deglat", GridDetails().deglat)
        draft.block(*START).setdefault("column_lat", latitude)
        draft.notice(f"a plane has no {given} wave; every column is that of the case at deglat")
    draft.set(("initialization", "type"), name, draft.place(key))
    if issubclass(CASES[name], ShallowCase):
        _drop_the_air(draft)


def _drop_the_air(draft: Draft) -> None:
    """Pace's file for shallow water spells out the levels and options of an atmosphere too."""
    of_air = {*SHALLOW_WATER_DEFAULTS, "do_sat_adj", *MicrophysicsOptions.model_fields}
    keys = [("nz",), (*GRID, "eta_file"), *((PHYSICS, name) for name in draft.block(PHYSICS))]
    keys += [(DYNAMICS, name) for name in draft.block(DYNAMICS) if name in of_air]
    keys = [k for k in keys if k[-1] in draft.block(*k[:-1]) and not draft.is_overridden(k)]
    for key in keys:
        del draft.block(*key[:-1])[key[-1]]
    if keys:
        names = ", ".join(dict.fromkeys(key[-1] for key in keys))
        draft.notice(f"shallow water is one layer with no physics, so it does not read {names}")


def _take_diag_manager(draft: Draft) -> None:
    """FMS's table then says what is written, how often and in which precision."""
    block = draft.block(DIAGNOSTICS)
    if _word(block.get("output_format")) != "diag_manager":
        return
    origin = draft.place((DIAGNOSTICS, "output_format"))
    for name in ("output_format", "names", "precision"):
        block.pop(name, None)
    folder = block.pop("path", None)
    for name in [name for name in ("derived_names", "z_select") if block.get(name)]:
        draft.refuse((DIAGNOSTICS, name), f"diag_manager writes only what {_DIAG_TABLE} lists")
    if "diag_table" not in draft.values:
        path = Path(_DIAG_TABLE) if Path(_DIAG_TABLE).exists() else draft.folder / _DIAG_TABLE
        draft.set(("diag_table",), {"path": path, "folder": folder or "."}, origin)
