"""The core's options: defaults, the namelist's rules, and refusals."""

import pytest
from pydantic import ValidationError

from outpace.fv3core.options import UNIMPLEMENTED, DynamicsOptions


@pytest.mark.parametrize(
    "name, value",
    [
        *((name, not off if isinstance(off, bool) else 2) for name, off in UNIMPLEMENTED.items()),
        ("kord_tr", 12),
        ("kord_wz", -9),
        ("hord_mt", -5),
        ("nwat", 3),
        ("a_imp", 0.5),
        ("k_split", 0),
        ("tau", float("nan")),
        ("d2_bg_k1", 4.0),
        ("use_cond", False),
        ("hord_xx", 6),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(ValidationError) as refusal:
        DynamicsOptions(**{name: value})
    (error,) = refusal.value.errors()
    assert name in error["loc"] or name in error["msg"]


def test_an_unimplemented_option_may_be_named_if_it_is_off():
    assert DynamicsOptions(**UNIMPLEMENTED, m_split=2) == DynamicsOptions()


def test_hydrostatic_air_has_plain_thermodynamics():
    options = DynamicsOptions(hydrostatic=True)
    assert not options.use_cond and not options.moist_kappa


@pytest.mark.parametrize(
    "options, refusal",
    [
        ({"hydrostatic": True, "use_cond": True}, "use_cond is not implemented for hydrostatic"),
        ({"do_reed_sim_phys": True, "adiabatic": True}, "adiabatic must be off"),
    ],
)
def test_options_that_exclude_each_other(options, refusal):
    with pytest.raises(ValidationError, match=refusal):
        DynamicsOptions(**options)


@pytest.mark.parametrize(
    "nx_tile, dt, k_split, n_split", [(12, 1800, 1, 3), (48, 1800, 2, 5), (96, 900, 1, 10)]
)
def test_acoustic_steps_follow_from_grid_and_time_step(nx_tile, dt, k_split, n_split):
    assert DynamicsOptions(k_split=k_split).with_acoustic_steps(nx_tile, dt).n_split == n_split
    assert DynamicsOptions(n_split=7).with_acoustic_steps(nx_tile, dt).n_split == 7


def test_hydrostatic_stretched_and_plane_grids_choose_their_own_acoustic_steps():
    assert DynamicsOptions(hydrostatic=True).with_acoustic_steps(48, 1800).n_split == 7
    assert DynamicsOptions().with_acoustic_steps(48, 600, 3.0).n_split == 10
    assert DynamicsOptions().with_acoustic_steps(24, 15, spacing=(2e3, 2e3)).n_split == 5


def test_which_tracers_move():
    names = ("sphum", "o3mr", "cld_amt")
    assert DynamicsOptions().advected(names) == DynamicsOptions().remapped(names) == names[:2]
    assert DynamicsOptions().advected(names[:2]) == names[:2]
    assert DynamicsOptions(dnats=0).advected(names) == names
    assert DynamicsOptions(dnats=2, dnrts=1).advected(names) == names[:1]
    assert DynamicsOptions(dnats=2, dnrts=1).remapped(names) == names[:2]
    with pytest.raises(ValueError, match="dnats = 4, but there are only 3 tracers"):
        DynamicsOptions(dnats=4).advected(names)
