"""Turn generated code into a shared library, with the C++ compiler or with nvcc."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from outpace.dsl.build import cache as store
from outpace.dsl.build.toolchain import toolchain
from outpace.dsl.errors import BuildError

SOURCES = Path(__file__).parent
_HEADERS = ("backends/stock/call.hpp", "backends/stock/grid_fields.hpp")


class Runtime(NamedTuple):
    """What a generator's code is built on."""

    header: str
    include: Path
    standard: str


class Compiler(Protocol):
    key: str
    """Changes whenever the same code would give another library."""

    def library(self, runtime: Runtime, code: str, target: Path) -> None:
        """Build `code`, which follows the runtime's header, and keep it beside the library."""


def optimization() -> str:
    level = os.environ.get("OUTPACE_OPTIMIZATION", "3").strip()
    if level not in ("0", "1", "2", "3"):
        raise BuildError(f"OUTPACE_OPTIMIZATION must be 0, 1, 2 or 3, not {level!r}")
    return f"-O{level}"


class HostCompiler:
    """That of simd:cpu, with its flags: the same CPU, and no fused multiply-add."""

    def __init__(self, level: str | None = None) -> None:
        tools, level = toolchain(), level or optimization()
        self._command = (
            *tools.command,
            *(level, "-fopenmp", "-DNDEBUG", "-fvisibility=hidden"),
            *("-ftemplate-depth=2048", f"-I{SOURCES}"),
        )
        self.key = store.digest(tools.key, level, store.source_digest(*_HEADERS))

    def library(self, runtime: Runtime, code: str, target: Path) -> None:
        command = (*self._command, f"-std={runtime.standard}", f"-isystem{runtime.include}")
        folder = store.directory() / "include" / store.digest(self.key, *runtime)
        shared = store.ensure(folder / "shared.hpp", lambda path: path.write_text(runtime.header))
        store.ensure(
            folder / "shared.hpp.gch",
            lambda path: _run([*command, "-x", "c++-header", str(shared), "-o", str(path)]),
        )
        source = _keep(code, target, ".cpp")
        _run([*command, "-include", str(shared), "-shared", str(source), "-o", str(target)])


def find_nvcc() -> str | None:
    """nvcc in $CUDA_HOME, or else on the path."""
    home = os.environ.get("CUDA_HOME")
    return (home and shutil.which("nvcc", path=f"{home}/bin")) or shutil.which("nvcc")


class CudaCompiler:
    """nvcc, for one architecture such as "90". Its count of registers is kept in a .txt file."""

    def __init__(self, architecture: str) -> None:
        nvcc = find_nvcc()
        if nvcc is None:
            raise BuildError("the GPU backends need nvcc on the path or in $CUDA_HOME/bin")
        self._command = (
            *(nvcc, f"-arch=sm_{architecture}", "-fmad=false", "-w", "-DNDEBUG"),
            *("--expt-relaxed-constexpr", "-ftemplate-depth=2048", "--resource-usage"),
            *(optimization(), "-Xcompiler=-fPIC,-fvisibility=hidden", "-shared"),
        )
        self.key = store.digest(self._command, _version(nvcc), store.source_digest(*_HEADERS))

    def library(self, runtime: Runtime, code: str, target: Path) -> None:
        if "cudaLaunchCooperativeKernel" in code:
            raise BuildError(f"{target.name} would need a cooperative launch")
        source = _keep(runtime.header + code, target, ".cu")
        flags = (f"-std={runtime.standard}", f"-I{SOURCES}", f"-isystem={runtime.include}")
        report = _run([*self._command, *flags, str(source), "-o", str(target)])
        _keep(report, target, ".txt")


@cache
def _version(nvcc: str) -> str:
    return _run([nvcc, "--version"])


def _keep(text: str, target: Path, suffix: str) -> Path:
    """Write beside the place in the cache that `target`, in its temporary folder, will move to."""
    path = target.parent.parent / target.with_suffix(suffix).name
    path.write_text(text, encoding="utf-8")
    return path


def _run(command: Sequence[str]) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if finished.returncode:
        raise BuildError(f"{shlex.join(command)} failed:\n{finished.stderr[:4000]}")
    return finished.stdout + finished.stderr
