"""Configurations as people write them."""

import re
from pathlib import Path

import pytest
import xarray as xr
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from outpace.driver import InputError, config_from_dict, load_config
from outpace.driver.config.calendars import CALENDARS, ModelTime
from outpace.driver.config.field_table import read_field_table
from outpace.driver.config.fortran_options import GROUPS
from outpace.driver.config.namelist import parse_namelist
from outpace.driver.config.scalars import scalar
from outpace.driver.config.text_files import read_text
from outpace.driver.config.yaml_files import parse_yaml, to_yaml
from tests.driver.cases import copy_case, outpace

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
WATER = ("sphum", "liq_wat", "rainwat", "ice_wat", "snowwat", "graupel")

YAML = """\
nx_tile: 12
dt_atmos: 900
hours: 1
dycore_config:
  do_sat_adj: true
  qs_mlt: 0.000002
  n_split: 10
"""


@pytest.fixture
def namelist(reference_root):
    copy_case(reference_root / "c12_moist")
    return Path("input.nml")


@pytest.mark.parametrize(
    ("name", "case", "grid"),
    [
        ("c12_moist", "baroclinic", "C12, shift_fac 18"),
        ("c12_hord5", "baroclinic", "C12, shift_fac 18"),
        ("c12_tc", "tropicalcyclone", "C12 stretched by 3, centred on 172.5 E 17.5 N"),
        ("c12_mountain", "mountain", "C12, shift_fac 18"),
        ("periodic_bubble", "supercell", "a plane of 24 x 24 cells, each 2000 x 2000 m"),
    ],
)
def test_a_namelist_resolves_as_in_the_fortran(reference_root, name, case, grid):
    copy_case(reference_root / name)
    resolved = yaml.safe_load((reference_root / name / "resolved.json").read_text())
    config = load_config("input.nml")
    theirs = resolved["fv_core_nml"] | resolved["integ_phys_nml"] | resolved["fv_thermo_nml"]
    unlisted = {"dnrts", "nf_omega", "do_strat_hs_forcing", "do_reed_sim_phys"}
    unlisted |= {"hiwpp", "open_ridge", "sw_dynamics", "sw_wave_forcing", "sw_solid_body"}
    for key, value in config.dycore_config.model_dump(exclude=unlisted).items():
        assert value == scalar(theirs[key]), key
    for key, value in config.initialization.case:
        assert value == resolved["test_case_nml"].get(key, value), key
    if config.has_microphysics:
        for key, value in config.physics_config.model_dump(exclude={"ntimes"}).items():
            assert value == scalar(resolved["gfdl_mp_nml"][key]), key
    assert list(config.tracer_names) == resolved["tracers"]
    assert (config.initialization.type, config.grid_label) == (case, grid)
    assert (config.nz, config.seconds) == (theirs["npz"], 10 * config.dt_atmos)
    assert config.restart_config.save_restart
    Path("printed.yaml").write_text(outpace("check", "input.nml", "hiwpp=false"))
    assert load_config("printed.yaml") == config


def test_held_suarez_acts_in_a_namelist_only_where_the_fortran_calls_it(reference_root, caplog):
    copy_case(reference_root / "c12_held_suarez")
    options = load_config("input.nml").dycore_config
    assert (options.do_held_suarez, options.do_strat_hs_forcing) == (True, False)
    assert not load_config("input.nml", ["fv_sg_adj=0"]).dycore_config.do_held_suarez
    assert "do_held_suarez has no effect" in caplog.text
    with pytest.raises(InputError, match="do_zurita_hs: true is not implemented"):
        load_config("input.nml", ["do_zurita_hs=true"])
    Path("input.nml").write_text(Path("input.nml").read_text().replace("do_strat", "!"))
    assert load_config("input.nml").dycore_config.do_strat_hs_forcing


def test_a_namelist_that_spells_out_every_option_is_accepted(reference_root, namelist):
    resolved = yaml.safe_load((reference_root / "c12_moist" / "resolved.json").read_text())
    short = load_config(namelist)
    groups = {name: values for name, values in resolved.items() if name in GROUPS}
    groups["main_nml"] = {"dt_atmos": 1800, "seconds": 18000}
    groups["fv_core_nml"]["dnrts"], groups["gfdl_mp_nml"]["ntimes"] = -1, 1
    namelist.write_text(
        "".join(
            f"&{name}\n"
            + "".join(f" {k} = {repr(scalar(v)).strip('[]')}\n" for k, v in values.items())
            + "/\n"
            for name, values in groups.items()
        )
    )
    assert load_config(namelist) == short


