"""A whole state of the atmosphere, from the fields of one time.

The levels are read one at a time, from the top. On pressure levels, each is first mended on the
file's own grid: what lies below the ground is replaced by the air above it, continued downwards.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from outpace.util.planet import EARTH
from outpace.util.weather import air
from outpace.util.weather.air import METRES_PER_KELVIN, Node
from outpace.util.weather.archive import Snapshot
from outpace.util.weather.columns import Columns, Profile
from outpace.util.weather.globe import Interpolator, Values
from outpace.util.weather.quantities import (
    CONDENSATES,
    EASTWARD,
    GROUND,
    HEIGHT,
    KINDS,
    LOG_SURFACE_PRESSURE,
    NORTHWARD,
    OZONE,
    RELATIVE_HUMIDITY,
    SURFACE_PRESSURE,
    TEMPERATURE,
    VAPOR,
)
from outpace.util.weather.series import Level, UnusableData

_FEWEST_LEVELS = 5
_LOWEST_TOP, _HIGHEST_BOTTOM, _HIGHEST_GROUND = 200.0e2, 850.0e2, 300.0e2  # Pa

#: Higher up, a relative humidity has too few digits to tell the vapour.
_HIGHEST_RELATIVE_HUMIDITY = 100.0e2

#: The mass fractions that tracers near above and below their levels; None keeps the last value.
_BACKGROUNDS: dict[str, tuple[float | None, float | None]] = {
    VAPOR: (3.0e-6, None),
    OZONE: (None, 5.0e-8),
    **dict.fromkeys(CONDENSATES, (0.0, None)),
}

_DOWNLOAD = (
    "download t, u, v, z or gh, and q or r on all pressure levels, with the surface's sp and z; "
    "of the GFS, the whole pgrb2 file"
)


class Analysis:
    """Checks that a snapshot is a whole state, and reads none of it yet.

    Args:
        needs_humidity: whether to refuse one without.

    Attributes:
        levels: those that have the temperature, the wind and the height.
        unused: those that have only some of them.
        tracers: FV3's names of those that it has.
        knows_ground: whether it has its terrain, or a surface pressure from which that follows.
    """

    def __init__(self, snapshot: Snapshot, *, needs_humidity: bool = True) -> None:
        self._snapshot, self.globe, fields = snapshot, snapshot.globe, snapshot.fields
        on_pressure, on_hybrid = (snapshot.levels(TEMPERATURE, hybrid=h) for h in (False, True))
        self._is_hybrid = len(on_hybrid) > len(on_pressure)
        needed = (TEMPERATURE, EASTWARD, NORTHWARD, *([] if self._is_hybrid else [HEIGHT]))
        held = [self._levels(quantity) for quantity in needed]
        self.levels = [level for level in held[0] if all(level in each for each in held)]
        self.unused = sorted({level for each in held for level in each} - {*self.levels})
        self._humidity = self._humidity_levels()
        self.tracers = [name for name in (*CONDENSATES, OZONE) if self._levels(name)]
        self.tracers += [VAPOR] * bool(self._humidity)
        has_pressure = SURFACE_PRESSURE in fields or LOG_SURFACE_PRESSURE in fields
        self.knows_ground = has_pressure or GROUND in fields

        absent = [KINDS[quantity].described for quantity in needed if not self._levels(quantity)]
        if needs_humidity and not any(lv.pressure >= _HIGHEST_BOTTOM for lv in self._humidity):
            absent.append("humidity (q or r) at 850 hPa or below")
        if self._is_hybrid:
            absent += ["surface pressure (sp or lnsp)"] * (not has_pressure)
            absent += [KINDS[GROUND].described] * (GROUND not in fields)
        if absent:
            cure = "download t, u, v and q on all hybrid levels, and lnsp and z on the first"
            raise self._fault(
                f"has no {', no '.join(absent)}; {cure if self._is_hybrid else _DOWNLOAD}"
            )
        pressures = [level.pressure for level in self.levels]
        if len(pressures) < _FEWEST_LEVELS or not (
            pressures[0] <= _LOWEST_TOP and pressures[-1] >= _HIGHEST_BOTTOM
        ):
            raise self._fault(
                f"is complete at {listed(self.levels)}, but a start needs {_FEWEST_LEVELS} levels "
                f"or more, from 850 up to 200 hPa at least; {_DOWNLOAD}"
            )

    @cached_property
    def ground(self) -> Values | None:
        """The height of its own ground in m, on its own grid, if it `knows_ground`."""
        if self._terrain is not None or self._surface_pressure is None:
            return self._terrain
        surface, lowest = np.log(self._surface_pressure), None
        for _, node, _ in self._mended(None):
            lowest = node.where(node.log_pressure <= surface, lowest or node)
        assert lowest is not None
        return lowest.continued(surface).height

    def columns(self, to_points: Interpolator, top: float, ground: Values | None = None) -> Columns:
        """The air at some points, up to the pressure `top`.

        Args:
            ground: heights on its own grid, to stand in unless it `knows_ground`.
        """
        levels = (
            self._on_hybrid(to_points) if self._is_hybrid else self._on_pressure(to_points, ground)
        )
        nodes, winds = zip(*levels, strict=True)
        for level, upper, lower in zip(self.levels, nodes, nodes[1:], strict=False):
            depth = METRES_PER_KELVIN * (lower.log_pressure - upper.log_pressure)
            ratio = (upper.height - lower.height) / (depth * upper.temperature)
            if not (np.abs(ratio - 1.0) < 0.5).all():
                raise self._fault(
                    f"below {level}, its heights do not fit its temperatures; check their units"
                )
        return Columns(nodes, winds, top)

    def tracer(
        self, name: str, to_points: Interpolator, log_pressure: Values, ground: Values | None = None
    ) -> Values:
        """The mass fraction of one of `tracers` at pressures with the axes (level, point)."""
        levels = list(self._humidity) if name == VAPOR else self._levels(name)
        surface = np.zeros(1)
        if self._is_hybrid and self._surface_pressure is not None:
            surface = to_points(np.log(self._surface_pressure))
        rows, above = [], None
        for level in levels:
            values = self._vapor(level) if name == VAPOR else self._read(name, level)
            is_air = self._is_air(level, [values], ground)
            if above is None:
                above = np.full_like(values, _BACKGROUNDS[name][0] or 0.0)
            above = np.where(is_air, values, above)
            rows.append(np.maximum(to_points(above), 0.0))
        places = np.log([level.a + level.b * np.exp(surface) for level in levels])
        return Profile(places, np.stack(rows)).fading(log_pressure, *_BACKGROUNDS[name])

    def _on_pressure(
        self, to_points: Interpolator, ground: Values | None
    ) -> Iterator[tuple[Node, Values]]:
        for level, node, wind in self._mended(ground):
            place = np.full(len(to_points.lon), np.log(level.a))
            yield (
                Node(place, to_points(node.height), to_points(node.temperature)),
                self._wind_at(to_points, wind),
            )

    def _on_hybrid(self, to_points: Interpolator) -> list[tuple[Node, Values]]:
        """The heights follow from the ground's by hydrostatic balance."""
        assert self._surface_pressure is not None and self._terrain is not None
        surface, found = to_points(np.log(self._surface_pressure)), []
        for level, temperature in self._virtual_temperatures():
            wind = np.stack([self._read(name, level) for name in (EASTWARD, NORTHWARD)])
            self._is_air(level, [temperature, *wind], None)
            place = np.log(level.a + level.b * np.exp(surface))
            node = Node(place, np.zeros_like(place), to_points(temperature))
            found.append((node, self._wind_at(to_points, wind)))
        below = found[-1][0].continued(surface)._replace(height=to_points(self._terrain))
        for node, _ in reversed(found):
            mean = 0.5 * (node.temperature + below.temperature)
            depth = METRES_PER_KELVIN * mean * (below.log_pressure - node.log_pressure)
            node.height[:], below = below.height + depth, node
        return found

    def _mended(self, ground: Values | None) -> Iterator[tuple[Level, Node, Values]]:
        """Each pressure level on the file's grid, with its wind."""
        base, wind, was_air = None, np.zeros(1), np.ones(1, bool)
        for level, temperature in self._virtual_temperatures():
            node = Node(np.log(np.array(level.a)), self._read(HEIGHT, level), temperature)
            given = np.stack([self._read(name, level) for name in (EASTWARD, NORTHWARD)])
            is_air = was_air & self._is_air(level, [node.height, temperature, *given], ground)
            base = base or node  # the lowest point of each column that is known
            if self._terrain is not None and self._surface_pressure is not None:
                on_ground = base.down_to(np.log(self._surface_pressure), self._terrain)
                base = on_ground.where(was_air & ~is_air, base)
            base, wind, was_air = node.where(is_air, base), np.where(is_air, given, wind), is_air
            yield level, base.continued(node.log_pressure), wind

    def _virtual_temperatures(self) -> Iterator[tuple[Level, Values]]:
        """Where a level has no humidity, that of the one above serves."""
        vapor = np.zeros(1)
        for level in self.levels:
            if level in self._humidity:
                given = self._vapor(level)
                vapor = np.where(np.isnan(given), vapor, given)
            yield level, self._read(TEMPERATURE, level) * (1.0 + EARTH.virtual_factor * vapor)

    def _is_air(self, level: Level, fields: Sequence[Values], ground: Values | None) -> np.ndarray:
        """Where a level lies above the ground and has values, which it must have well above it."""
        is_given = ~np.isnan(fields).any(axis=0)
        ground = ground if self._terrain is None else self._terrain
        is_above = np.ones_like(is_given)
        is_due = np.array(level.is_hybrid or level.a <= _HIGHEST_GROUND)
        if not is_due and self._surface_pressure is not None:
            is_above = level.a <= self._surface_pressure
            is_due = level.a < 0.8 * self._surface_pressure
        elif not is_due and ground is not None and level in self._levels(HEIGHT):
            is_above = self._read(HEIGHT, level) >= ground
        if (is_due & ~is_given).any():
            raise self._fault(f"has missing values at {level}, above the ground")
        return np.asarray(is_above & is_given)

    def _wind_at(self, to_points: Interpolator, wind: Values) -> Values:
        x, y, z = map(to_points, self.globe.cartesian(*wind))
        sin, cos = np.sin(to_points.lon), np.cos(to_points.lon)
        northward = z * np.cos(to_points.lat) - (x * cos + y * sin) * np.sin(to_points.lat)
        return np.stack([y * cos - x * sin, northward])

    def _humidity_levels(self) -> dict[Level, str]:
        """The quantity that gives the vapour on each level that has any."""
        found = {
            level: RELATIVE_HUMIDITY
            for level in self._levels(RELATIVE_HUMIDITY)
            if level in self.levels and level.pressure >= _HIGHEST_RELATIVE_HUMIDITY
        } | dict.fromkeys(self._levels(VAPOR), VAPOR)
        return {level: found[level] for level in sorted(found, key=lambda level: level.pressure)}

    def _vapor(self, level: Level) -> Values:
        values = np.maximum(self._read(self._humidity[level], level), 0.0)
        if self._humidity[level] == VAPOR:
            return values
        surface = 0.0 if self._surface_pressure is None else self._surface_pressure
        pressure = level.a + level.b * surface
        return air.specific_humidity(values, self._read(TEMPERATURE, level), pressure)

    @cached_property
    def _surface_pressure(self) -> Values | None:
        return self._whole(SURFACE_PRESSURE)

    @cached_property
    def _terrain(self) -> Values | None:
        return self._whole(GROUND)

    def _whole(self, quantity: str) -> Values | None:
        values = self._snapshot.at_surface(quantity)
        if values is not None and np.isnan(values).any():
            raise self._fault(f"its {KINDS[quantity].described} has missing values")
        return values

    def _levels(self, quantity: str) -> list[Level]:
        return self._snapshot.levels(quantity, hybrid=self._is_hybrid)

    def _read(self, quantity: str, level: Level) -> Values:
        return self._snapshot.fields[quantity][level]()

    def _fault(self, reason: str) -> UnusableData:
        return UnusableData(f"{self._snapshot.origin}: {reason}")


def listed(levels: Sequence[Level]) -> str:
    """Levels, for people."""
    pressures = ", ".join(f"{level.pressure / 100.0:.4g}" for level in levels)
    return f"{pressures} hPa" if levels else "no level"
