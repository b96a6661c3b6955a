"""The kinds of value that a configuration holds, in the spellings that people use for them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from outpace.driver.config.scalars import scalar
from outpace.driver.config.typography import plain
from outpace.physics import component


def _path(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike):
        raise ValueError(f"expected a path, not {value!r}")
    if "://" in str(value):
        raise ValueError(f"{value} is an address; only local paths are implemented, so copy it")
    if not str(value).strip() or "\0" in str(value):
        raise ValueError(f"{value!r} is not a path")
    return Path(os.path.expanduser(str(value)))


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _lower_case(value: Any) -> Any:
    return plain(value).strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower_case)
OneOrMore = BeforeValidator(_listed)
MayBeQuoted = BeforeValidator(scalar)
LocalPath = Annotated[Path, BeforeValidator(_path)]
Duration = Annotated[component.Duration, AnyCase, MayBeQuoted]
Time = Annotated[str, BeforeValidator(str)]
Names = Annotated[tuple[str, ...], OneOrMore]
Count = Annotated[int, Field(ge=1)]
Index = Annotated[int, Field(ge=0)]
Length = Annotated[float, Field(ge=0.0, le=1.0e10)]
Precision = Annotated[Literal[32, 64], MayBeQuoted]


class Block(BaseModel):
    """A mapping of the configuration."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
