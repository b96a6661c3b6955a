from pathlib import Path

import pytest

from tests.driver.cases import SMALL, copy_case


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small():
    """The configuration `SMALL`, as a file."""
    Path("small.yaml").write_text(SMALL)
    return "small.yaml"


@pytest.fixture
def moist_case(reference_root):
    """The arguments that start c12_moist from its developed state."""
    copy_case(reference_root / "c12_moist", reference_root / "c12_moist" / "restart")
    return ("input.nml", "warm_start=true", "threads=1")
