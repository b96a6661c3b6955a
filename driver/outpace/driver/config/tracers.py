"""The key `tracers`, and the tracers that a run has without being told."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from outpace.driver.config.key_types import Block
from outpace.fv3core.known_tracers import PACE_TRACERS
from outpace.fv3core.options import DynamicsOptions
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES

#: Before a tracer's name, it names the tracer's mass in a column.
COLUMN_PREFIX = "column_integrated_"


class Tracer(Block):
    """A tracer, with the values that it takes if a restart lacks it."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$", description="FV3's name for it")
    surface_value: float = Field(
        default=0.0, description="Its value if the restart lacks it, without `top_value`"
    )
    top_value: float | None = Field(
        default=None, description="As in FMS: from `surface_value` in layer 1 geometrically to this"
    )
    adjust_mass: bool = Field(
        default=True,
        description="Dilute it when the physics adds water to the air",
    )


def _tracer(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


Tracers = tuple[Annotated[Tracer, BeforeValidator(_tracer)], ...]


def default_tracers(nwat: int, held: Iterable[str], asked: Iterable[str]) -> Tracers:
    """Water, what a restart has `held`, what output has `asked` for, and the cloud fraction."""
    asked = [name.removeprefix(COLUMN_PREFIX) for name in asked]
    names = [
        *(WATER_SPECIES if nwat else WATER_SPECIES[:1]),
        *(name.lower() for name in held),
        *(PACE_TRACERS[name] for name in asked if name in PACE_TRACERS),
        *([CLOUD_FRACTION] if nwat else []),
    ]
    ordered = sorted(dict.fromkeys(names), key=lambda name: name == CLOUD_FRACTION)
    return tuple(Tracer.model_construct(name=name) for name in ordered)


def undiluted(tracers: Tracers) -> list[str]:
    """The names of those whose `adjust_mass` is false."""
    return [tracer.name for tracer in tracers if not tracer.adjust_mass]


def with_advected(tracers: Tracers, more: Iterable[str], dynamics: DynamicsOptions) -> Tracers:
    """These tracers, and any of `more` that they lack, before those that the wind leaves alone."""
    names = [tracer.name for tracer in tracers]
    still = names[-1:] == [CLOUD_FRACTION] if dynamics.dnats is None else dynamics.dnats
    place = max(len(names) - max(still, dynamics.dnrts), 0)
    added = (Tracer.model_construct(name=name) for name in more if name not in names)
    return (*tracers[:place], *added, *tracers[place:])
