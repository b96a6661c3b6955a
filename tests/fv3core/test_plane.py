"""The doubly periodic plane, against the Fortran's and against geometry."""

import netCDF4
import numpy as np
import pytest

from outpace.fv3core.grid import cubed_sphere, periodic_plane
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.planet import EARTH
from tests.fv3core.test_cubed_sphere import TERMS, leaves
from tests.reference import ROUND_OFF
from tests.savepoints.stored_grid import FORTRAN_NAMES


def plane(nx, ny, layout=(1, 1)):
    return Decomposition(nx, layout, ny_tile=ny, topology=PERIODIC_PLANE)


@pytest.mark.full_reference
def test_every_term_that_the_fortran_sets_matches(reference_root):
    metrics, compared = periodic_plane(plane(24, 24), 2000.0, 2000.0, 0.0), set()
    with netCDF4.Dataset(reference_root / "periodic_bubble" / "grid.nc") as file:
        for term in TERMS:
            for name, ours in zip(
                *map(leaves, (FORTRAN_NAMES[term], getattr(metrics, term))), strict=True
            ):
                variable, *indices = name.split()
                if variable not in file.variables:
                    continue
                theirs = np.asarray(file[variable][...])[(..., *(int(n) - 1 for n in indices))]
                if np.ndim(ours):
                    i, j = file[variable].start[:2] + 2
                    ours = ours[:, i:, j:][:, : theirs.shape[1], : theirs.shape[2]]
                np.testing.assert_allclose(
                    ours, theirs, 0.0, ROUND_OFF * abs(theirs).max(), err_msg=name
                )
                compared.add(variable)
    assert compared >= {"grid", "agrid", "dxc", "del6_u", "sin_sg", "ew", "fC", "da_min_c"}


def test_oblong_cells_on_an_f_plane():
    metrics = periodic_plane(plane(6, 9), 300.0, 200.0, -30.0)
    for term in TERMS:
        assert np.isfinite(leaves(getattr(metrics, term))).all(), term
    np.testing.assert_allclose([metrics.coriolis, metrics.corner_coriolis], -EARTH.rotation_rate)
    np.testing.assert_array_equal(metrics.cell_width.x, 300.0)
    for axis in (0, 1):
        length, spacing = leaves(metrics.face_length)[axis], leaves(metrics.center_distance)[axis]
        np.testing.assert_array_equal(spacing, leaves(metrics.cell_width)[axis])
        np.testing.assert_array_equal(length * spacing, metrics.area)
        np.testing.assert_array_equal(leaves(metrics.diffusion_weight)[axis], length / spacing)
        np.testing.assert_array_equal(leaves(metrics.divergence_weight)[axis], spacing / length)
    for term in TERMS:
        if term.startswith("inverse_"):
            inverse, values = (leaves(getattr(metrics, t)) for t in (term, term[len("inverse_") :]))
            np.testing.assert_allclose(np.multiply(inverse, values), 1.0, rtol=1e-15, err_msg=term)


def test_layout_changes_no_bit_of_the_labels():
    split = plane(8, 15, (3, 2))
    whole, parts = (periodic_plane(d, 1.0, 2.0, 45.0) for d in (plane(8, 15), split))
    for term in ("lon", "lat", "corner_lon", "corner_lat"):
        expected = [getattr(whole, term)[0, p.i0 :, p.j0 :][:11, :12] for p in split.patches]
        np.testing.assert_array_equal(getattr(parts, term), expected)


def test_what_is_no_plane_is_refused():
    for arguments, message in (
        ((Decomposition(4), 1.0, 1.0), "PERIODIC_PLANE"),
        ((plane(4, 4), 0.0, 1.0), "positive"),
        ((plane(4, 4), 1.0, 1.0, 100.0), "-90 to 90"),
    ):
        with pytest.raises(ValueError, match=message):
            periodic_plane(*arguments)
    with pytest.raises(ValueError, match="CUBE"):
        cubed_sphere(plane(4, 4))
