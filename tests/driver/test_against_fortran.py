"""Whole runs through the command line, against the Fortran model's."""

import json
import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

from outpace.driver import Model, load_config
from outpace.util.planet import EARTH
from tests.driver.cases import FV3_NAMES, copy_case, outpace, read_restart
from tests.reference import BUNDLED, allowed_error

ZARR = ("diagnostics_config.path=out", "diagnostics_config.names=ps,omga")
PRECIPITATION = {"prer": "rain", "prei": "ice", "pres": "snow", "preg": "graupel"}

#: The Fortran adds the subgrid mixing's increment to ua and va twice; cloud water does not fall.
NOT_COMPARED = {"ua", "va", "prew", "level", "rank", "state", "ps_after_2_days"}

#: Nothing frozen lands in the storm, so these are judged on the scale of its rain.
NO_MORE_THAN_ROUND_OFF = {"periodic_bubble": ("prei", "pres", "preg")}


def run_and_compare(case, state, steps, *overrides):
    dt = load_config("input.nml", overrides).dt_atmos
    outpace(
        *("run", "input.nml", f"seconds={steps * dt}", f"output_frequency={steps}", "threads=1"),
        *(*ZARR, *overrides),
    )
    ours = read_restart("RESTART")
    with xr.open_zarr("out", consolidated=False, chunks=None) as output:
        ours |= {name: output[name].values[-1] for name in ("ps", "omga")}
    for name, kind in PRECIPITATION.items():
        ours[name] = ours[f"accumulated_{kind}"] / (steps * dt) * 86400.0

    noise = json.loads((case / "noise.json").read_text())["steps"][state]
    failures, compared = [], []
    with netCDF4.Dataset(case / "steps.nc") as file:
        file.set_auto_mask(False)
        index = list(file["state"][:]).index(state)
        for name in sorted(file.variables.keys() - NOT_COMPARED):
            reference, mine = file[name][index], ours[name]
            if np.isnan(reference).all() and case.parent == BUNDLED.resolve():  # cut from it
                continue
            if "level" in file.variables and mine.ndim == 4:
                mine = mine[..., file["level"][:] - 1]
            assert mine.shape == reference.shape, name
            judged_as = "prer" if name in NO_MORE_THAN_ROUND_OFF.get(case.name, ()) else name
            scale = np.abs(file[judged_as][index]).max()
            tolerance = allowed_error(noise.get(judged_as, {"rel": 0.0})["rel"])
            error = np.abs(mine - reference).max()
            compared.append(name)
            if not error <= tolerance * scale:
                failures.append(f"{name}: {error / scale:.2g} > {tolerance:.2g}")
    assert not failures
    assert "pt" in compared and {"ps", "delp"} & set(compared)


@pytest.mark.parametrize(
    ("name", "parent", "steps"),
    [
        ("c12_dry", "c12_dry", 1),
        ("c12_dry", "c12_dry", 10),
        ("c12_hord10", "c12_dry", 1),
        ("c12_moist", "c12_moist", 1),
    ],
)
def test_steps_from_a_developed_state(reference_root, name, parent, steps):
    copy_case(reference_root / name, reference_root / parent / "restart")
    run_and_compare(reference_root / name, f"developed+{steps}", steps, "warm_start=true")


#: Where each experiment's developed state comes from, if it has one.
EXPERIMENTS = {
    "c12_tc": None,
    "c12_mountain": None,
    "c12_hydrostatic": "c12_dry",
    "c12_held_suarez": "c12_dry",
    "c12_hord5": "c12_moist",
    "periodic_bubble": "periodic_bubble",
}
BUNDLED_FIRST_STEPS = ("c12_tc", "c12_mountain", "periodic_bubble")


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        pytest.param(
            name,
            steps,
            marks=() if steps == 1 and name in BUNDLED_FIRST_STEPS else pytest.mark.full_reference,
        )
        for name in EXPERIMENTS
        for steps in (1, 10)
    ],
)
@pytest.mark.long("numpy")
def test_an_experiment_from_its_analytic_start(reference_root, backend, name, steps):
    copy_case(reference_root / name)
    run_and_compare(reference_root / name, f"analytic+{steps}", steps, f"backend={backend}")


