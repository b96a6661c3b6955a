"""Open water and sea ice: prescribed, or a slab whose enthalpy says how much of it is frozen.

The ice has the single layer of Semtner (1976), and the slab is that of Wagner and Eisenman (2015).
"""

from outpace.dsl import CELLS, Array, Parameter, Real, Surface, Surface64, stencil
from outpace.dsl.gtscript import FORWARD, computation, interval
from outpace.physics.surface.tile import Outcome, Tile
from outpace.util.planet.constants import LATENT_FUSION, T_FREEZE

SEA_FREEZES = 271.35  # K
ICE_DENSITY = 917.0
CLOSED_ICE = 1.0  # m; a smaller mean thickness leaves open water

_CONDUCTIVITY = 2.0  # W/m/K
_SKIN_CAPACITY = 1.0e5  # J/m2/K; it only steadies the skin, whose heat the sea's includes
_COLD_ALBEDO, _MELTING_ALBEDO, _SOFTENING = 0.75, 0.55, 5.0
_ICE_ROUGHNESS, _SMOOTH, _SCALAR_ROUGHNESS = 1.0e-3, 1.0e-5, 5.0e-5  # m
_CHARNOCK = 0.018


@stencil
def _warm(skin: Surface, warming: Surface, ceiling: Surface) -> None:
    with computation(FORWARD), interval(0, 1):
        skin = min(skin + warming, ceiling)


def warm_skin(tile: Tile, outcome: Outcome) -> None:
    """Give a skin the temperature that the fluxes assumed, but none beyond its melting point.

    The fluxes judge by unchanged air whether it melts, and air that warms can take it further.
    """
    _warm(tile.temperature, outcome.warming, tile.ceiling, on=CELLS.surface)


@stencil
def prescribe(
    temperature: Surface,
    cover: Surface,
    temperature_anomaly: Surface,
    cover_anomaly: Surface,
    lasting: Real,
) -> None:
    """Adds the departures from the climate, of which the share `lasting` outlives a step."""
    with computation(FORWARD), interval(0, 1):
        temperature_anomaly *= lasting
        cover_anomaly *= lasting
        temperature = max(max(temperature, SEA_FREEZES) + temperature_anomaly, SEA_FREEZES)
        cover = min(max(cover + cover_anomaly, 0.0), 1.0)


@stencil
def cover_with_ice(thickness: Surface, cover: Surface) -> None:
    with computation(FORWARD), interval(0, 1):
        cover = min(thickness / CLOSED_ICE, 1.0)


@stencil
def _describe(
    land: Surface,
    cover: Surface,
    thickness: Surface,
    temperature: Surface,
    open_fraction: Surface,
    ice_fraction: Surface,
    albedo: Surface,
    response: Surface,
    from_below: Surface,
    dt: Real,
) -> None:
    with computation(FORWARD), interval(0, 1):
        ice_fraction = (1.0 - land) * cover
        open_fraction = (1.0 - land) - ice_fraction
        cold = min(max((T_FREEZE - temperature) / _SOFTENING, 0.0), 1.0)
        albedo = _MELTING_ALBEDO + cold * (_COLD_ALBEDO - _MELTING_ALBEDO)
        conductance = _CONDUCTIVITY / max(thickness, CLOSED_ICE)
        response = 1.0 / (_SKIN_CAPACITY / dt + conductance)
        from_below = conductance * (SEA_FREEZES - temperature)


def sea_tiles(
    land: Array,
    cover: Array,
    thickness: Array,
    temperatures: tuple[Array, Array],
    albedo: Parameter,
    dt: float,
) -> tuple[Tile, Tile]:
    """The open water and the ice, whose `temperatures` these are. The water's is explicit."""
    space = land.space
    names = ("fraction", "albedo", "response", "from_below")
    open_fraction = space.scratch(CELLS.surface)
    ice = {name: space.scratch(CELLS.surface) for name in names}
    state = land, cover, thickness, temperatures[1]
    _describe(*state, open_fraction, *ice.values(), dt, on=CELLS.surface)
    return (
        Tile.of(
            space,
            fraction=open_fraction,
            temperature=temperatures[0],
            albedo=albedo,
            roughness=_SMOOTH,
            scalar_roughness=_SCALAR_ROUGHNESS,
            charnock=_CHARNOCK,
        ),
        Tile.of(
            space,
            temperature=temperatures[1],
            roughness=_ICE_ROUGHNESS,
            scalar_roughness=_ICE_ROUGHNESS,
            frozen=1.0,
            ceiling=T_FREEZE,
            **ice,
        ),
    )


@stencil
def advance_slab(
    temperature: Surface,
    thickness: Surface,
    cover: Surface,
    open_heating: Surface,
    ice_heating: Surface,
    sublimation: Surface,
    snowfall: Surface64,
    capacity: Real,
    dt: Real,
) -> None:
    """The slab's mass is fixed, and its enthalpy counts from water at the freezing point.

    So snow costs it the heat of melting, and water takes the place of ice that sublimes.
    """
    with computation(FORWARD), interval(0, 1):
        through_ice = ice_heating + LATENT_FUSION * sublimation
        gain = dt * (open_heating + cover * (through_ice - open_heating))
        gain -= LATENT_FUSION * (float(snowfall) + ICE_DENSITY * thickness)
        enthalpy = capacity * (temperature - SEA_FREEZES) + gain
        temperature = SEA_FREEZES + max(enthalpy, 0.0) / capacity
        thickness = max(-enthalpy, 0.0) / (LATENT_FUSION * ICE_DENSITY)
