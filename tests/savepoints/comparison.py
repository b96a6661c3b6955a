"""Tolerances, and a report of where two fields differ."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tests.reference import allowed_error, existing
from tests.savepoints.files import HALO

#: One routine on the Fortran's own inputs is never allowed more, as a share of a field's peak.
CAP = 1e-8
WORST_POINTS = 5


@dataclass(frozen=True)
class Tolerance:
    """The largest difference allowed, as a share of `scale`, and its measured cause.

    `scale` is the reference's largest magnitude, unless that is itself round-off.
    """

    relative: float
    cause: str
    scale: float | None = None

    def __post_init__(self):
        if not self.cause:
            raise ValueError("a tolerance needs its cause")
        if not self.relative <= CAP:
            raise ValueError(f"a tolerance of {self.relative:.1e} ({self.cause}) is above {CAP}")


@cache
def read_noise(directory):
    """The differences between two builds of the Fortran (noise.json)."""
    return json.loads(existing(directory / "noise.json").read_text())


def tolerance_of(case, name, directory, index):
    """The case's own tolerance, or that of the noise.

    The scale is noise.json's, so that a cut of a file is judged as the whole file is.
    """
    noise = read_noise(directory)["savepoints"].get(case.name, {}).get(name)
    relative, scale = (noise["rel"][index], noise["scale"][index]) if noise else (0.0, None)
    tolerance = case.tolerances.get(name) or Tolerance(
        allowed_error(relative), f"the Fortran's own noise in {name}"
    )
    return replace(tolerance, scale=tolerance.scale or scale)


def describe_mismatch(name, ours, theirs, tolerance, decomposition):
    """Where (patch, x, y, level) fields differ, among the finite points of `theirs`; or ''."""
    judged = np.isfinite(theirs)
    if not judged.any():
        return f"{name}: the reference has no finite point to compare"
    scale = tolerance.scale or np.abs(theirs[judged]).max()
    with np.errstate(all="ignore"):
        error = np.where(judged, np.abs(ours - theirs), 0.0)
    failed = ~(error <= tolerance.relative * scale)
    if not failed.any():
        return ""

    patch, x, y, k = np.nonzero(failed)
    origins = np.array([(p.tile, p.i0, p.j0) for p in decomposition.patches])[patch]
    tile, i, j = origins[:, 0] + 1, origins[:, 1] + x - HALO + 1, origins[:, 2] + y - HALO + 1
    errors = error[failed]
    finite = np.isfinite(errors)
    largest = errors[finite].max(initial=0.0) / (scale or 1.0)
    near_x, near_y = ((n <= HALO) | (n > decomposition.nx_tile - HALO) for n in (i, j))
    levels = Counter((k + 1).tolist())
    lines = [
        f"{name}: {failed.sum()} of {judged.sum()} points fail, {(~finite).sum()} not finite;"
        f" largest error {largest:.1e} of scale {scale:.3g}, allowed {tolerance.relative:.1e}",
        f"  within i {i.min()}..{i.max()}, j {j.min()}..{j.max()}, k {min(levels)}..{max(levels)};"
        f" near a cube corner {(near_x & near_y).sum()}, a tile edge {(near_x ^ near_y).sum()},"
        f" neither {(~near_x & ~near_y).sum()}",
        f"  {len(levels)} levels, most on "
        + ", ".join(f"k={n} ({m})" for n, m in levels.most_common(4)),
    ]
    for n in np.argsort(-np.where(finite, errors, np.inf), kind="stable")[:WORST_POINTS]:
        at = patch[n], x[n], y[n], k[n]
        lines.append(
            f"  tile {tile[n]} (patch at {origins[n, 1]}, {origins[n, 2]})"
            f" i={i[n]} j={j[n]} k={k[n] + 1}: ours {ours[at]:.17g}, expected {theirs[at]:.17g}"
        )
    return "\n".join(lines)
