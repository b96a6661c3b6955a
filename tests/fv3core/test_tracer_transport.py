"""Tracer transport by a divergent flow whose speed differs from level to level."""

import numpy as np
import pytest

from outpace.dsl import AXES, CELLS, Pair, Space, faces
from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere, sphere
from outpace.fv3core.initial import Sampler
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.transport.tracers import TracerTransport
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH

THICKNESS = 1000.0
ANGLES = (0.02, 0.15, 0.4)  # Radians of rotation in one call; a C12 cell spans about 0.13.


class Flow:
    """Rotation about an axis that misses the cube's symmetries, and a drift towards one pole."""

    def __init__(self, backend, angles=ANGLES, **options):
        nz = len(angles)
        self.space = space = Space(Decomposition(12), nz, backend=backend, poison=True)
        metrics = cubed_sphere(space.decomposition)
        grid = Grid(space, metrics, built_in_levels(nz, "resampled"))
        self.mass_flux, self.courant = (
            Pair(*(space.array(faces(axis)) for axis in AXES)) for _ in range(2)
        )
        for axis in AXES:
            normal, tangent = (
                np.stack(v[axis]) for v in (metrics.face_normal, metrics.face_tangent)
            )
            outward = sphere.cross(normal, tangent) * (1.0 if axis is AXES[0] else -1.0)
            velocity = sphere.cross(np.array([0.48, 0.6, 0.64])[:, None, None, None], outward)
            velocity[2] += 0.1
            moved = EARTH.radius * sphere.dot(velocity, normal)[..., None] * np.array(angles)
            spacing = metrics.center_distance[axis] * metrics.face_sin[axis]
            self.courant[axis].data[..., :nz] = moved / spacing[..., None]
            length = metrics.face_length[axis][..., None]
            self.mass_flux[axis].data[..., :nz] = THICKNESS * moved * length

        sampler = Sampler(grid)
        self.thickness = space.array(CELLS)
        self.uniform, self.patchy = space.array(CELLS), space.array(CELLS)
        self.uniform.view[:] = 0.3
        self.patchy.view[:] = np.sin(3.0 * sampler.lon) * np.cos(sampler.lat) > 0.2
        self.area = metrics.area[:, 3:-4, 3:-4, None]
        self.transport = TracerTransport(grid, DynamicsOptions(**options))
        self.program = space.record(self._step)

    def _step(self):
        self.space.fill(self.thickness, THICKNESS, on=CELLS)
        self.transport([self.uniform, self.patchy], self.thickness, self.mass_flux, self.courant)

    def advanced(self):
        self.program()
        return self.patchy.view[:].copy()

    def final_air(self):
        x_flux, y_flux = (flux.view[:] for flux in self.mass_flux)
        return THICKNESS * self.area - np.diff(x_flux, axis=1) - np.diff(y_flux, axis=2)


@pytest.mark.parametrize(
    "options", [{}, {"z_tracer": False, "trdm2": 0.1, "nord_tr": 1}], ids=["plain", "damped"]
)
def test_mass_is_conserved_and_uniform_stays_uniform(options, backend):
    flow = Flow(backend, **options)
    before = flow.patchy.view[:].copy()
    after = flow.advanced()
    assert abs(after - before).max(axis=(0, 1, 2)).min() > 0.05
    np.testing.assert_allclose(
        (after * flow.final_air()).sum(axis=(0, 1, 2)),
        (before * THICKNESS * flow.area).sum(axis=(0, 1, 2)),
        rtol=1e-14,
    )
    np.testing.assert_allclose(flow.uniform.view[:], 0.3, rtol=1e-14)
    assert after.min() > -0.15 and after.max() < 1.15


def test_each_level_takes_its_own_substeps(backend):
    together = Flow(backend).advanced()
    for level, angle in enumerate(ANGLES):
        alone = Flow(backend, angles=[angle]).advanced()
        np.testing.assert_array_equal(together[..., level], alone[..., 0])


def test_a_recording_plans_its_substeps_anew_each_time(backend):
    flow = Flow(backend)
    start = flow.patchy.view[:].copy()
    flow.advanced()
    flow.patchy.view[:] = start
    for array in (*flow.mass_flux, *flow.courant):
        array.data[..., :3] = array.data[..., 2::-1].copy()
    np.testing.assert_array_equal(flow.advanced(), Flow(backend).advanced()[..., ::-1])


def test_damping_smooths_unless_z_tracer_is_on(backend):
    plain = Flow(backend).advanced()
    damped = Flow(backend, z_tracer=False, trdm2=0.1, nord_tr=0).advanced()
    assert (damped.std(axis=(0, 1, 2)) < 0.99 * plain.std(axis=(0, 1, 2))).all()
    np.testing.assert_array_equal(Flow(backend, z_tracer=True, trdm2=0.1).advanced(), plain)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("courant", [1e30, np.nan])
def test_a_blown_up_level_turns_to_nan_and_spares_the_others(courant, backend):
    flow = Flow(backend)
    flow.courant.x.view[:][2, 5, 5, 1] = courant
    after = flow.advanced()
    # A compiled `max` may drop a NaN, which then shows only around the face that has it.
    assert np.isnan(after[2, 5, 5, 1] if np.isnan(courant) else after[..., 1]).all()
    np.testing.assert_array_equal(after[..., ::2], Flow(backend).advanced()[..., ::2])
