"""What can be checked of GPU code without a GPU."""

import re

import pytest

from outpace.dsl.backends.cuda.driver import gpu_problem
from outpace.dsl.runtime.operations import StencilCall, leaves

REGISTERS_IN_A_BLOCK = 65536
KERNEL = re.compile(r"entry function '(\w+)'.*?Used (\d+) registers", re.DOTALL)

needs_gpu = pytest.mark.skipif(bool(gpu_problem()), reason=str(gpu_problem()))

#: Where the cuda backend's kernels can run.
DEVICES = ("cuda:emulated", pytest.param("cuda", marks=needs_gpu))


def stencil_variants(program):
    return {call.variant for call in leaves(program._operations) if isinstance(call, StencilCall)}


def check_registers(space, variants):
    """Every kernel of these built stencils fits a block, and none is launched cooperatively."""
    libraries = {space.executor.product(variant) for variant in variants}
    assert libraries
    for library in libraries:
        source = library.with_suffix(".cu").read_text()
        assert "Cooperative" not in source and "GridBarrier" not in source, library
        kernels = KERNEL.findall(library.with_suffix(".txt").read_text())
        assert kernels, library
        for name, registers in kernels:
            # GridTools has the threads of a block in the kernel's name, and DaCe in its source.
            found = re.search(r"wrapperILm(\d+)E", name) or re.search(r"bounds__\((\d+)", source)
            assert int(registers) * int(found[1]) <= REGISTERS_IN_A_BLOCK, (library, name)
