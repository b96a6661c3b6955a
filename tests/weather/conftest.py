from pathlib import Path

import pytest

REAL_WEATHER = Path(__file__).parents[3] / "shared" / "weather"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_weather():
    if not REAL_WEATHER.is_dir():
        pytest.skip(f"the weather centres' files are not in {REAL_WEATHER}")
    return REAL_WEATHER
