"""Jobs of `outpace run c.yaml --resume` that die at a seeded moment, with no chance to clean up.

`job SEED` is one of them, alone or as a rank. `chain SEED` imports the model once and forks jobs
until the run has finished; it prints how many died.
"""

import os
import random
import signal
import sys

from outpace.driver.cli.commands import app
from outpace.util.parallel.job import world

CHANGES = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "shutil.rmtree")


def arm(chance, mean_events):
    """Die at one of this process's uses of the run's files, or up to 3 ms later, within a write."""
    left, here = int(chance.expovariate(1.0 / mean_events)), os.getcwd()
    delay = chance.choice([0.0, chance.uniform(1e-5, 3e-3)])

    def count(event, arguments):
        nonlocal left
        if event in CHANGES and os.path.abspath(str(arguments[0])).startswith(here):
            left -= 1
            if left == -1 and delay:
                signal.setitimer(signal.ITIMER_REAL, delay)  # which nothing handles
            elif left == -1:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


def run():
    return app(["run", "c.yaml", "--resume"], standalone_mode=False) or 0


def job(seed, mean_events):
    chance, comm = random.Random(seed), world()
    victim = chance.randrange(comm.Get_size())
    if comm.Get_rank() == victim:  # the others touch only the tiles of restarts
        arm(chance, mean_events if victim == 0 else mean_events / 20)
    sys.exit(run())


def chain(seed, mean_events):
    import scipy.spatial  # noqa: F401
    import zarr  # noqa: F401

    import outpace.driver.loop.simulation  # noqa: F401

    for deaths in range(1000):
        if (child := os.fork()) == 0:
            arm(random.Random(f"{seed} {deaths}"), mean_events)
            os._exit(run())
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (-signal.SIGKILL, -signal.SIGALRM):
            print(deaths)
            sys.exit(status)
    sys.exit("the run never finished")


if __name__ == "__main__":
    {"job": job, "chain": chain}[sys.argv[1]](int(sys.argv[2]), float(sys.argv[3]))