@pytest.mark.parametrize(
    "respell",
    [
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\t"),
        lambda text: re.sub("'(.*)'", "\u2018\\1\u2019", text).replace(" ", "\u00a0"),
        lambda text: text.replace("-", "\u2212").replace("_", "_\u200b") + "\x1a",
        lambda text: text.replace(".true.", ".T.").replace(".false.", "F"),
        lambda text: text.replace("1e-06", "1.d-6").replace("tau = 10.0", "tau = '10'"),
        lambda text: "Settings\n" + text.replace("\n", " ! n_split = 9 / isn't\n"),
        lambda text: re.sub(r"\n +", ", ", text).replace("_nml,", "_nml"),
        lambda text: text.replace("/", "&end").replace("  layout = 1, 1", "layout = 2*1"),
    ],
)
def test_spellings_of_a_namelist(namelist, respell):
    clean = load_config(namelist)
    namelist.write_text(respell(namelist.read_text()), newline="")
    assert load_config(namelist) == clean


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("0.000002", "2e-6"),
        lambda text: text.replace("0.000002", "2.d-6").replace("true", ".T."),
        lambda text: re.sub(r": (\S+)", r': "\1"', text),
        lambda text: text.replace("n_split: 10", "N_SPLIT:\t010\t# not octal"),
        lambda text: "\ufeff---\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("  qs_mlt: 0.000002\n", "") + "physics_config: {qs_mlt: 2.0e-6}",
        lambda text: text + "initialization: BAROCLINIC\nphysics_config:\nstencil_config: {}\n",
    ],
)
def test_spellings_of_yaml(respell):
    Path("clean.yaml").write_text(YAML)
    Path("my cönfig.yml").write_text(respell(YAML), newline="")
    config = load_config("my cönfig.yml")
    assert config == load_config("clean.yaml")
    assert (config.physics_config.qs_mlt, config.dycore_config.n_split) == (2e-6, 10)


