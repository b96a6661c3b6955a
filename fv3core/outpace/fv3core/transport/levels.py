"""Carries a range of levels from one staggering to another."""

from dataclasses import replace

from outpace.dsl import Domain


def at_levels_of(on: Domain, points: Domain) -> Domain:
    """The horizontal extent of `points`, on the levels of `on`."""
    return replace(points, on_interfaces=on.on_interfaces, start=on.start, stop=on.stop)
