"""Set-up time and memory of one rank of a large job, run alone on a null communicator.

    python benchmarks/one_rank.py 3072 6144

Nothing is compiled and no step is taken: the halos of a null communicator are meaningless.
"""

import argparse
import resource
import time

from outpace.driver import Model, config_from_dict
from outpace.util import NullComm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("nx_tile", type=int, help="cells along a tile")
    parser.add_argument("ranks", type=int)
    parser.add_argument("--rank", type=int, default=0, help="rank 0 lies at a cube corner")
    parser.add_argument("--nz", type=int, default=79)
    job = parser.parse_args()
    config = config_from_dict({"nx_tile": job.nx_tile, "nz": job.nz, "dt_atmos": 30, "minutes": 1})

    began = time.process_time()
    decomposition = Model(config, NullComm(job.rank, job.ranks)).space.decomposition
    seconds = time.process_time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{len(decomposition.patches)} patches of {decomposition.nx} x {decomposition.ny}: "
        f"{seconds:.1f} CPU seconds, {megabytes:.0f} MiB at the peak"
    )


if __name__ == "__main__":
    main()