TYPED = [
    *("l\u2019été.nc", "€", "ÄÖÜ", "5 °C", "año", "a\u00a0b", "a\u2212b", "a\tb", "a\u200bb"),
    *("run, \u201cb\u201d", "the girls\u2019", "気象"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_string_stays_as_typed(encoding):
    for typed in TYPED:
        if typed.encode(encoding, "ignore").decode(encoding) != typed:
            continue
        for spelled in ("{}", "'{}'", '"{}"', "\u2018{}\u2019", "\u201c{}\u201d"):
            value = spelled.format(typed)
            Path("a.yaml").write_text(f"path: {value} # \u201cit\u2019s\n", encoding)
            assert parse_yaml(read_text(Path("a.yaml")), "a", []) == {"path": typed}, value
            if value != typed:
                Path("a.nml").write_text(f"&a_nml\n path = {value} ! it\u2019s\n/", encoding)
                entries = parse_namelist(read_text(Path("a.nml")), "a")
                assert entries.values == {"a_nml": {"path": typed}}, value


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_files_first_character_does_not_sway_its_encoding(encoding):
    for text in ("€ 5", "½ day", "§§§ ¤¤", "# coding: mac_roman é"):
        Path("title").write_text(text, encoding)
        assert read_text(Path("title")) == text


def test_output_has_the_name_that_was_typed():
    Path("a.yaml").write_text(YAML + "output: {a: {path: l\u2019été.nc}}", "utf-8")
    assert load_config("a.yaml").stream_path("a") == Path("l\u2019été.nc")


def test_typographic_characters_serve_as_syntax():
    clean = YAML + "output: {a: {every: 30 min, levels: [-1], variables: ['ps', \"pt\"]}}\n"
    pasted = clean.replace("'ps'", "\u2018ps\u2019").replace('pt"', "pt\u201d")
    pasted = pasted.replace("_", "_\u200b").replace(": ", ":\u200b ").replace("\n", "\n\ufeff")
    Path("pasted.yaml").write_text(pasted.replace(" ", "\u00a0").replace("-", "\u2212") + "\x1a")
    Path("clean.yaml").write_text(clean)
    assert load_config("pasted.yaml") == load_config("clean.yaml")
    time = ModelTime.parse("2001\u221202\u221203\u00a004:00", "julian")
    assert time.to_fortran() == [2001, 2, 3, 4, 0, 0]


@pytest.mark.parametrize(("comment", "encoding"), [("気象、予報", "shift_jis"), ("Ёж ђ", "cp1251")])
def test_a_comment_may_have_any_encoding(comment, encoding):
    Path("a.yaml").write_text(f"# {comment}\n{YAML}", encoding)
    assert load_config("a.yaml").nx_tile == 12


def test_spellings_of_a_field_table():
    Path("table").write_text(
        "# tracers\n"
        '"TRACER","atmos_mod","SPHUM"\r\n'
        '\t"units", "kg/kg" /\n'
        " 'tracer', 'land_mod', 'co2' /\n"
        '#"TRACER", "atmos_mod", "unused" /\n'
        ' "TRACER", "atmos_mod", "o3mr"   # ozone\n'
        '   "profile_type", "fixed", "surface_value = 1.D-7"\n'
        " /\n"
        ' "TRACER", "ATMOS_MOD", "dust"\n'
        '   "profile_type", "profile", "surface_value=1e-3, top_value=1e-9"/'
    )
    assert read_field_table(Path("table")) == [
        {"name": "sphum"},
        {"name": "o3mr", "surface_value": 1e-7},
        {"name": "dust", "surface_value": 1e-3, "top_value": 1e-9},
    ]


def test_omitted_keys_take_the_fortrans_defaults_in_a_namelist(namelist):
    namelist.write_text(re.sub(r" *(hord_mt|a_imp|nord) =.*\n", "", namelist.read_text()))
    dynamics = load_config(namelist).dycore_config
    assert (dynamics.hord_mt, dynamics.a_imp, dynamics.nord) == (10, 0.75, 1)


@pytest.mark.parametrize(
    ("grid", "dt"),
    [
        *(("nx_tile=12", 1800), ("nx_tile=48", 900), ("nx_tile=96", 450), ("nx_tile=100", 400)),
        *(("nx_tile=768", 50), ("nx_tile=32 stretch_factor=3", 450)),
        ("nx_tile=8 grid_type=4 dx_const=2000", 8),
        ("nx_tile=8 grid_type=4 dy_const=100", 0.25),
    ],
)
def test_the_default_time_step_scales_with_the_grid(grid, dt):
    assert config_from_dict({"days": 1}, grid.split()).dt_atmos == dt


def test_a_stretch_factor_of_one_turns_the_cube_only_in_a_namelist(namelist, caplog):
    turned = load_config(namelist, ["do_schmidt=true", "target_lat=20"])
    assert turned.grid_config.config.stretch == (1.0, 0.0, 20.0)
    assert config_from_dict({"nx_tile": 8}, ["lat_target=20"]).grid_config.config.stretch is None
    assert "the target has no effect" in caplog.text


def test_layouts_are_y_x_except_in_fv_core_nml(namelist):
    assert load_config(namelist, ["fv_core_nml.layout=2,3"]).layout == (3, 2)
    assert load_config(namelist, ["layout=2,3"]).layout == (2, 3)
    assert config_from_dict({"nx_tile": 12, "layout": [2, 3]}).layout == (2, 3)


def test_overrides(namelist):
    Path("a.yaml").write_text(YAML)
    for path in (namelist, "a.yaml"):
        changes = ["minutes=90", "n_split=7", "physics_config.tau_l2v=1e2", "precision=32"]
        config = load_config(path, [*changes, "qs_mlt=1e-3", "diagnostics_config.path=~/a,b"])
        assert config.length(ModelTime.parse("2000-01-01", "noleap")) == 5400
        assert (config.dycore_config.n_split, config.precision) == (7, 32)
        assert (config.physics_config.tau_l2v, config.physics_config.qs_mlt) == (100, 1e-3)
        assert config.diagnostics_config.path == Path.home() / "a,b"


def test_paces_keys_are_mapped(caplog):
    pace = {
        "nx_tile": 12,
        "nz": 79,
        "hours": 1,
        "stencil_config": {"compilation_config": {"backend": "numpy", "rebuild": False}},
        "dycore_config": {"tau_g2v": 1200.0, "ql_gen": 1e-3, "tau_l2v": 225, "fv_sg_adj": 600},
        "physics_config": {"tau_g2v": 1200.0, "c_cracw": 0.5, "sedi_transport": False, "nwat": 6},
    }
    config = config_from_dict(pace)
    assert caplog.text.count("tau_g2v") == caplog.text.count("ql_gen") == 1
    assert (config.backend, config.grid_config.config.npz_type) == ("numpy", "gcrm")
    physics = config.physics_config
    assert (physics.tau_l2v, physics.c_pracw, physics.do_sedi_uv) == (225, 0.5, False)
    assert config.has_microphysics
    assert config.tracer_names == (*WATER, "cld_amt")
    assert config_from_dict(pace, ["backend=simd:cpu"]).backend == "simd:cpu"
    nested = ["stencil_config.compilation_config.backend=numpy"]
    assert config_from_dict(pace | {"backend": "simd:cpu"}, nested).backend == "numpy"
    for switch, mixing in (("dycore_only", 600), ("disable_step_physics", 0)):
        config = config_from_dict(pace | {switch: True})
        assert (config.has_microphysics, config.dycore_config.fv_sg_adj) == (False, mixing)


def test_a_namelist_may_replace_a_block(namelist):
    named = {"namelist_override": str(namelist), "k_split": 7, "tau_l2v": 1.0}
    values = {"nx_tile": 8, "dycore_config": named, "physics_config": dict(named)}
    config, fortran = config_from_dict(values, ["nord=2"]), load_config(namelist, ["nord=2"])
    assert config.physics_config == fortran.physics_config
    for name in ("k_split", "n_split", "nord", "fv_sg_adj", "do_inline_mp", "use_cond"):
        assert getattr(config.dycore_config, name) == getattr(fortran.dycore_config, name)
    assert config.nx_tile == 8


@pytest.mark.parametrize("text", ["5400", "'5400'", "5.4d3", "90min", "1.5 Hours", ".0625 d"])
def test_spellings_of_a_duration(text):
    assert config_from_dict({"nx_tile": 8}, [f"output.a.every={text}"]).output["a"].every == 5400


@pytest.mark.full_reference
def test_paces_examples_load(compat_root):
    paths = compat_root.glob("pace_configs/baroclinic_c12*.yaml")
    assert len([load_config(path) for path in paths if "serialbox" not in path.name]) == 6


@pytest.mark.full_reference
def test_paces_tropical_examples(compat_root):
    path = compat_root / "pace_configs" / "tropicalcyclone_c128.yaml"
    config = load_config(path)
    assert config.grid_label == "C128 stretched by 3, centred on 172.5 E 17.5 N"
    assert config.output_initial_state and config.performance_config.collect_performance
    outpace("run", path, "nx_tile=16", "backend=simd:cpu", "threads=1")
    with xr.open_zarr("output.zarr", consolidated=False, chunks=None) as output:
        assert output.sizes["time"] == 3
        assert output.ps[-1, 5].min() == output.ps[-1].min() < 1010.0e2
    with pytest.raises(InputError, match="only local paths") as refusal:
        load_config(path.with_name("tropical_read_restart_fortran.yml"))
    assert len(refusal.value.problems) == 1


def test_months_follow_the_calendar(namelist):
    for calendar, days in (("noleap", 424), ("thirty_day_months", 420)):
        config = load_config(namelist, [f"calendar={calendar}", "years=1", "months=2"])
        details = config.initialization.config
        assert config.steps(ModelTime.parse(details.start_time, details.calendar)) == 48 * days


@QUICK
@given(st.sampled_from(CALENDARS), st.integers(0, 10**9))
def test_times_survive_both_of_their_spellings(calendar, seconds):
    time = ModelTime.parse("2000-01-01", calendar).after(seconds)
    assert ModelTime.from_fortran(time.to_fortran(), calendar) == time
    assert ModelTime.parse(str(time), calendar) == time


SCALARS = st.one_of(
    st.booleans(),
    st.integers(-(10**9), 10**9),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text("01.de-T:no é\u2018\u2019\u201c\u00a0\u2212'\t", max_size=6),
)


@QUICK
@given(st.dictionaries(st.sampled_from("abc"), SCALARS | st.lists(SCALARS, max_size=3)))
def test_written_yaml_reads_back(values):
    assert parse_yaml(to_yaml(values), "file", []) == values


@pytest.mark.parametrize("name", ["input.nml", "field_table", "a.yaml"])
def test_a_damaged_file_is_read_or_refused_by_name(namelist, name):
    Path("a.yaml").write_text(YAML)
    text = Path(name).read_text()

    @QUICK
    @given(st.integers(0, len(text)), st.integers(0, 9), st.text("=/&'\",:*-([{!.9 \n", max_size=3))
    def damage(start, length, insertion):
        Path(name).write_text(text[:start] + insertion + text[start + length :])
        try:
            load_config("input.nml" if name == "field_table" else name)
        except InputError as error:
            assert any(name in problem for problem in error.problems)

    damage()
