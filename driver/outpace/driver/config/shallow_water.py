"""What the shallow-water model adds to the defaults of a configuration, and to its checks."""

from outpace.driver.config.initialization import CUSTOM
from outpace.driver.config.scalars import scalar
from outpace.driver.config.unchecked import Draft
from outpace.fv3core.initial import CASES
from outpace.fv3core.options import SHALLOW_WATER_DEFAULTS

_DYNAMICS = "dycore_config"


def fill_from_case(draft: Draft, case: object) -> None:
    """Add the options that the case of this name needs, and those that shallow water implies."""
    dynamics, name = draft.block(_DYNAMICS), str(case).strip().lower()
    for option, value in (CASES[name].dynamics if name in CASES else {}).items():
        dynamics.setdefault(option, value)
    if scalar(dynamics.get("sw_dynamics")) not in (True,):
        return
    draft.values.setdefault("nz", 1)
    draft.block("initialization").setdefault("type", CUSTOM)
    for option, value in SHALLOW_WATER_DEFAULTS.items():
        dynamics.setdefault(option, value)
    if scalar(dynamics.pop("inline_q", True)) not in (True,):
        draft.refuse(
            (_DYNAMICS, "inline_q"), "must be true: shallow water moves tracers no other way"
        )
