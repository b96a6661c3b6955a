"""Recognise a stencil that has been built before, without running GT4Py's front end."""

from __future__ import annotations

import inspect
import re
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from outpace.dsl.build.cache import digest
from outpace.dsl.compiler.domain import I

_DOTTED_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")


def fingerprint(value: Any) -> str:
    """Text that changes whenever a constant or function would lower to something else."""
    if isinstance(value, FunctionType):
        return _function_digest(value)
    if isinstance(value, bool | int | float | np.generic | type(I)):
        return repr(value)
    return ""


def reread_sources() -> None:
    """Have `fingerprint` look at the files again."""
    _function_digest.cache_clear()


@cache
def _function_digest(function: FunctionType) -> str:
    """Covers the source, and every constant and GTScript function that it names."""
    source = inspect.getsource(function)
    variables = inspect.getclosurevars(function)
    visible = {**variables.globals, **variables.nonlocals}
    parts = [source, repr(function.__defaults__), repr(function.__kwdefaults__)]
    for name in sorted(set(_DOTTED_NAME.findall(source))):
        root, *attributes = name.split(".")
        if root in visible:
            value = visible[root]
            for attribute in attributes:
                value = getattr(value, attribute, None)
            is_python = isinstance(value, FunctionType) and not hasattr(value, "_gtscript_")
            if not is_python and value is not function:
                parts.append(f"{name}={fingerprint(value)}")
    return digest(*parts)
