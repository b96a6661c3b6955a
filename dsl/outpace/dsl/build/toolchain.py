"""Find the C++ compiler, and build shared libraries for this CPU with it."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from outpace.dsl.build import cache as store
from outpace.dsl.errors import BuildError

_COMMON_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-fno-math-errno", "-fno-trapping-math", "-w")


def find_compiler() -> str | None:
    """The compiler that `simd:cpu` would use: $CXX, or else the first usual one on the path."""
    chosen = os.environ.get("CXX", "").strip()
    for command in [chosen] if chosen else ["g++", "clang++", "c++"]:
        if shutil.which(shlex.split(command)[0]):
            return command
    return None


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    identity: str
    """The compiler's predefined macros, which give its version and the CPU's instructions."""

    @cached_property
    def key(self) -> str:
        return store.digest(self.command, self.identity)

    @property
    def vector_bytes(self) -> int:
        wide = all(f"__AVX512{part}__" in self.identity for part in ("F", "VL", "DQ", "BW"))
        return 64 if wide else 32 if "__AVX2__" in self.identity else 16

    def library(self, source: Path, target: Path, flags: Sequence[str] = ()) -> None:
        self._run([*flags, "-shared", str(source), "-o", str(target)])

    def intrinsics(self) -> list[str]:
        """Flags that include the CPU's intrinsics, precompiled: they take longer than a kernel."""
        if self.vector_bytes == 16:
            return []
        header = store.ensure(
            store.directory() / "include" / self.key / "intrinsics.hpp",
            lambda path: path.write_text("#include <immintrin.h>\n"),
        )
        store.ensure(
            header.with_suffix(".hpp.gch"),
            lambda path: self._run(["-x", "c++-header", str(header), "-o", str(path)]),
        )
        return ["-include", str(header)]

    def _run(self, arguments: Sequence[str]) -> None:
        _execute([*self.command, *arguments])


def toolchain() -> Toolchain:
    """The compiler with its flags. OUTPACE_CXXFLAGS replaces those that choose the CPU."""
    compiler = find_compiler()
    if compiler is None:
        raise BuildError(
            "the simd:cpu backend needs a C++ compiler, and none was found. "
            "Install g++ or clang++, name one in CXX, or use the numpy backend."
        )
    return _probe(compiler, os.environ.get("OUTPACE_CXXFLAGS"))


@cache
def _probe(compiler: str, target: str | None) -> Toolchain:
    # Contraction is off so that a * b + c rounds as in the Fortran, and alike in every kernel.
    base = (*shlex.split(compiler), *_COMMON_FLAGS, "-ffp-contract=off")
    *preferred, last = ["-march=native", "-mcpu=native", ""] if target is None else [target]
    for flags in (*preferred, last):
        command = (*base, *shlex.split(flags))
        try:
            macros = _execute([*command, "-x", "c++", "-dM", "-E", os.devnull])
        except BuildError:
            if flags == last:
                raise
        else:
            break
    if "__x86_64__" in macros and "__clang__" not in macros:
        # GCC would park pointers in vector registers, and spend vector slots on fetching them.
        command += ("-mtune-ctrl=^general_regs_sse_spill",)
        if "__AVX512F__" in macros and "__tune_znver3__" in macros:
            # This GCC is older than the CPU, and its guess knows no AVX-512: 8 % slower than this.
            command += ("-mtune=icelake-server", "-funroll-loops")
    return Toolchain(command, "\n".join(sorted(macros.splitlines())))


def _execute(command: Sequence[str]) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if finished.returncode:
        raise BuildError(f"{shlex.join(command)} failed:\n{finished.stderr[:4000]}")
    return finished.stdout
