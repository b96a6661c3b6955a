"""The C function through which Python, or an orchestrated program, calls generated code."""

from __future__ import annotations

from collections.abc import Mapping

from outpace.dsl.compiler.annotations import Kind

C_TYPES = {
    "bool": "bool",
    "int32": "std::int32_t",
    "int64": "std::int64_t",
    "float32": "float",
    "float64": "double",
}

_PATCH_STRIDES = {Kind.VOLUME: "frame.volume_patch", Kind.SURFACE: "frame.surface_patch"}


def arguments(arrays: Mapping[str, tuple[Kind, str]], scalars: Mapping[str, str]) -> dict[str, str]:
    """C++ for each array's first point in the domain of `patch`, and for each scalar's value."""
    found = {}
    for position, (name, (kind, dtype)) in enumerate(arrays.items()):
        origin = f"frame.origin<{C_TYPES[dtype]}>(arrays, {position})"
        found[name] = f"{origin} + patch * {_PATCH_STRIDES.get(kind, 0)}"
    for position, (name, dtype) in enumerate(scalars.items(), len(arrays)):
        found[name] = f"frame.parameter<{C_TYPES[dtype]}>({position})"
    return found


def entry_point(body: str, workspace: str = "0") -> str:
    """`body` works on one patch. `workspace` is the bytes that it wants after its other arrays."""
    return f"""
OUTPACE_EXPORT outpace::word outpace_workspace(const outpace::Frame& frame) {{
    return {workspace};
}}

OUTPACE_EXPORT const char* outpace_kernel(void* const* arrays, const outpace::Frame& frame) {{
    return outpace::on_patches(frame, [&](outpace::word patch) {{
        {body}
    }});
}}
"""
