"""Small MPI programs: `python -m tests.mpi.programs NAME`. "done" is printed if all is well."""

import math
import os
import signal
import sys
from pathlib import Path

import numpy as np

import outpace.util as util
from outpace.util.mesh.halo import halo_exchange
from outpace.util.mesh.transfer import apply_exchange
from outpace.util.parallel import job
from tests.util.sphere import field, without_halo

D_GRID = (util.Stagger.Y_FACE, util.Stagger.X_FACE)


def collectives(comm):
    part = util.Decomposition(12, (2, 3), comm=comm)
    exact = [field(p.tile, 12, D_GRID, p.i0, p.j0, part.nx, part.ny, 3) for p in part.patches]
    exact = [np.stack(component) for component in zip(*exact, strict=True)]
    wind = [without_halo(component, 3) for component in exact]
    apply_exchange(halo_exchange(part, D_GRID), *wind, comm=comm)
    np.testing.assert_equal(wind, exact)

    indices = np.array([patch.index for patch in part.patches])
    values = np.random.default_rng(0).normal(size=36) * 10.0 ** np.arange(36)
    assert part.sum(values[indices]) == math.fsum(values)
    largest = part.maximum(np.array([indices.max(), np.nan if part.rank == 1 else 0.0]))
    np.testing.assert_equal(largest, [35.0, np.nan])
    for dtype in (bool, np.int32, np.float32):
        largest = part.maximum(np.array([part.rank == 1, False], dtype))
        np.testing.assert_array_equal(largest, np.array([1, 0], dtype), strict=True)
    pieces = [(patch.index, int(piece[0])) for patch, piece in part.tile_pieces(indices[:, None])]
    assert [p for own in comm.allgather(pieces) for p in own] == [(n, n) for n in range(36)]
    assert comm.bcast(part.rank, root=1) == 1
    assert comm.allreduce(job.cores_per_rank(comm)) <= max(part.ranks, job.cores_per_rank())


def communicators(comm):
    from mpi4py import MPI

    whole = np.stack([field(tile, 4, D_GRID[:1] * 2, 0, 0, 4, 4, 0)[0] for tile in range(6)])
    for backend in (comm, MPI.COMM_WORLD):
        cube = util.CubedSphereCommunicator.from_layout(backend, (1, 1))
        own = cube.scatter(util.Quantity(whole, ["tile", "x", "y_interface"], "m/s"))
        np.testing.assert_equal(cube.tile.gather(own).data, whole[cube.rank])
        if (gathered := cube.gather(own)) is not None:
            np.testing.assert_equal(gathered.data, whole)

        (exact,) = field(cube.rank, 4, [util.Stagger.CELL], 0, 0, 4, 4, 1)
        scalar = util.Quantity(without_halo(exact, 1), ["x", "y"], "", (1, 1), (4, 4))
        cube.halo_update(scalar, 1)
        np.testing.assert_equal(scalar.data, exact)
    util.ZarrMonitor("out.zarr", cube.partitioner, mpi_comm=comm).store({"u": own})


def raises(comm):
    if comm.Get_rank() == 1:
        raise ValueError("only this rank knows")


def exits(comm):
    with job.abort_on_failure(comm):
        if comm.Get_rank() == 1:
            sys.exit(7)
        comm.Recv(np.empty(1), source=1)


def compiles(comm):
    from outpace.dsl import CELLS, Space

    space = Space(util.Decomposition(4, comm=comm), 2, threads=1)
    single, double = space.array(CELLS, dtype=np.float32), space.array(CELLS)
    program = space.record(lambda: [space.fill(array, 2.0, on=CELLS) for array in (single, double)])
    comm.barrier()
    program()
    assert (single.view[:] == 2.0).all() and (double.view[:] == 2.0).all()


def models(comm):
    import yaml
    from mpi4py import MPI

    from outpace.driver import InputError, Model
    from tests.driver.cases import SMALL

    config = yaml.safe_load(SMALL)
    inbox = np.zeros(1)
    pending = MPI.COMM_WORLD.Irecv(inbox)  # would take any message that the model sent there
    shared, private = Model(config), Model(config, MPI.COMM_SELF)
    assert (shared.space.decomposition.ranks, private.space.decomposition.ranks) == (2, 1)
    for model in (shared, private):
        wind = model.to_dataset().ua
        model.set_state({"ua": wind + (wind.lat > 60.0)})  # which only rank 0 holds
        model.step()
    ours = shared.to_dataset()
    np.testing.assert_array_equal(ours.u, private.to_dataset().u[ours.patch.values])
    with np.testing.assert_raises_regex(InputError, "pt is zero"):
        shared.set_state({"pt": 250.0 * comm.Get_rank()})
    MPI.COMM_WORLD.Send(np.ones(1), 1 - comm.Get_rank())
    pending.Wait()
    assert inbox[0] == 1.0
    for _ in range(3000):  # more than MPICH can have at once
        job.duplicate(MPI.COMM_SELF)


def dies_while_writing(comm):
    """`outpace run`, of which the rank that writes the last tile is killed as it does so."""
    from outpace.driver.cli.commands import app
    from outpace.driver.io.restart import folders

    def flush(path, flush=folders.flush):
        flush(path)
        if path.name == "fv_core.res.tile6.nc":
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    folders.flush = flush
    app(["run", *sys.argv[2:]])


if __name__ == "__main__":
    world = job.world()
    globals()[sys.argv[1]](world)
    world.barrier()
    if world.Get_rank() == 0:
        print("done")
