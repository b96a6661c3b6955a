"""FV3's history fields, against what the Fortran wrote two steps into the reference cases."""

import numpy as np
import pytest

from outpace.driver import InputError, Model, load_config
from outpace.driver.model.sampling import Statistic
from tests.driver.cases import copy_case

#: Of a field's rms. The moist case's own round-off reaches 1e-7 in a step.
LIMIT = 1e-6

STARTS = {"c12_moist": "c12_moist", "c12_hydrostatic": "c12_dry", "c12_held_suarez": "c12_dry"}

#: `figures` of the Fortran's float64 history files. `cond` is its `mppcw`, and `reevap` the sum
#: of its `mppew`, `mppe1` and `mpper`.
FORTRAN = {
    "c12_moist": {
        "slp": (9.987635975e02, 4.816308539e01),
        "tm": (2.554276324e02, 7.059454346e00),
        "tb": (2.838365295e02, 7.410300074e00),
        "tq": (5.017703539e01, -1.423119768e01),
        "lw": (4.229245750e-01, -8.289416973e-02),
        "iw": (1.621796794e-01, -5.922146949e-02),
        "ctp": (3.826143318e02, 9.816227762e01),
        "ctz": (4.719046270e03, 1.065464068e03),
        "ctt": (1.619427192e02, 4.555471423e01),
        "qn": (3.289374299e-01, -2.082481131e-01),
        "qp": (6.357212074e-02, 7.927652600e-02),
        "hght": (1.653151326e04, 1.171171558e02),
        "pfnh": (5.980295927e04, 7.633359780e02),
        "ppnh": (1.283147565e01, -2.181213606e00),
        "theta": (5.355249674e02, 1.221719692e01),
        "pv": (1.676172278e-07, 1.018711167e-09),
        "pv350K": (5.237682172e-09, -2.324544550e-09),
        "pv550K": (8.346843773e-08, -4.546425728e-09),
        "uh25": (4.051209177e-04, 7.854958922e-04),
        "uh03": (2.472102150e-04, 4.460042379e-04),
        "wmaxup": (1.458674672e-02, -1.313976159e-02),
        "wmaxdn": (1.205002478e-02, -9.030617150e-03),
        "reflectivity": (1.975141665e01, -2.276576282e00),
        "max_reflectivity": (1.900544075e01, 2.395719221e00),
        "base_reflectivity": (1.958892139e01, -7.111683604e-02),
        "echo_top": (1.153904934e03, -1.623220652e03),
        "pret": (5.935920466e00, -3.840929845e00),
        "w500": (1.224258937e-02, -1.372358980e-02),
        "omg500": (6.511761014e-02, 8.037380697e-02),
        "vort850": (1.461340445e-05, 9.001934602e-06),
        "t_plev": (2.601499033e02, 6.058532089e00),
        "theta_plev": (6.893213204e02, 2.354817633e00),
        "q_plev": (6.978534454e-03, 2.003697027e-03),
        "qr_plev": (1.215265406e-05, 5.090912425e-06),
        "t_plev_ave": (2.603089465e02, -4.950449747e00),
        "q_plev_ave": (8.617173217e-03, -7.664506481e-03),
        "T_dt_gfdlmp": (3.302480169e-05, 9.398026575e-08),
        "qv_dt_gfdlmp": (1.066981167e-08, -1.570447379e-09),
        "T_dt_sg": (1.035137519e-05, 1.530030719e-06),
        "qv_dt_sg": (1.431419692e-08, -4.170856594e-10),
        "t_dt_gfdlmp_plev_ave": (2.944998427e-05, -3.520597931e-05),
        "cond": (4.701089349e00, -2.348226011e00),
        "reevap": (1.988323346e00, -1.503018464e00),
    },
    "c12_hydrostatic": {
        "us": (9.584198463e00, -6.646775375e00),
        "vs": (6.136190738e00, 6.150435472e00),
        "u850": (1.156078674e01, -3.946013187e00),
        "v_plev": (3.248584913e00, -3.215122003e-01),
        "theta": (5.380970787e02, 5.649121463e00),
        "pv": (1.738786389e-07, -1.057071906e-09),
        "acl": (2.653770330e-06, 8.635354125e-09),
        "acl2": (1.326456786e-06, 5.979643061e-08),
        "acly": (4.000000044e-06, 1.282282153e-07),
    },
    "c12_held_suarez": {
        "T_dt_phys": (1.422123531e-05, -1.289270862e-05),
        "t_dt_phys_plev_ave": (8.734264348e-06, 1.047381045e-05),
    },
    "c12_mountain": {
        "slp": (1.000057742e03, 3.173507791e01),
        "t_plev": (2.540160704e02, -7.721356307e-01),
        "h_plev": (3.941226944e03, -1.423512565e01),
    },
}


