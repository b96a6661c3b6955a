"""The checks of a configuration that tell shallow water from air."""

from outpace.driver.config.grid import GRID
from outpace.driver.config.initialization import START
from outpace.driver.config.schema import Config
from outpace.driver.config.unchecked import Draft
from outpace.fv3core.initial import CASES
from outpace.fv3core.initial.case import ShallowCase

FEWEST_LAYERS = 5  # for the remap

#: Options that act on air alone, if they are positive.
_IDLE = ("tau", "d_con", "consv_te")


def check_layers(config: Config, draft: Draft) -> None:
    """Record what does not fit the kind of dynamics."""
    if not draft.is_sound("dycore_config", "initialization"):
        return
    is_shallow, kind = config.dycore_config.sw_dynamics, config.initialization.type
    if kind in CASES and issubclass(CASES[kind], ShallowCase) != is_shallow:
        choices = ", ".join(name for name, case in CASES.items() if issubclass(case, ShallowCase))
        reason = f"is a case of air; with sw_dynamics, choose {choices}"
        draft.refuse(
            ("initialization", "type"), f"{kind} {reason if is_shallow else 'needs sw_dynamics'}"
        )
    if is_shallow:
        _check_shallow_water(config, draft)
        return
    if config.nz < FEWEST_LAYERS:
        draft.refuse(("nz",), f"is {config.nz}, but air needs at least {FEWEST_LAYERS} layers")
    if config.grid_config.config.axis_tilt != 0.0:
        draft.refuse((*GRID, "axis_tilt"), "is implemented for shallow water alone; set it to 0")


def _check_shallow_water(config: Config, draft: Draft) -> None:
    dynamics = config.dycore_config
    if config.nz != 1:
        draft.refuse(("nz",), f"is {config.nz}, but shallow water has one layer")
    if draft.is_sound("physics") and config.suite:
        draft.refuse(("physics",), f"shallow water has no physics, so not {config.suite[0].type}")
    for block, values, names in (
        (START, config.initialization.config, ("make_nh", "na_init", "add_noise")),
        (("dycore_config",), dynamics, ("consv_am", "fill_dp")),
    ):
        for name in (name for name in names if getattr(values, name) > 0):
            draft.refuse((*block, name), "is not implemented for shallow water; leave it out")
    for name in ("sw_wave_forcing", "sw_solid_body"):
        if config.is_plane and getattr(dynamics, name):
            draft.refuse(("dycore_config", name), "needs the sphere")
    if dynamics.open_ridge:
        draft.refuse(("dycore_config", "open_ridge"), "is for air; leave it out")
    for name, stream in config.output.items():
        if stream.pressure_levels:
            draft.refuse(("output", name, "pressure_levels"), "shallow water has no such levels")
    for name in _IDLE:
        if getattr(dynamics, name) > 0.0:
            draft.notice(f"{name} has no effect on shallow water")
