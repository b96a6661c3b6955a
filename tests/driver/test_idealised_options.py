"""Hydrostatic dynamics, the energy fixer, the forcings and the plane, in sets that no case has.

The option sets of tests/fingerprints/idealised_options.json reach every stencil that the moist
reference case does not, so `make test-backends` runs them too.
"""

import numpy as np
import pytest

from outpace.util.planet import EARTH
from tests.fingerprints.steps import start
from tests.fingerprints.stored import assert_has_fingerprint, load

FORTRAN = load("idealised_options")
HYDROSTATIC = "hydrostatic=true use_cond=false moist_kappa=false"
GRAVITY, CP_DRY = EARTH.gravity, EARTH.heat_capacity
CV_DRY = CP_DRY - EARTH.gas_constant


@pytest.mark.parametrize("name", FORTRAN)
def test_option_set_matches_the_fortran(reference_root, pytestconfig, name):
    expected, backend = FORTRAN[name], pytestconfig.getoption("backend") or "simd:cpu"
    model = start(
        reference_root, expected["case"], expected["options"], "poison=true", f"backend={backend}"
    )
    model.step()
    for field, value in expected["fingerprints"].items():
        assert_has_fingerprint(model.fields[field].view[:], value, 1e-14, field)


def dry_energy(model):
    """The global mean in J/m2, with the kinetic energy of the D-grid winds."""
    names = ("u", "v", "w", "pt", "delp", "delz")
    u, v, w, pt, delp, delz = (model.fields[name].view[:] for name in names)
    terms = (model.grid.area, model.grid.cell_cos, model.fields["phis"])
    area, cos, terrain = (term.view[:][..., None] for term in terms)
    (south, north), (west, east) = (u[:, :, :-1], u[:, :, 1:]), (v[:, :-1], v[:, 1:])
    squares = south**2 + north**2 + west**2 + east**2
    specific = terrain + 0.25 * (squares - (south + north) * (west + east) * cos) / (1.0 - cos**2)
    if model.core.options.hydrostatic:
        energy = delp * (specific + CP_DRY * pt) / GRAVITY + model.grid.vertical.ptop * delz
    else:
        height = 0.5 * delz - np.cumsum(delz[..., ::-1], axis=-1)[..., ::-1]
        energy = delp * ((specific + CV_DRY * pt + 0.5 * w**2) / GRAVITY + height)
    return np.sum(energy * area) / area.sum()


@pytest.mark.parametrize("options", ["use_cond=true", HYDROSTATIC])
def test_the_fixer_restores_the_energy_that_a_step_loses(reference_root, options):
    def loss(consv_te):
        model = start(reference_root, "c12_dry", options, "d_con=0", f"consv_te={consv_te}")
        model.compile()
        before = dry_energy(model)
        model.step()
        return before - dry_energy(model)

    unfixed = loss(0)
    assert unfixed > 100.0
    assert abs(loss(1)) < 1e-4  # of 2.5e9
    assert loss(-50) - unfixed == pytest.approx(50.0 * 1800.0, rel=1e-8)


def test_a_hydrostatic_step_reads_neither_heights_nor_vertical_wind(reference_root):
    plain, spoilt = (start(reference_root, "c12_moist", HYDROSTATIC, "consv_te=1") for _ in "ab")
    spoilt.compile()
    for name in ("delz", "w", "pkz", "peln"):
        spoilt.fields[name].data[...] = np.nan
    for model in plain, spoilt:
        model.step()
    for name, field in plain.fields.items():
        np.testing.assert_array_equal(spoilt.fields[name].view[:], field.view[:], name)
    rising = plain.fields["w"].view[:] * plain.fields["omga"].view[:]
    assert rising.max() <= 0.0 and rising.min() < 0.0


def test_tracer_substeps_conserve_mass_on_a_plane(reference_root):
    options = "dt_atmos=150 n_split=60 do_intermediate_phys=false do_inline_mp=false"
    model = start(reference_root, "periodic_bubble", options)
    assert np.abs(model.fields["u"].view[:]).max() * 150.0 > 2000.0

    def vapor():
        return np.sum(model.fields["sphum"].view[:] * model.fields["delp"].view[:])

    before = vapor()
    model.step()
    assert vapor() == pytest.approx(before, rel=1e-13)
