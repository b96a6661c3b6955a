"""The layout that a run takes if none is given and no program holds its arrays."""

import pytest

from outpace.driver import Model, config_from_dict, simulate
from outpace.driver.start import cache_layout, requirements
from outpace.driver.start.cache_layout import layout_for_cache
from tests.driver.cases import assert_same_bits


@pytest.mark.parametrize(
    ("cells", "precision", "given", "expected"),
    [
        (48, 64, (1, 1), (1, 1)),
        (96, 32, (1, 1), (1, 1)),
        (96, 64, (1, 1), (2, 1)),
        (97, 64, (1, 1), (1, 1)),
        (192, 64, (1, 1), (4, 2)),
        (192, 64, (3, 1), (3, 3)),
        (192, 64, (4, 4), (4, 4)),
    ],
)
def test_large_patches_are_cut(cells, precision, given, expected):
    config = config_from_dict({"nx_tile": cells, "nz": 32, "precision": precision})
    assert layout_for_cache(config, given, None) == expected


def test_a_run_that_just_fits_the_memory_keeps_its_patches(monkeypatch):
    config = config_from_dict({"nx_tile": 192, "nz": 32})
    needed = requirements.memory_per_process(config, 1)
    monkeypatch.setattr(requirements, "machine_memory", lambda: 1.01 * needed)
    assert layout_for_cache(config, (1, 1), None) == (1, 1)


def test_only_a_run_that_nobody_looks_into_is_cut(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache_layout, "_PLANE_BYTES", 8 * 11 * 11)
    monkeypatch.setattr(cache_layout, "_NARROWEST", 4)
    caplog.set_level("INFO", "outpace")
    keys = {"nx_tile": 8, "initialization": "isolated_mountain", "dt_atmos": 1200, "minutes": 20}

    def layout_of(name, callbacks=(), **changes):
        caplog.clear()
        saving = {"restart_config": {"save_restart": True, "path": name}}
        simulate(keys | saving | changes, callbacks=callbacks)
        return caplog.text.split("layout ")[1][:6]

    assert layout_of("free") == "[2, 2]"
    assert layout_of("given", layout=[1, 1]) == "[1, 1]"
    assert layout_of("watched", [lambda model: None]) == "[1, 1]"
    assert Model(keys).space.decomposition.layout == (1, 1)
    assert_same_bits("free", "given")
