"""Compile kernels: with NVRTC for a GPU, or with the C++ compiler for the stand-in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from outpace.dsl.backends.cuda.launch import Source
from outpace.dsl.build import cache
from outpace.dsl.build.toolchain import toolchain
from outpace.dsl.errors import BuildError

_FOLDER = Path(__file__).parent
_HEADERS = (
    *(f"backends/cuda/{name}.hpp" for name in ("moves", "scalar", "stand_in")),
    *("backends/elementary.hpp", "runtime/reductions.hpp"),
)


class Usage(NamedTuple):
    """What a thread of a kernel needs."""

    registers: int
    spilled_bytes: int


class Compiler:
    """Each kernel is cached by its source, which lies beside it."""

    suffix: str

    def __init__(self, flush_subnormals: bool, *identity: object) -> None:
        self.flags = [f"-DFLUSH_SUBNORMALS={int(flush_subnormals)}", f"-I{_FOLDER}"]
        self._key = cache.digest(flush_subnormals, *identity, cache.source_digest(*_HEADERS))

    def binary(self, source: Source) -> Path:
        name = f"{source.name}-{cache.digest(source.text)}{self.suffix}"
        return cache.directory() / "cuda" / self._key / name

    def build(self, sources: Iterable[Source], workers: int) -> None:
        """The longest go first. Threads will do, since neither compiler holds Python's lock."""
        with ThreadPoolExecutor(workers) as pool:
            started = [
                pool.submit(
                    copy_context().run, cache.ensure, self.binary(s), partial(self._make, s)
                )
                for s in sorted(set(sources), key=lambda source: -len(source.text))
            ]
            try:
                for future in started:
                    future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _make(self, source: Source, target: Path) -> None:
        path = self.binary(source).with_suffix(".cu")
        path.write_text(f'#include "scalar.hpp"\n{source.text}', encoding="utf-8")
        self._compile(source, path, target)

    def _compile(self, source: Source, path: Path, target: Path) -> None:
        raise NotImplementedError


class HostCompiler(Compiler):
    suffix = ".so"

    def __init__(self, flush_subnormals: bool) -> None:
        self._tools = toolchain()
        super().__init__(flush_subnormals, self._tools.key)

    def _compile(self, source: Source, path: Path, target: Path) -> None:
        entry = target.with_suffix(".cpp")
        entry.write_text(f"ENTRY({source.name})\n", encoding="utf-8")
        self._tools.library(entry, target, [*self.flags, "-Og", "-include", str(path)])


class Nvrtc(Compiler):
    suffix = ".cubin"

    def __init__(self, flush_subnormals: bool, architecture: str) -> None:
        if architecture.rstrip("af") not in (known := [*map(str, _nvrtc("GetSupportedArchs")[0])]):
            raise BuildError(
                f"NVRTC builds for the compute capabilities {', '.join(known)}, but the GPU or "
                f"CUDA_ARCH has {architecture}"
            )
        options = [
            *("--std=c++17", f"--gpu-architecture=sm_{architecture}", "--ptxas-options=-v"),
            *("--fmad=false", f"--ftz={str(flush_subnormals).lower()}", "--disable-warnings"),
        ]
        super().__init__(flush_subnormals, options, _nvrtc("Version"))
        self.flags += options

    def usage(self, source: Source) -> Usage:
        return _usage(self.binary(source).with_suffix(".log").read_text(encoding="utf-8"))

    def _compile(self, source: Source, path: Path, target: Path) -> None:
        """The assembler may spill registers to fit more blocks, unless it is asked for one."""
        for least_blocks in (0, 1):
            log, cubin = _assemble(path, [*self.flags, f"-DLEAST_BLOCKS={least_blocks}"])
            if not _usage(log).spilled_bytes:
                break
        path.with_suffix(".log").write_text(log, encoding="utf-8")
        target.write_bytes(cubin)


def _usage(log: str) -> Usage:
    registers = max(map(int, re.findall(r"Used (\d+) registers", log)))
    return Usage(registers, sum(map(int, re.findall(r"(\d+) bytes spill stores", log))))


def _assemble(path: Path, flags: Sequence[str]) -> tuple[str, bytes]:
    """The compiler's log, and the machine code."""
    (program,) = _nvrtc("CreateProgram", path.read_bytes(), os.fsencode(path), 0, [], [])

    def log() -> str:
        return _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")

    try:
        _nvrtc("CompileProgram", program, len(flags), [os.fsencode(flag) for flag in flags])
        return log(), _output(program, "CUBIN")
    except BuildError as error:
        raise BuildError(f"{error}, for {path}:\n{log()[:4000]}") from None
    finally:
        _nvrtc("DestroyProgram", program)


def nvrtc_problem() -> str | None:
    """Why NVRTC cannot be used, or None if it can."""
    try:
        _nvrtc("Version")
    except Exception:  # what the bindings raise for a missing library changes with their version
        return 'NVRTC or cuda-bindings is not installed (pip install ".[cuda]")'
    return None


def _nvrtc(name: str, *arguments: Any) -> list[Any]:
    from cuda.bindings import nvrtc

    status, *results = getattr(nvrtc, f"nvrtc{name}")(*arguments)
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise BuildError(f"nvrtc{name} failed: {status.name}")
    return results


def _output(program: Any, what: str) -> bytes:
    output = b" " * _nvrtc(f"Get{what}Size", program)[0]  # the bindings write into a bytes object
    _nvrtc(f"Get{what}", program, output)
    return bytes(output)
