"""`python -m tests.fingerprints`, with Outpace in the place of the Fortran."""

import sys

import pytest

from tests.driver.cases import outpace
from tests.fingerprints import __main__ as command
from tests.fingerprints import stored


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("core_options", "saturation_adjustment"),
        ("idealised_options", "hydrostatic rotating plane"),
    ],
)
def test_a_run_is_laid_out_as_it_was_for_the_stored_numbers(file, name, tmp_path, monkeypatch):
    run = stored.load(file)[name]
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    stored.save(file, {name: run | {"fingerprints": {"u": 0.0, "pt": 0.0}}})
    command.regenerate(file, lambda ranks: outpace("run", "input.nml", "threads=1"))
    expected = {field: run["fingerprints"][field] for field in ("u", "pt")}
    assert stored.load(file)[name]["fingerprints"] == pytest.approx(expected, rel=0, abs=1e-11)


def test_a_program_that_fails_changes_nothing(tmp_path, monkeypatch):
    runs = stored.load("microphysics_columns")
    monkeypatch.setattr(stored, "FOLDER", tmp_path)
    stored.save("microphysics_columns", runs)
    (program := tmp_path / "program.py").write_text("raise SystemExit('no tables')")
    with pytest.raises(SystemExit, match="nothing was changed:\nno tables"):
        command.main(["microphysics_columns", str(program), "--launcher", sys.executable])
    assert stored.load("microphysics_columns") == runs
