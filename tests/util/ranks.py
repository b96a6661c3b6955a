"""All the ranks of a job, in this thread."""

import outpace.util as util


def cube_ranks(layout, ratio=1.0, wrap=lambda comm: comm):
    partitioner, shared = util.CubedSpherePartitioner(util.TilePartitioner(layout, ratio)), {}
    size = partitioner.total_ranks
    return [
        util.CubedSphereCommunicator(wrap(util.LocalComm(rank, size, shared)), partitioner)
        for rank in range(size)
    ]


def scatter(ranks, state):
    return [rank.scatter_state(state if rank.rank == 0 else None) for rank in ranks]
