"""Horizontal transport and diffusion."""

from outpace.dsl import I, J, Pair, faces
from outpace.fv3core.transport import Diffusion, Transport
from outpace.fv3core.transport.ppm import edge_masks, face_mean, scheme_externals
from outpace.fv3core.transport.wind_ppm import WindTransport
from tests.savepoints.harness import savepoint


def _face_mean(given, axis, scheme):
    mean = given.blank(faces(axis))
    face_mean(
        given["q"],
        given["c"],
        mean,
        given.grid.cell_width[axis],
        *edge_masks(given.space, axis),
        on=faces(axis),
        axis=axis,
        **scheme_externals(scheme),
    )
    return {"flux": mean}


def _uniform_diffusion(given, diffusivity):
    nz = given.space.nz
    return Diffusion(given.grid, [given["nord"]] * nz, [diffusivity] * nz)


@savepoint("XPPM", indices=range(5))
def x_face_mean(given):
    return _face_mean(given, I, given["iord"])


@savepoint("YPPM", indices=range(5))
def y_face_mean(given):
    return _face_mean(given, J, given["jord"])


@savepoint("XTP_U", indices=range(4))
def advected_u(given):
    return {"flux": WindTransport(given.grid, given["iord"])(given["u"], given["c"], I)}


@savepoint("YTP_V", indices=range(4))
def advected_v(given):
    return {"flux": WindTransport(given.grid, given["jord"])(given["v"], given["c"], J)}


@savepoint("FvTp2d", indices=range(17))
def damped_transport(given):
    by_mass = given["use_mass_flux"]
    flux = Transport(given.grid, given["hord"])(
        given["q"],
        Pair(given["crx"], given["cry"]),
        Pair(given["xfx"], given["yfx"]),
        Pair(given["mfx"], given["mfy"]) if by_mass else None,
    )
    diffusion = _uniform_diffusion(given, given["damp_c"] * given.grid.min_area)
    diffusion.add_fluxes(given["q"], flux, given["mass"] if by_mass else None)
    return {"fx": flux.x, "fy": flux.y}


@savepoint("Del6VtFlux", indices=range(3))
def diffusive_fluxes(given):
    flux = _uniform_diffusion(given, given["damp"] ** (1 / (given["nord"] + 1))).fluxes(given["q"])
    return {"fx2": flux.x, "fy2": flux.y}