def figures(field):
    """The rms, and a sum of that size which tells where the values lie. A missing one is zero."""
    values = np.nan_to_num(field).ravel()
    scattered = values @ np.cos(np.arange(values.size)) / np.sqrt(values.size)
    return np.sqrt(np.mean(values**2)), scattered


def asking_for(names):
    return f"output.history.variables={','.join(names)}"


@pytest.mark.parametrize(
    "case",
    [
        *("c12_moist", "c12_hydrostatic"),
        *(
            pytest.param(case, marks=pytest.mark.long)
            for case in ("c12_held_suarez", "c12_mountain")
        ),
    ],
)
def test_the_fields_are_the_fortrans(reference_root, case):
    start = STARTS.get(case)
    copy_case(reference_root / case, start and reference_root / start / "restart")
    options = [asking_for(FORTRAN[case]), "threads=1", f"warm_start={start is not None}"]
    model = Model(load_config("input.nml", options))
    model.step(2)
    ours = model.to_dataset(*FORTRAN[case])
    for name, theirs in FORTRAN[case].items():
        found = figures(ours[name].values)
        np.testing.assert_allclose(found, theirs, rtol=0, atol=LIMIT * theirs[0], err_msg=name)


def test_rates_are_measured_only_on_request_and_change_nothing(moist_case):
    rates = ("T_dt_gfdlmp", "qv_dt_gfdlmp", "qv_dt_sg", "T_dt_phys", "cond", "reevap")
    plain = Model(load_config(moist_case[0], moist_case[1:]))
    watched = Model(load_config(moist_case[0], [*moist_case[1:], asking_for(rates)]))
    for model in (plain, watched):
        model.step()
    assert plain.to_dataset().identical(watched.to_dataset())
    assert len(watched.fields) == len(plain.fields) + len(rates)
    with pytest.raises(InputError, match="cond is measured within the step"):
        plain.to_dataset("cond")


def test_a_field_on_pressure_levels_has_their_axis(small):
    levels = "diag_plevs={levs: [333, 850], levs_ave: [100, 500, 700]}"
    air = Model(load_config(small, [levels])).to_dataset("t_plev", "t333", "temp850", "t_plev_ave")
    np.testing.assert_array_equal(air.t_plev.sel(standard_plev=333), air.t333)
    np.testing.assert_array_equal(air.t_plev.sel(standard_plev=850), air.temp850)
    assert air.plev_ave.values.tolist() == [300, 600]


def test_a_tracer_keeps_a_name_that_a_derived_variable_has(small):
    names = ("q1", "theta", "pv", "temp")
    model = Model(load_config(small, ["adiabatic=true", f"tracers=sphum,{','.join(names)}"]))
    model.set_state(dict(zip(names, range(1, 5), strict=True)))
    found = model.to_dataset(*names)
    assert [np.unique(found[name]).item() for name in names] == [1, 2, 3, 4]


def test_an_extreme_of_a_cloud_top_skips_the_clear_steps_and_a_mean_does_not(small):
    model = Model(load_config(small))
    highest, mean = (Statistic(model, ["ctz"], (), statistic) for statistic in ("max", "mean"))
    model.compile()
    for cloud in (0.0, 1e-4, 0.0):
        model.fields["liq_wat"].view[:][0, 0, 0, -1] = cloud
        highest.add()
        mean.add()
    tops = highest.values("ctz")
    assert tops[0, 0, 0] == -model.fields["delz"].view[:][0, 0, 0, -1]
    assert np.isfinite(tops).sum() == 1 and np.isnan(mean.values("ctz")).all()


@pytest.mark.long
@pytest.mark.parametrize(
    ("option", "limit"), [("backend=numpy", LIMIT), ("poison=true", 0.0), ("layout=2,2", 0.0)]
)
def test_every_way_of_running_derives_the_same_fields(moist_case, option, limit):
    names = [*FORTRAN["c12_moist"], "h_plev", "us"]
    options = [*moist_case[1:], asking_for(names), "diag_plevs.levs=200,850,1000"]
    usual, other = (Model(load_config(moist_case[0], [*options, *more])) for more in ([], [option]))
    for model in (usual, other):
        model.step()
    theirs = other.to_dataset(*names)
    for name, field in usual.to_dataset(*names).items():
        scale = float(abs(field).max())
        np.testing.assert_allclose(theirs[name], field, rtol=0, atol=limit * scale, err_msg=name)