@pytest.mark.parametrize("name", [name for name, parent in EXPERIMENTS.items() if parent])
@pytest.mark.long("numpy")
def test_an_experiment_from_a_developed_state(reference_root, backend, name):
    case, parent = reference_root / name, reference_root / EXPERIMENTS[name]
    if (parent / "restart").exists():
        copy_case(case, parent / "restart")
    else:
        copy_case(case)
        write_developed_state(case, "INPUT")
    run_and_compare(case, "developed+1", 1, "warm_start=true", f"backend={backend}")


def write_developed_state(case, folder):
    """Make a restart of the one tile in `steps.nc`."""
    outpace("run", "input.nml", "seconds=0", "threads=1", f"restart_config.path={folder}")
    with netCDF4.Dataset(case / "steps.nc") as steps:
        index = list(steps["state"][:]).index("developed")
        for stem in ("fv_core", "fv_tracer"):
            with netCDF4.Dataset(Path(folder, f"{stem}.res.tile1.nc"), "a") as restart:
                for stored, variable in restart.variables.items():
                    if variable.ndim == 4 and stored not in ("u0", "v0"):
                        variable[0] = steps[FV3_NAMES.get(stored, stored)][index, 0].T


def test_steps_from_the_analytic_start_on_79_levels(reference_root):
    copy_case(reference_root / "c12_pace")
    run_and_compare(reference_root / "c12_pace", "analytic+4", 4)


def test_without_a_compiler_numpy_gives_the_same_answer(reference_root, monkeypatch, caplog):
    monkeypatch.setenv("CXX", "no-such-compiler")
    copy_case(reference_root / "c12_moist", reference_root / "c12_moist" / "restart")
    run_and_compare(reference_root / "c12_moist", "developed+1", 1, "warm_start=true")
    assert "no C++ compiler was found, so this run uses the numpy backend" in caplog.text


@pytest.mark.full_reference
@pytest.mark.parametrize("name", ["c12_real_nomp", "c12_real"])
def test_the_real_atmosphere(reference_root, compat_root, name):
    copy_case(reference_root / name, compat_root / "fortran_restart")
    run_and_compare(reference_root / name, "restart+2", 2)
    calendar, _, now = Path("RESTART/coupler.res").read_text().splitlines()
    assert calendar.split()[0] == "2"
    assert now.split()[:6] == ["2016", "8", "1", "1", "0", "0"]


@pytest.mark.full_reference
def test_two_days_of_the_real_atmosphere(reference_root, compat_root):
    copy_case(reference_root / "c12_real", compat_root / "fortran_restart")
    outpace("run", "input.nml", "days=2", "output_frequency=192", *ZARR)
    with (
        xr.open_zarr("out", consolidated=False, chunks=None) as output,
        netCDF4.Dataset(reference_root / "c12_real" / "steps.nc") as file,
    ):
        difference = output.ps.values[-1] - file["ps_after_2_days"][:]
    assert np.sqrt(np.mean(difference**2)) < 10.0


def test_dry_air_and_water_with_its_precipitation_are_conserved(moist_case):
    outpace("run", *moist_case, "hours=3")
    area = Model(load_config("input.nml")).grid.metrics.area[:, 3:15, 3:15]

    def masses(folder):
        fields = read_restart(folder)
        species = ("sphum", "liq_wat", "rainwat", "ice_wat", "snowwat", "graupel")
        water = sum(fields[name] for name in species) * fields["delp"] / EARTH.gravity
        fallen = sum(fields.get(f"accumulated_{kind}", 0.0) for kind in PRECIPITATION.values())
        dry = fields["delp"] / EARTH.gravity - water
        return [float((area * mass).sum()) for mass in (dry.sum(-1), water.sum(-1), fallen)]

    (dry_before, water_before, _), (dry, water, fallen) = masses("INPUT"), masses("RESTART")
    assert fallen > 1e-4 * water
    assert water + fallen == pytest.approx(water_before, rel=1e-13, abs=0)
    assert dry == pytest.approx(dry_before, rel=1e-13, abs=0)


