"""A stencil as GridTools C++, for gt:cpu_ifirst, gt:cpu_kfirst and gt:gpu."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any

from outpace.dsl.backends.stock import passes
from outpace.dsl.backends.stock.entry import C_TYPES, arguments, entry_point
from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind

_SCALARS = "outpace_scalars"


def include_folder() -> Path:
    import gridtools_cpp

    return Path(gridtools_cpp.get_include_dir())


def header(target: str) -> str:
    """What every stencil includes. `target` is GridTools' name: cpu_ifirst, cpu_kfirst or gpu."""
    return f'#include <gridtools/stencil/{target}.hpp>\n#include "grid_fields.hpp"\n'


def source(variant: Variant, target: str) -> str:
    order = "kfirst" if target == "cpu_kfirst" else "ifirst"
    strides = {Kind.VOLUME: f"volume_{order}(frame)", Kind.SURFACE: f"surface_{order}(frame)"}
    arrays, scalars = passes.parameters(variant)
    values = arguments(arrays, scalars)
    fields = [
        f"outpace::field({values[name]}, outpace::{strides.get(kind, 'column()')})"
        for name, (kind, _) in arrays.items()
    ]
    members = "".join(f"{C_TYPES[dtype]} {name}; " for name, dtype in scalars.items())
    packed = ", ".join(values[name] for name in scalars)
    fields.append(f"gridtools::stencil::global_parameter(Scalars{{{packed}}})")
    domain = ", ".join(f"gridtools::uint_t(frame.n{axis})" for axis in "ijk")
    call = f"stencil({{{domain}}})(" + ",\n            ".join(fields) + ");"
    computation = _computation(passes.prepared(variant), scalars, target)
    return f"{computation}\nstruct Scalars {{ {members}}};\n{entry_point(call)}"


def _computation(stencil: Any, scalars: Collection[str], target: str) -> str:
    """GT4Py's code, but with all scalars in one argument, since each slows the build."""
    from gt4py.cartesian.gtc import common, oir
    from gt4py.cartesian.gtc.gtcpp import gtcpp, gtcpp_codegen, oir_to_gtcpp

    class Member(gtcpp.AccessorRef):
        member: str

    class Lowering(oir_to_gtcpp.OIRToGTCpp):
        def visit_ScalarAccess(self, node: Any, **context: Any) -> Any:
            if node.name not in scalars:
                return super().visit_ScalarAccess(node, **context)
            offset = common.CartesianOffset.zero()
            return Member(name=_SCALARS, offset=offset, dtype=node.dtype, member=str(node.name))

    class Printer(gtcpp_codegen.GTCppCodegen):
        def visit_Member(self, node: Any, **context: Any) -> str:
            return f"eval({_SCALARS}()).{node.member}"

    stencil.name = "stencil"
    stencil.params = [
        *(parameter for parameter in stencil.params if parameter.name not in scalars),
        oir.ScalarDecl(name=_SCALARS, dtype=common.DataType.FLOAT64),
    ]
    return str(Printer.apply(Lowering().visit(stencil), gt_backend_t=target, format_source=False))
