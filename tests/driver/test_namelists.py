"""Namelists and field tables as people write them, and the manual's account of their options."""

import re
import runpy
from pathlib import Path

import pytest
import yaml

from outpace.driver import InputError, load_config
from outpace.driver.config.field_table import read_field_table
from tests.driver.cases import copy_case, outpace

DOCS = Path(__file__).parents[2] / "docs"
TABLE = """\
field_table:
- field_type: tracer
  modlist:
  - model_type: atmos_mod
    varlist:
    - variable: SPHUM
      units: kg/kg
    - variable: dust
      adjust_mass: false
      profile_type:
      - value: profile
        surface_value: 1.e-3
        top_value: 1.0e-9
  - model_type: land_mod
    varlist:
    - variable: co2
"""


@pytest.fixture
def edited(reference_root):
    """Loads c12_moist after replacing pieces of its namelist."""
    copy_case(reference_root / "c12_moist")
    text = Path("input.nml").read_text()

    def load(changes=(), overrides=()):
        new = text
        for old, replacement in dict(changes).items():
            assert old in new
            new = new.replace(old, replacement)
        Path("input.nml").write_text(new)
        return load_config("input.nml", overrides)

    return load


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        ({".true.": ".T", ".false.": ".fals."}, ""),
        ({".true.": ".tru.", ".false.": ".f"}, ""),
        ({"nord = 3": "nord = 1, NORD = 3"}, "fv_core_nml.nord is given 2 times; the last"),
        ({"test_case = 13\n/": "test_case = 13\n/\n&test_case_nml test_case = 12 /"}, "first"),
        ({"&main_nml": "&atmos_model_nml blocksize = 32 /\n&main_nml"}, "atmos_model_nml has no"),
        ({"&main_nml": "&gfs_physics_nml ncld = 5 /\n&main_nml"}, "gfs_physics_nml has no"),
        ({"&main_nml": "&ocean_rough_nml v10m = 3 /\n&main_nml"}, "without do_gfdl_sim_phys"),
    ],
)
def test_what_changes_nothing_is_read_with_a_notice(edited, caplog, changes, notice):
    clean = edited()
    assert edited(changes) == clean
    assert notice in caplog.text


@pytest.mark.parametrize("layout", ["5, 1", "1, 4"])
def test_a_layout_that_does_not_fit_is_replaced(edited, caplog, layout):
    assert edited({"layout = 1, 1": f"layout = {layout}"}).layout is None
    assert f"layout {layout} does not give equal patches" in caplog.text


@pytest.mark.parametrize(
    ("overrides", "told"),
    [
        ("do_vort_damp=true", "is, damps the top layers"),
        ("do_vort_damp=false npz=40", "has levels up to"),
        ("do_vort_damp=false", None),
        ("npz=40 hiwpp=false", None),
    ],
)
def test_a_run_that_hiwpp_would_change_says_so(edited, caplog, overrides, told):
    edited(overrides=overrides.split())
    assert told in caplog.text if told else "HIWPP" not in caplog.text


def test_a_full_models_namelist_is_told_everything_at_once(edited):
    changes = {
        "&main_nml": "&gfs_physics_nml ncld = 5 /\n&coupler_nml dt_ocean = 1800",
        "nord = 3": "nord = 3, external_ic = T, dz_min = 6, do_sat_adj = T",
        "tau_l2v": "prog_ccn = T, tau_l2v",
    }
    with pytest.raises(InputError) as refusal:
        edited(changes)
    expected = (
        "full SHiELD or UFS model",
        "gfs_physics_nml: remove this group",
        "coupler_nml: rename it to main_nml",
        "external_ic: .* lacks a start from an analysis",
        "dz_min: unknown option in this version of FV3; remove it",
        "do_sat_adj: unknown option; it belongs in integ_phys_nml",
        "prog_ccn: True is not implemented",
    )
    for problem, pattern in zip(refusal.value.problems, expected, strict=True):
        assert re.search(pattern, problem)


def test_the_simple_physics_takes_its_place_among_the_components(edited):
    on = ["do_gfdl_sim_phys=true", "do_reed_sim_phys=true", "sst0=290", "rough_scheme=charnock"]
    config = edited(overrides=[*on, "sg_cutoff=15000"])
    names = ["microphysics", "subgrid_mixing", "gfdl_simple_physics", "boundary_layer"]
    assert [entry.type for entry in config.suite] == names
    _, mixing, simple, _ = (component.options for component in config.components)
    assert (mixing.cutoff, simple.sst0, simple.rough_scheme) == (15000, 290, "charnock")
    Path("printed.yaml").write_text(yaml.safe_dump(config.model_dump(mode="json")))
    assert load_config("printed.yaml").suite == config.suite
    assert "cloudy_rad: true is not" in outpace(
        "check", "input.nml", *on, "cloudy_rad=.T", status=2
    )
    assert "sst0: should be" in outpace("check", "input.nml", on[0], "sst0=29", status=2)


def test_both_forms_of_a_field_table_read_alike():
    Path("field_table.yaml").write_text(TABLE)
    Path("field_table").write_text(
        '"TRACER", "atmos_mod", "sphum" /\n"TRACER", "atmos_mod", "dust"\n"adjust_mass", "false"\n'
        '"profile_type", "profile", "surface_value=1e-3, top_value=1e-9" /'
    )
    dust = {"name": "dust", "adjust_mass": False, "surface_value": 1e-3, "top_value": 1e-9}
    for name in ("field_table", "field_table.yaml"):
        assert read_field_table(Path(name)) == [{"name": "sphum"}, dust]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("modlist", "models", "expected `modlist`"),
        ("variable: dust", "name: dust", "each have `variable`"),
        ("adjust_mass: false", "adjust_mass: never", "variable dust: adjust_mass must be"),
        ("adjust_mass: false", "instances: 3", "instances is not implemented"),
    ],
)
def test_a_faulty_yaml_table_is_refused(old, new, message):
    Path("field_table.yaml").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_field_table(Path("field_table.yaml"))


def test_a_namelist_chooses_between_the_tables(edited, caplog):
    Path("field_table.yaml").write_text(TABLE)
    dry = ["nwat=0", "do_inline_mp=false", "dnats=0"]
    assert "liq_wat" in edited(overrides=dry).tracer_names
    assert "field_table.yaml is not read" in caplog.text
    assert edited(overrides=[*dry, "use_field_table_yaml=true"]).tracer_names == ("sphum", "dust")
    Path("field_table").unlink()
    assert edited(overrides=dry).tracer_names == ("sphum", "dust")


def test_the_page_of_options_is_up_to_date_and_has_all_of_the_fortrans(reference_root):
    generator = runpy.run_path(str(DOCS / "write_options.py"))
    page = generator["PAGE"].read_text()
    assert page == generator["page"](), "run python docs/write_options.py"
    resolved = yaml.safe_load((reference_root / "c12_moist" / "resolved.json").read_text())
    names = [*resolved["fv_core_nml"], *resolved["gfdl_mp_nml"]]
    assert [name for name in names if f"`{name}`" not in page] == []
