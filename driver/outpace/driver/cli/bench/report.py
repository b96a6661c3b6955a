"""Run the benchmark, and print what it finds."""

import math
import statistics
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Column, Table

from outpace.driver.cli.bench import measure
from outpace.driver.cli.bench.fortran import FortranModel
from outpace.driver.cli.bench.gradients import gradient_costs
from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.loop.progress import Reporter
from outpace.driver.start.loading import config_from_dict, load_config
from outpace.driver.start.model import Model, UnseenModel
from outpace.dsl import Space
from outpace.dsl.build.toolchain import toolchain

DEFAULT_CASE = {
    "nx_tile": 48,
    "nz": 79,
    "dt_atmos": 450,
    "seconds": 450,
    "dycore_config": {"k_split": 1, "n_split": 6},
}
"""The moist baroclinic wave, at the size of the project's own benchmarks."""

_OURS_ALONE = ("backend", "layout", "orchestrate", "precision", "threads")


def benchmark(
    path: Path | None,
    overrides: list[str],
    comm: Any,
    steps: int,
    rounds: int,
    executable: Path | None,
    launcher: str,
    gradients: bool = False,
) -> None:
    """Time `steps` steps `rounds` times, in turn with the Fortran model if there is one."""
    if path is not None and "=" in path.name and not path.exists():
        path, overrides = None, [str(path), *overrides]
    with on_every_rank(comm):
        config = load_config(path, overrides) if path else config_from_dict(DEFAULT_CASE, overrides)
        fortran = None
        if executable is not None:
            if path is None or comm is not None:
                raise InputError("--fortran needs a namelist as CONFIG, and a run without mpiexec")
            if changes := [o for o in overrides if o.split("=")[0].strip() not in _OURS_ALONE]:
                raise InputError(f"--fortran would not see {changes[0]}; put it in the namelist")
            fortran = FortranModel(executable, launcher, path, config.dt_atmos)
    model = (Model if gradients else UnseenModel)(config, comm)  # as a program, or as `outpace run`
    model.seal()
    space = model.space
    console = Console(highlight=False, quiet=space.decomposition.rank > 0, soft_wrap=True)
    with Reporter(bars=console.is_terminal and not console.quiet) as reporter:
        model.compile(reporter.compiled)
    model.step()
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(measure.seconds_per_step(model, steps))
        if fortran:
            theirs.append(fortran.seconds_per_step(steps))

    seconds = statistics.median(ours)
    cells = config.topology.tiles * math.prod(config.tile_cells) * config.nz * config.member_count
    members = f"{config.member_count} members of " if config.ensemble else ""
    console.print(
        f"{members}{config.grid_name} with {config.nz} layers; {_backend(space)}, "
        f"float{space.precision}, {space.decomposition.ranks} processes x {space.threads} threads"
    )
    console.print(f"step: {_spread(ours)}, or {1e9 * seconds / cells:.0f} ns per cell")
    console.print(f"simulated years per day: {config.dt_atmos / seconds / 365.0:.2f}")
    console.print(f"peak memory of a process: {measure.peak_memory(model) / 1e9:.2f} GB")
    if counts := model.kernel_counts():
        console.print(f"in a step, counted for this process: {counts}")
        console.print(
            "copied in a step: {} bytes to the GPU, {} from it".format(*measure.copies(model))
        )
    if fortran:
        built = f", in float{fortran.precision}" if fortran.precision else ""
        console.print(f"Fortran step: {_spread(theirs)}{built}")
        unlike = "" if fortran.precision in (None, space.precision) else ", in another precision"
        ratio = statistics.median(theirs) / seconds
        console.print(f"speed against the Fortran: {ratio:.2f} times{unlike}")
    console.print(_table(measure.components(model), measure.memory_bandwidth(space)))
    for line in gradient_costs(model, steps, rounds) if gradients else ():
        console.print(line)


def _backend(space: Space) -> str:
    """With the instructions that its code was compiled for, if that is for the CPU."""
    if ":cpu" not in space.backend:
        return space.backend
    tools = toolchain()
    narrow = "NEON" if "__ARM_NEON" in tools.identity else "128-bit vectors"
    name = {64: "AVX-512", 32: "AVX2"}.get(tools.vector_bytes, narrow)
    return f"{space.backend} with {name}"


def _spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):#.3g} s (from {min(seconds):#.3g} to {max(seconds):#.3g})"


def _table(components: list[measure.Component], bandwidth: float) -> Table:
    numbers = (Column(title, justify="right") for title in ("ms", "%", "GB/s", "machine's GB/s"))
    table = Table("component", *numbers, box=None)
    total = sum(component.seconds for component in components)
    for name, seconds, traffic in components:
        table.add_row(
            name,
            f"{1e3 * seconds:.1f}",
            f"{100 * seconds / total:.0f}",
            f"{traffic / seconds / 1e9:.1f}" if seconds else "",
            f"{bandwidth / 1e9:.1f}",
        )
    return table
