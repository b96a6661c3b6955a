"""Where the Fortran's reference data lives, and which of it the checkout leaves out."""

from pathlib import Path

from outpace.driver.config.fortran_options import DYNAMICS_NAMES
from outpace.fv3core.options import DynamicsOptions

BUNDLED = Path(__file__).parent / "data"

# (reference case, savepoint) that did not fit in tests/data; they run only with the full set.
FULL_SET_ONLY = frozenset(
    ("c12_moist", name)
    for name in ("Del2Cubed", "DynCore", "FVDynamics", "FVUpdatePhys", "Remapping", "Tracer2D1L")
)

#: The bounds of `allowed_error`, as shares of a field's peak.
ROUND_OFF, LOOSE, USELESS = 1e-13, 1e-3, 0.05


def allowed_error(noise):
    """How far we may be from the Fortran, given how far two builds of it are from each other.

    Both are shares of the field's peak. A rewrite rounds at other places, so it gets 100 times the
    noise, up to `LOOSE`. Larger noise comes from a branch that round-off has flipped, which costs
    any program about the same: it gets 5 times that.
    """
    allowed = max(ROUND_OFF, min(100.0 * noise, LOOSE), 5.0 * noise)
    assert allowed <= USELESS, f"noise of {noise:.2g} of the peak leaves nothing to judge"
    return allowed


def existing(path):
    """The path of a data file. A missing one is an error, never a reason to skip."""
    if not path.exists():
        raise FileNotFoundError(f"reference data is missing: {path} (see --data_path)")
    return path


def dynamics_options(values):
    """The core's options among the entries of a namelist."""
    return DynamicsOptions(**{k: v for k, v in values.items() if k in DYNAMICS_NAMES})
