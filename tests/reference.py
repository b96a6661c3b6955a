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


def existing(path):
    """The path of a data file. A missing one is an error, never a reason to skip."""
    if not path.exists():
        raise FileNotFoundError(f"reference data is missing: {path} (see --data_path)")
    return path


def dynamics_options(values):
    """The core's options among the entries of a namelist."""
    return DynamicsOptions(**{k: v for k, v in values.items() if k in DYNAMICS_NAMES})
