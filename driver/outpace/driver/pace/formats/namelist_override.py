"""Pace's `namelist_override`: a Fortran namelist in place of a block of options."""

import os
from pathlib import Path

from outpace.driver.config.fortran_options import DYNAMICS_NAMES, GROUPS
from outpace.driver.config.namelist import parse_namelist
from outpace.driver.config.text_files import read_text
from outpace.driver.config.unchecked import Draft, spelled
from outpace.driver.errors import InputError

_KEY = "namelist_override"
_GROUPS = {
    "dycore_config": ("fv_core_nml", "fv_thermo_nml", "integ_phys_nml"),
    "physics_config": ("gfdl_mp_nml", "gfdl_cloud_microphysics_nml"),
}

#: Entries about the grid and the start, for which the YAML file has its own keys.
_CORE = GROUPS["fv_core_nml"]
_NO_OPTIONS = {*_CORE.read, *_CORE.moved} - {*DYNAMICS_NAMES}


def replace_blocks(draft: Draft) -> None:
    """Fill each block that names a namelist from it. The command line still has the last word."""
    for block, groups in _GROUPS.items():
        options = draft.block(block)
        path = options.pop(_KEY, None)
        if path is None:
            continue
        if not isinstance(path, str | os.PathLike):
            draft.refuse((block, _KEY), f"expected a path, not {spelled(path)}")
            continue
        path = Path(os.path.expanduser(path))
        try:
            entries = parse_namelist(read_text(path), str(path))
        except InputError as error:
            draft.problems += [f"{draft.place((block, _KEY))}: {line}" for line in error.problems]
            continue
        draft.problems += entries.problems
        if not any(group in entries.values for group in groups):
            draft.refuse((block, _KEY), f"{path} has no group {groups[0]}")
        for name in [name for name in options if not draft.is_overridden((block, name))]:
            del options[name]
        for group in groups:
            for name, value in entries.block(group).items():
                if value is not None and name not in options and name not in _NO_OPTIONS:
                    draft.set((block, name), value, entries.place((group, name)))
