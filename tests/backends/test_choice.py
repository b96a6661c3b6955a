"""Choosing a backend and a run mode, through the command line and Pace's spellings."""

from pathlib import Path

import pytest

from outpace.driver import Model, config_from_dict
from outpace.driver.errors import InputError
from outpace.dsl.backends import choice
from outpace.dsl.backends.cuda.stand_in import StandInDriver
from tests.driver.cases import SMALL, outpace

LEAST = {"nx_tile": 12}


@pytest.fixture
def small():
    Path("small.yaml").write_text(SMALL)
    return "small.yaml"


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setattr(choice, "gpu_problem", lambda: "CUDA finds no GPU")


def test_compile_takes_no_step_and_leaves_nothing_to_build(small):
    printed = outpace("compile", small, "diagnostics_config.path=out")
    assert "simd:cpu" in printed and "no step was taken" in printed
    assert [path.name for path in Path().iterdir()] == [small]
    outpace("run", small, "run_mode=Run", "restart_config.save_restart=true")
    assert "run_mode" not in Path("RESTART/restart.yaml").read_text()


def test_run_mode_run_refuses_to_compile(small, monkeypatch):
    monkeypatch.setenv("OUTPACE_CACHE", "empty")
    mode = "stencil_config.compilation_config.run_mode=Run"
    assert "outpace compile" in outpace("run", small, mode, status=1)


def test_a_backend_that_cannot_run_says_what_can(small, no_gpu):
    printed = outpace("run", small, "backend=cuda", status=2)
    assert "cuda backend cannot run here" in printed and "no GPU" in printed
    assert "These can: simd:cpu, cuda:emulated, numpy, gt:cpu_ifirst, gt:cpu_kfirst," in printed


@pytest.mark.parametrize("name", ["simd:cpu", "dace:cpu"])
def test_a_backend_asked_for_by_name_is_not_replaced(small, no_gpu, monkeypatch, name):
    monkeypatch.setenv("CXX", "no-such-compiler")
    printed = outpace("run", small, f"backend={name}", status=2)
    assert "no C++ compiler" in printed and "These can: numpy." in printed


@pytest.mark.parametrize(
    ("architecture", "free", "keys", "expected"),
    [
        ("90", 8e10, {}, "cuda"),
        ("86", 8e10, {}, "simd:cpu"),
        ("90", 1e8, {}, "simd:cpu"),
        ("90", 8e10, {"threads": 1}, "simd:cpu"),
    ],
)
def test_auto_takes_only_a_proven_gpu_with_room(monkeypatch, architecture, free, keys, expected):
    device = StandInDriver()
    device.architecture, device.free_bytes = architecture, lambda: free
    monkeypatch.setattr(choice, "_DEVICE_FILE", Path())
    monkeypatch.setattr(choice, "gpu_problem", lambda: None)
    monkeypatch.setattr(choice, "CudaDriver", lambda: device)
    assert Model({"nx_tile": 8} | keys).space.backend == expected


def test_info(no_gpu, monkeypatch):
    def rows():
        return {line[:15].strip(): line[15:] for line in outpace("info").splitlines()}

    monkeypatch.setenv("OUTPACE_CACHE", "here")
    found = rows()
    assert found["cache"] == str(Path("here").absolute())
    assert found["vector width"] in ("128 bits", "256 bits", "512 bits")
    assert found["simd:cpu"] == "usable (also called auto)"
    assert "no GPU" in found["GPU"] and "no GPU" in found["cuda"] and found["MPI"]
    monkeypatch.setenv("CXX", "no-such-compiler")
    found = rows()
    assert (found["compiler"], found["numpy"]) == ("none", "usable (also called auto)")


@pytest.mark.parametrize(
    ("mode", "overrides", "expected"),
    [
        ("Python", ["backend=dace:cpu"], (False, "BuildAndRun")),
        ("BuildAndRun", ["backend=dace:cpu"], (True, "BuildAndRun")),
        ("Run", ["backend=dace:gpu"], (True, "Run")),
        ("Run", ["backend=dace:cpu", "run_mode=Build"], (True, "Build")),
        ("Build", ["backend=numpy"], (False, "BuildAndRun")),
    ],
)
def test_fv3_dacemode(monkeypatch, mode, overrides, expected):
    monkeypatch.setenv("FV3_DACEMODE", mode)
    config = config_from_dict(LEAST, overrides)
    assert (config.orchestrate, config.run_mode) == expected


def test_refusals(monkeypatch):
    with pytest.raises(InputError, match="orchestrate: needs backend dace:cpu or dace:gpu"):
        config_from_dict(LEAST, ["orchestrate=true"])
    monkeypatch.setenv("FV3_DACEMODE", "Compile")
    with pytest.raises(InputError, match="FV3_DACEMODE: should be Python"):
        config_from_dict(LEAST)
