"""A halo exchange on the cubed sphere, with outpace.util alone

It needs neither GT4Py, a compiler nor MPI: all six ranks run in one thread. Under MPI, each rank
would pass MPI.COMM_WORLD in place of LocalComm, and call halo_update.
"""

import numpy as np

import outpace.util as util

mailboxes = {}
ranks = [
    util.CubedSphereCommunicator.from_layout(util.LocalComm(rank, 6, mailboxes), layout=(1, 1))
    for rank in range(6)
]
sizer = util.SubtileGridSizer(nx=12, ny=12, nz=1, n_halo=3, extra_dim_lengths={})
fields = [util.QuantityFactory(sizer, np).zeros([util.X_DIM, util.Y_DIM], "") for _ in ranks]

# Each tile is filled with its own number, so its halo shows who its neighbours are.
requests = []
for communicator, field in zip(ranks, fields, strict=True):
    field.view[:] = communicator.rank
    requests.append(communicator.start_halo_update(field, n_points=3))
for request in requests:
    request.wait()

points = {"west": (-1, 0), "east": (12, 0), "south": (0, -1), "north": (0, 12)}
for tile, field in enumerate(fields):
    print(f"tile {tile}:", ", ".join(f"{side} {field.view[at]:.0f}" for side, at in points.items()))
