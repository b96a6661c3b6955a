"""The backends by name, and which of them this machine can run."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias, get_args

from outpace.dsl.backends.stock.compilers import find_nvcc
from outpace.dsl.build import cache
from outpace.dsl.build.toolchain import find_compiler, toolchain
from outpace.dsl.errors import BuildError
from outpace.dsl.runtime.devices import Gpu, gpu_problem

BACKENDS = (
    "simd:cpu",
    "numpy",
    "gt:cpu_ifirst",
    "gt:cpu_kfirst",
    "dace:cpu",
    "gt:gpu",
    "dace:gpu",
)
ALIASES = {"gt:cpu": "gt:cpu_ifirst", "cuda": "gt:gpu"}
AUTOMATIC = "auto"

RunMode: TypeAlias = Literal["BuildAndRun", "Build", "Run"]
RUN_MODES = get_args(RunMode)


def canonical(name: str) -> str:
    """The entry of `BACKENDS` that `name` stands for. "auto" is simd:cpu, or else numpy."""
    if name == AUTOMATIC:
        return "simd:cpu" if find_compiler() else "numpy"
    if name not in (*BACKENDS, *ALIASES):
        raise ValueError(f"backend must be one of {', '.join(BACKENDS)}, not {name!r}")
    return ALIASES.get(name, name)


def missing(backend: str, *, to_run: bool = True) -> list[str]:
    """What this machine lacks to run a backend, or only to build for it."""
    problems = []
    if backend != "numpy" and find_compiler() is None:
        problems.append("no C++ compiler was found (install g++ or clang++, or name one in CXX)")
    if backend.endswith(":gpu"):
        if find_nvcc() is None:
            problems.append("nvcc is not on the path or in $CUDA_HOME/bin")
        if to_run and (problem := gpu_problem()):
            problems.append(problem)
    return problems


def require(backend: str, *, to_run: bool = True) -> None:
    if problems := missing(backend, to_run=to_run):
        usable = ", ".join(name for name in BACKENDS if not missing(name))
        raise BuildError(
            f"the {backend} backend cannot run here: {'; '.join(problems)}. These can: {usable}."
        )


def describe_tools() -> dict[str, str]:
    """The compilers, the GPU and the cache, in a line each."""
    rows = {"compiler": "none"}
    if compiler := find_compiler():
        tools = toolchain()
        found = re.search(r'__VERSION__ "(.*)"', tools.identity)
        rows["compiler"] = f"{compiler} {found[1]}" if found else compiler
        rows["vector width"] = f"{8 * tools.vector_bytes} bits"
    problem = gpu_problem()
    return rows | {
        "nvcc": find_nvcc() or "none",
        "GPU": f"none: {problem}" if problem else f"compute capability {Gpu().architecture()}",
        "cache": str(cache.directory()),
    }
