"""Have DaCe write an SDFG as C++ or CUDA, for our own compiler to build without CMake."""

from __future__ import annotations

import importlib.util
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TypeAlias

from outpace.dsl.backends.stock.compilers import Runtime

Block: TypeAlias = tuple[int, int, int]
"""The threads of a CUDA block along i, j and k."""

# The parts of DaCe's runtime that maps and tasklets use. The rest only slows the build.
_HEADER = """\
#include <cstdio>
#include <dace/types.h>
#include <dace/vector.h>
#include <dace/math.h>
#include <dace/pyinterop.h>
#ifdef __CUDACC__
#include <dace/cuda/cudacommon.cuh>
#undef DACE_KERNEL_LAUNCH_CHECK
#define DACE_KERNEL_LAUNCH_CHECK(error, ...) \\
    if (error) throw std::runtime_error(cudaGetErrorString(error))
#endif
#include "call.hpp"
"""

_STATE = re.compile(r"struct \w+_state_t \{.*?\};", re.DOTALL)
_INCLUDE = re.compile(r'#include (<dace/dace.h>|".*hash.h")')


def runtime(additions: str = "") -> Runtime:
    found = importlib.util.find_spec("dace")
    assert found and found.origin
    return Runtime(_HEADER + additions, Path(found.origin).parent / "runtime" / "include", "c++20")


@contextmanager
def settings() -> Iterator[None]:
    """DaCe's configuration while we make an SDFG and its code."""
    from dace.config import Config, temporary_config

    with temporary_config():
        Config.set("compiler", "lineinfo", value="none")
        Config.set("compiler", "cpu", "openmp_sections", value=False)
        Config.set("optimizer", "detect_control_flow", value=False)
        # All work goes to the default stream, in order, and nothing waits until the host must.
        Config.set("compiler", "cuda", "backend", value="cuda")
        Config.set("compiler", "cuda", "max_concurrent_streams", value=-1)
        yield


def translate(sdfg: Any, values: Mapping[str, str], block: Block | None = None) -> tuple[str, str]:
    """The SDFG's code, and a statement that runs it on the C++ expressions `values`."""
    import dace
    from dace.codegen import codegen

    for node, _ in sdfg.all_nodes_recursive() if block else ():
        if isinstance(node, dace.nodes.MapEntry):
            node.map.gpu_block_size = list(block or ())
    sdfg.fill_scope_connectors()
    # The CUDA generator validates and reports unasked. It would refuse a read above or below the
    # domain, since arrays are declared with the domain's levels alone; `StencilCall` checks those.
    sdfg.validate = lambda *arguments, **options: None
    with redirect_stdout(io.StringIO()):
        generated = codegen.generate_code(sdfg, validate=False)
    parts = {part.title: part.clean_code for part in generated}
    code = parts["Frame"]
    if "CUDA" in parts:
        code = parts["CUDA"] + _STATE.sub("", code)
    listed = "".join(f",\n            {values[name]}" for name in sdfg.arglist())
    call = f"static {sdfg.name}_state_t state;\n        __program_{sdfg.name}(&state{listed});"
    return _INCLUDE.sub("", code), call
