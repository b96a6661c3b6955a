"""The configurations of NOAA-GFDL/pace."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from outpace.driver import InputError, Model, config_from_dict, load_config, simulate
from outpace.fv3core.grid import Stretch, built_in_levels
from tests.driver.cases import PLANE, SMALL, outpace
from tests.fv3core.supergrids import write_supergrid

EXAMPLES = Path(__file__).parents[3] / "shared" / "compat" / "pace_configs_2024"


def load(*overrides, base=SMALL, **changes):
    return config_from_dict(yaml.safe_load(base) | changes, overrides)


def analytic(case):
    return {"type": "analytic", "config": {"case": case}}


@pytest.mark.parametrize(
    ("name", "ours", "orchestrate"),
    [
        ("st:numpy:cpu:IJK", "numpy", False),
        ("st:gt:cpu:IJK", "gt:cpu_kfirst", False),
        ("st:gt:cpu:KJI", "gt:cpu_ifirst", False),
        ("st:gt:gpu:KJI", "gt:gpu", False),
        ("st:dace:cpu:KIJ", "dace:cpu", False),
        ("orch:dace:gpu:KJI", "dace:gpu", True),
        ("st:cuda:gpu:KJI", "cuda", False),
        ("cuda", "cuda", False),
    ],
)
def test_backends(name, ours, orchestrate):
    in_file = load(stencil_config={"compilation_config": {"backend": name}})
    for config in (in_file, load(f"backend={name}")):
        assert (config.backend, config.orchestrate) == (ours, orchestrate)


@pytest.mark.parametrize(
    ("case", "ours"),
    [
        ("baroclinic", "baroclinic"),
        ("baroclinic_instability", "baroclinic"),
        ("baroclinic_steady", "steady_state"),
        ("tropicalcyclone", "tropicalcyclone"),
    ],
)
def test_analytic_cases(case, ours):
    assert load(initialization=analytic(case)).initialization.type == ours
    replaced = load("initialization.type=mountain", initialization=analytic(case))
    assert replaced.initialization.type == "mountain"


def test_rossby_drops_the_keys_of_air_with_a_notice(caplog):
    config = load(
        initialization=analytic("rossby"),
        nz=79,
        dycore_config={"sw_dynamics": True, "hydrostatic": False, "nwat": 6, "hord_dp": 6},
        physics_config={"hydrostatic": False, "do_qa": True},
        grid_config={"config": {"eta_file": "absent.nc"}},
    )
    assert (config.initialization.type, config.nz, config.suite) == ("rossby_haurwitz", 1, ())
    assert config.dycore_config.hord_dp == 6
    assert "does not read nz, eta_file, hydrostatic, do_qa, nwat" in caplog.text


def test_schemes():
    assert load(physics_config={"schemes": ["GFS_microphysics"]}).has_microphysics
    assert not load(physics_config={"schemes": []}).has_microphysics


@pytest.mark.parametrize(
    ("form", "precision", "stored"),
    [("netcdf", "Float", "f8"), ("netcdf", None, "f4"), ("zarr", "Float32", "f4")],
)
def test_the_precision_of_the_diagnostics(form, precision, stored):
    block = {"path": "out", "output_format": form, "precision": precision, "names": ["ps"]}
    simulate(load(diagnostics_config=block))
    file = (
        xr.open_dataset("out/state_0000_tile0.nc")
        if form == "netcdf"
        else xr.open_zarr("out", consolidated=False)
    )
    with file:
        assert file.ps.dtype == stored


def test_the_diag_manager_writes_what_the_table_beside_it_lists():
    file = {"file_name": "state", "freq": "900 seconds", "time_units": "seconds"}
    file |= {"unlimdim": "time", "module": "pyfv3", "reduction": "none", "kind": "r8"}
    file |= {"varlist": [{"var_name": "qvapor"}]}
    table = {"title": "wave", "base_date": "2000 1 1 0 0 0", "diag_files": [file]}
    Path("diag_table.yaml").write_text(yaml.safe_dump(table))
    block = {"output_format": "diag_manager", "precision": "Float", "names": ["qvapor"]}
    model = Model(load(diagnostics_config=block))
    simulate(model)
    written = xr.load_dataset("state.tile3.nc", decode_times=False).qvapor
    assert len(written) == 2
    np.testing.assert_array_equal(written[-1], model.to_dataset().sphum[2])


def test_options_of_the_start_may_stand_among_the_dynamics():
    for config in (load(dycore_config={"na_init": 2}), load("na_init=2")):
        assert config.initialization.config.na_init == 2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("initialization={type: analytic, config: {case: rosby}}", "did you mean rossby"),
        ("schemes=SATM_EDMF", "SATM_EDMF is not implemented"),
        ("u_max=fast", "u_max: should be a number"),
        ("backend=st:jax:cpu:IJK", "backend: should be one of"),
        ("eta_file=eta79.nc", "eta_file: there is no file eta79.nc; eta_file=null"),
        ("grid_config.type=external", "grid_file_path: should give the tiles' files"),
        ("grid_file_path=C8.tile", "needs grid_config.type external"),
        ("grid_config={type: external, config: {grid_file_path: C8.tile}}", "C8.tile1.nc: No such"),
    ],
)
def test_refusals(override, message):
    with pytest.raises(InputError, match=message):
        load(override)


def test_u_max_is_refused_only_where_it_would_act():
    assert load("u_max=355", "n_split=4", base=PLANE) == load("n_split=4", base=PLANE)
    with pytest.raises(InputError, match="u_max: serves only to choose n_split"):
        load("u_max=355", base=PLANE)


def test_the_baroclinic_case_on_a_plane_is_its_column_at_deglat():
    sphere = Model(load("initialization=steady_state")).to_dataset().isel(tile=0, x=4, y=6)
    plane = Model(
        load(f"deglat={sphere.lat.item()}", base=PLANE, initialization=analytic("baroclinic"))
    )
    state = plane.to_dataset()
    for name in ("pt", "ua", "sphum"):
        assert np.ptp(state[name].values, axis=(0, 2, 3)).max() == 0.0
        column = state[name][0, :, 0, 0].values
        assert np.abs(column - sphere[name].values).max() < 0.05 * np.abs(column).max()


def test_an_external_grid_is_checked_and_named_in_restarts(tmp_path, small):
    stretched = write_supergrid(tmp_path, 8, Stretch(2.0, 10.0, 20.0))
    external = ("grid_config.type=external", f"grid_file_path={stretched}")
    assert load(*external).grid_config.config.stretch_factor == 2.0
    for override, message in {
        "nx_tile=12": "nx_tile: is 12, but that of .* is 8",
        "stretch_factor=3": "stretch_factor: is 3, but that of .* is 2",
        "lon_target=5": "does not apply to an external grid",
    }.items():
        with pytest.raises(InputError, match=message):
            load(*external, override)

    outpace("run", small, *external, "restart_config.save_restart=true")
    ours = Model("RESTART/restart.yaml").to_dataset("ps")
    generated = Model(load("stretch_factor=2", "lon_target=10", "lat_target=20"))
    generated.step(2)
    np.testing.assert_allclose(ours.ps, generated.to_dataset("ps").ps, rtol=1e-10)
    write_supergrid(tmp_path, 8, Stretch(2.0, 30.0, 20.0))
    with pytest.raises(InputError, match="is a restart of C8 stretched by 2, external, tile 6"):
        load_config("RESTART/restart.yaml")


@pytest.mark.long
@pytest.mark.skipif(not EXAMPLES.is_dir(), reason=f"needs Pace's examples in {EXAMPLES}")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_paces_examples_run(path, tmp_path, monkeypatch):
    """With the files that they name, on the default backend, and at C12."""
    (tmp_path / "a/b/c").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b/c")
    for folder in (tmp_path / "tests/main/input", tmp_path / "test_input"):
        folder.mkdir(parents=True)
    levels = built_in_levels(79, "gcrm")
    eta = xr.Dataset({"ak": ("km1", levels.ak), "bk": ("km1", levels.bk)})
    eta.to_netcdf(tmp_path / "tests/main/input/eta79.nc")
    shutil.copytree(tmp_path / "tests", "tests")
    write_supergrid(tmp_path / "test_input", 12)
    printed = outpace("run", path, "backend=simd:cpu", "nx_tile=12", "threads=1")
    steps = load_config(path).steps(Model(load()).time)
    assert f"step {steps}/{steps}" in printed
