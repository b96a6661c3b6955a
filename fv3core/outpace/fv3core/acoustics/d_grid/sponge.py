"""How strongly each layer is damped: the options' values, and a sponge in the top layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.transport import Diffusion

NEGLIGIBLE = 1.0e-5
"""FV3 takes a coefficient up to this as off."""
NEGLIGIBLE_FOR_SCALARS = 1.0e-4

MAX_SECOND_ORDER = 0.2
"""The largest stable second-order damping of divergence, over the smallest cell area."""


class Damping(NamedTuple):
    """Damping by the (order + 1)-th power of the Laplacian, times strength * smallest area."""

    order: int
    strength: float


@dataclass(frozen=True)
class LayerDamping:
    """The damping of one layer.

    Attributes:
        divergence_order: 0 where divergence has second-order damping alone (`nord_k`).
        divergence_floor: the least strength of that second-order damping (`d2_divg`).
        vorticity: also that of mass, potential temperature and height (`nord_v`, `damp_vt`).
        vertical_wind: (`nord_w`, `damp_w`).
        condensate: (`nord_t`, `damp_t`).
        heat_fraction: share of the damped horizontal kinetic energy that heats (`d_con_k`).
    """

    divergence_order: int
    divergence_floor: float
    vorticity: Damping
    vertical_wind: Damping
    condensate: Damping
    heat_fraction: float


def layer_damping(options: DynamicsOptions, nz: int) -> tuple[LayerDamping, ...]:
    """The damping of each layer, from the top. Fortran FV3: the set-up of `d_sw` in `dyn_core`.

    Up to three layers are a sponge with second-order damping, which makes no heat from the
    horizontal wind. The upper two damp vorticity and mass in this way too.
    """
    has_sponge = nz > 1 and options.has_sponge
    background = Damping(min(2, options.nord), options.vtdm4 if options.do_vort_damp else 0.0)
    plain = LayerDamping(
        divergence_order=options.nord,
        divergence_floor=min(MAX_SECOND_ORDER, options.d2_bg) if has_sponge else options.d2_bg,
        vorticity=background,
        vertical_wind=background,
        condensate=background,
        heat_fraction=options.d_con,
    )
    layers = [plain] * nz
    if has_sponge:
        for level, wanted in enumerate(_sponge_strengths(options)[:nz]):
            strength = max(options.d2_bg, wanted)
            damps_vorticity = options.do_vort_damp and level < 2
            of_vorticity = options.vtdm4 if options.hiwpp else 0.5 * strength
            layers[level] = replace(
                plain,
                divergence_order=0,
                divergence_floor=strength,
                vorticity=Damping(0, of_vorticity) if damps_vorticity else background,
                vertical_wind=Damping(0, strength),
                heat_fraction=0.0,
            )
    return tuple(layers)


def _sponge_strengths(options: DynamicsOptions) -> list[float]:
    strengths = [options.d2_bg_k1 if options.is_ideal_case else max(0.01, options.d2_bg_k1)]
    if options.d2_bg_k2 > 0.01:
        strengths.append(options.d2_bg_k2)
    if options.d2_bg_k2 > 0.05:
        strengths.append(0.2 * options.d2_bg_k2)
    return strengths


def scalar_diffusion(grid: Grid, layers: Sequence[Damping]) -> Diffusion:
    """The damping of mass, or of what it carries."""
    return _diffusion(grid, layers, grid.min_area, NEGLIGIBLE_FOR_SCALARS)


def wind_diffusion(grid: Grid, layers: Sequence[Damping]) -> Diffusion:
    """The damping of vorticity or of the vertical wind."""
    return _diffusion(grid, layers, grid.min_corner_area, NEGLIGIBLE)


def _diffusion(grid: Grid, layers: Sequence[Damping], area: float, negligible: float) -> Diffusion:
    return Diffusion(
        grid,
        [layer.order for layer in layers],
        [layer.strength * area if layer.strength > negligible else 0.0 for layer in layers],
    )
