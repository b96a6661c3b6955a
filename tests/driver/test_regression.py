"""GFDL's regression cases and a real atmosphere, against the Fortran's answers in ../shared."""

import shutil
from pathlib import Path

import pytest
import xarray as xr

from outpace.driver import Model, load_config
from tests.driver.cases import copy_case
from validation import regression

SHARED = Path(__file__).parents[3] / "shared"
CASES = SHARED / "regression"
QUICK = ("C96.solo.BCmoist.nhK", "C96.sw.RHwave")
OTHERS = sorted({path.parent.name for path in CASES.glob("*/small.nc")} - {*QUICK})

pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason=f"{CASES} is absent")


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(n, marks=pytest.mark.long) for n in OTHERS)]
)
def test_a_case_agrees(name):
    outcome = regression.run_case(CASES / name, ["threads=1"])
    assert outcome.agrees, outcome.row


def test_the_command_writes_its_table_and_fails_on_a_difference(capsys):
    for name in ("d96_1k.solo.mtn_schar", "C48.solo.2TC.3nest"):
        shutil.copytree(CASES / name, Path("cases", name))
    assert regression.main(["cases", "*schar", "--set", "hiwpp=false"]) == 1
    assert "**differs**" in capsys.readouterr().out
    Path("page.md").write_text("a\n<!-- cases -->\nold\n<!-- end of cases -->\nb\n")
    assert regression.main(["cases", "--write", "page.md"]) == 0
    page = Path("page.md").read_text()
    assert page.startswith("a\n<!-- cases -->\nOf these 2 cases, 1 agree.") and "old" not in page
    assert "nested grids are not implemented" in page and page.endswith("-->\nb\n")


def test_scheme_minus_5_tests_for_noise_before_it_limits():
    case = SHARED / "reference" / "c12_real_nomp"
    copy_case(case, SHARED / "compat" / "fortran_restart")
    model = Model(load_config("input.nml", ["hord_tr=-5", "flush_subnormals=false", "threads=1"]))
    model.step(2)
    found = regression.differences(model, xr.load_dataset(case / "hord_tr_minus5.nc"))
    assert {"pt", "liq_wat"} <= {each.field for each in found}
    assert all(each.error < 1e-10 for each in found), found
