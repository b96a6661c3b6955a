"""Jobs of `outpace run c.yaml --resume` that die at a seeded moment, with no chance to clean up.

`python -m tests.driver.killing SEED...` runs a job for each seed. Alone, it imports the model once,
forks the jobs, and prints a line for each that died. Under mpiexec it is one rank of one job.
"""

import os
import random
import signal
import sys

from outpace.driver import simulate
from outpace.driver.cli.commands import app
from outpace.util.parallel.job import world

USES = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "shutil.rmtree")

#: Rank 0 uses files about this often from a job's start until its second restart.
SPAN = 1600


def arm(chance, span):
    """Die at one of this process's uses of the run's files, or within the write that follows."""
    left, here = chance.randrange(span), os.getcwd()
    delay = chance.choice([0.0, chance.uniform(1e-5, 3e-3)])

    def count(event, arguments):
        nonlocal left
        if event in USES and os.path.abspath(str(arguments[0])).startswith(here):
            left -= 1
            if left == -1 and delay:
                signal.setitimer(signal.ITIMER_REAL, delay)  # which nothing handles
            elif left == -1:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


def run():
    return app(["run", "c.yaml", "--resume"], standalone_mode=False) or 0


def as_a_rank(comm, seed):
    chance = random.Random(seed)
    if comm.Get_rank() == (victim := seed % comm.Get_size()):
        arm(chance, SPAN if victim == 0 else SPAN // 20)  # the others write only their tiles
    if seed % 4 == 0:  # as a script does, which names no communicator
        sys.exit(not simulate("c.yaml", resume=True))
    sys.exit(run())


def forking(seeds):
    import zarr  # noqa: F401

    for seed in seeds:
        if (child := os.fork()) == 0:
            arm(random.Random(seed), SPAN)
            os._exit(run())
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (-signal.SIGKILL, -signal.SIGALRM):
            sys.exit(status)
        print("\nkilled", flush=True)


if __name__ == "__main__":
    seeds, comm = list(map(int, sys.argv[1:])), world()
    as_a_rank(comm, *seeds) if comm else forking(seeds)
