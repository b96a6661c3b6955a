"""A model of weak scaling, from the messages that one rank really sends in a step.

    python benchmarks/weak_scaling.py --compute 0.22

Each rank holds one patch of 48 x 48 x 79. One rank takes a step alone on a null communicator that
counts its messages. Their cost is then estimated, with no overlap, as latency plus size over
bandwidth; a reduction costs one latency for each doubling of the ranks.
"""

import argparse
import math
from typing import Any

from outpace.driver import Model, config_from_dict
from outpace.driver.cli.bench.report import DEFAULT_CASE
from outpace.util import NullComm


class CountingComm(NullComm):
    messages = sent = reductions = 0

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Any:
        self.messages += 1
        self.sent += sendbuf.nbytes
        return super().Isend(sendbuf, dest, tag)

    def maximum(self, values: Any) -> Any:
        self.reductions += 1
        return values


def count(side: int) -> CountingComm:
    """The traffic of a rank in the middle of a tile of `side` by `side` patches."""
    comm = CountingComm(side // 2 * (side + 1), 6 * side**2)
    resized = {"nx_tile": 48 * side, "layout": [side, side], "dt_atmos": 450 / side}
    model = Model(config_from_dict(DEFAULT_CASE | resized | {"seconds": 450 / side}), comm)
    model.compile()
    comm.messages = comm.sent = comm.reductions = 0
    model.step()
    return comm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--compute", type=float, required=True, help="seconds a step on one core")
    parser.add_argument("--latency", type=float, default=10e-6, help="seconds for each message")
    parser.add_argument("--bandwidth", type=float, default=0.4e9, help="bytes a second for a rank")
    machine = parser.parse_args()
    print("| ranks | grid | messages | MB sent | reductions | step (s) | efficiency |")
    print("|---|---|---|---|---|---|---|")
    for side in (1, 4, 16, 32):
        comm = count(side)
        latencies = comm.messages + comm.reductions * math.ceil(math.log2(comm.total_ranks))
        step = machine.compute + latencies * machine.latency + comm.sent / machine.bandwidth
        print(
            f"| {comm.total_ranks} | C{48 * side} | {comm.messages} | {comm.sent / 1e6:.1f} "
            f"| {comm.reductions} | {step:.3f} | {machine.compute / step:.0%} |"
        )


if __name__ == "__main__":
    main()
