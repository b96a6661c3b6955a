"""Where the Fortran's reference data lives, and which of it the checkout leaves out."""

from pathlib import Path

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