def test_the_cell_centred_wind_counts_the_mixing_once(moist_case):
    def wind(*overrides):
        model = Model(load_config(moist_case[0], (*moist_case[1:], *overrides)))
        model.step()
        return model.state.eastward_wind.view[:].copy(), model

    (mixed, model), (unmixed, _) = wind(), wind("fv_sg_adj=0")
    model.core.diagnose(model.state)
    increment, on_d_grid = mixed - unmixed, model.state.eastward_wind.view[:] - unmixed
    assert np.abs(increment).max() > 1e-3
    # Interpolating to the D grid and back spreads the increment of a cell, but keeps its sum.
    signs = np.sign(increment.sum((1, 2), keepdims=True))
    assert (increment * signs).sum() == pytest.approx((on_d_grid * signs).sum(), rel=0.25)


@pytest.mark.full_reference
def test_paces_example_writes_paces_files(reference_root, compat_root):
    example = compat_root / "pace_configs" / "baroclinic_c12.yaml"
    printed = outpace("run", example, "backend=simd:cpu")
    assert printed.count("tau_g2v") == printed.count("ql_gen") == 1
    theirs = compat_root / "pace_output" / "output"
    assert sorted(p.name for p in Path("output").iterdir()) == sorted(
        p.name for p in theirs.iterdir()
    )
    # Pace follows an older FV3, from which the Fortran of today is 1.1 K and 0.16 m/s away too.
    limits = {"pt": 1.2, "pt_z65": 1.2, "u": 0.2, "v": 0.2, "ua": 0.2, "va": 0.2}
    limits |= dict.fromkeys(("lon", "lat", "lon_agrid", "lat_agrid"), 1e-6)
    limits |= dict.fromkeys(("qliquid", "qice", "qrain", "qsnow", "qgraupel"), 0.0)
    with xr.open_dataset(reference_root / "c12_pace" / "steps.nc") as fortran:
        last = xr.concat(map(xr.load_dataset, sorted(theirs.glob("state_0003_*"))), "tile")
        for name, in_fortran in {"delp": "delp", "qvapor": "sphum"}.items():
            limits[name] = 1.1 * np.abs(last[name].values - fortran[in_fortran].values).max()
    for path in theirs.iterdir():
        with xr.open_dataset(path) as pace, xr.open_dataset(f"output/{path.name}") as ours:
            xr.testing.assert_equal(ours.coords.to_dataset(), pace.coords.to_dataset())
            assert list(ours) == list(pace)
            for name, expected in pace.items():
                mine = ours[name]
                assert (mine.dims, mine.dtype, mine.attrs) == (
                    (expected.dims, expected.dtype, expected.attrs)
                )
                difference = abs(mine - expected).values
                if name == "lon":
                    difference[[2, 5], 6, 6] = 0.0  # a pole has every longitude
                assert difference.max() <= limits[name], (path.name, name)


@pytest.mark.full_reference
def test_paces_restart_example_can_be_continued(compat_root):
    example = compat_root / "pace_configs" / "baroclinic_c12_write_restart.yaml"
    outpace("run", example, "backend=simd:cpu")
    outpace("run", "RESTART/restart.yaml")
    with xr.open_zarr("output.zarr", consolidated=False, chunks=None) as output:
        assert [str(t)[11:19] for t in output.time.values] == ["00:03:45", "00:07:30"]
        np.testing.assert_array_equal(output.pt[-1], read_restart("RESTART")["pt"])


@pytest.mark.full_reference
def test_a_restart_written_by_pace_is_continued(compat_root):
    shutil.copytree(compat_root / "pace_output" / "RESTART", "from_pace")
    arguments = ("run", "from_pace/restart.yaml", "backend=simd:cpu", "layout=2,3")
    outpace(*arguments, "seconds=0")
    with netCDF4.Dataset("from_pace/restart_dycore_state_4.nc") as pace:
        np.testing.assert_array_equal(read_restart("RESTART")["u"][4], pace["u"][3:15, 3:16, :79])
    outpace(*arguments, "seconds=225")
    assert json.loads(Path("RESTART/manifest.json").read_text())["time"] == "2000-01-01 00:18:45"
