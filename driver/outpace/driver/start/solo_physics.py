"""The component that a namelist's `do_gfdl_sim_phys` asks for, among the others."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from outpace.driver.config.fortran_options import GROUPS
from outpace.driver.config.physics import MICROPHYSICS, PHYSICS, switched_on
from outpace.driver.config.unchecked import Draft
from outpace.fv3core.options import DynamicsOptions
from outpace.physics.simple_physics.options import SimplePhysicsOptions

SWITCH = ("sim_phys_nml", "do_gfdl_sim_phys")

#: The groups that the Fortran reads only if that is on.
OWN_GROUPS = ("gfdl_sim_phys_nml", "ocean_rough_nml")

_TYPE = "gfdl_simple_physics"
_EARLIER = (MICROPHYSICS, "subgrid_mixing")


def list_simple_physics(entries: Draft, draft: Draft) -> None:
    """Write out the whole list of components, since no switch of ours has this one's place."""
    own: dict[str, Any] = {"type": _TYPE}
    draft.origins[PHYSICS, _TYPE] = entries.place(SWITCH)
    for group in (SWITCH[0], *OWN_GROUPS):
        for name, value in entries.block(group).items():
            is_option = name in SimplePhysicsOptions.model_fields and name in GROUPS[group].read
            if is_option and value is not None:
                own[name] = value
                draft.origins[PHYSICS, _TYPE, name] = entries.place((group, name))

    dynamics, others = draft.block("dycore_config"), []
    dynamics.setdefault("do_intermediate_phys", True)
    with suppress(ValidationError):  # reported with the other faults
        options = DynamicsOptions.model_validate(dynamics)
        has_clouds = options.do_inline_mp or options.do_sat_adj
        others = [
            entry.model_dump()
            for entry in switched_on(options)
            if entry.type != MICROPHYSICS or has_clouds
        ]
        dynamics.update(fv_sg_adj=-1, do_reed_sim_phys=False, do_held_suarez=False)
        dynamics.setdefault("do_inline_mp", False)
        if options.has_sponge:
            dynamics["n_sponge"] = max(options.n_sponge, 0)
    place = sum(entry["type"] in _EARLIER for entry in others)
    draft.values[PHYSICS] = [*others[:place], own, *others[place:]]
