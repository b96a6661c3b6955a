"""Short runs that between them use nearly every stencil, and a digest of what they give."""

import contextlib
import hashlib
import tempfile
from pathlib import Path

from outpace.driver import Model, load_config

ROOT = Path(__file__).parents[2]
_DATA = ROOT / "tests" / "data"
_PLANE = ("nx_tile=16", "ny_tile=12", "nz=20")

#: A folder of `tests/data` or an example, with overrides.
CASES = {
    "moist": ("c12_moist", ()),
    "moist, float32": ("c12_moist", ("precision=32",)),
    "dry": ("c12_dry", ("layout=2,3",)),
    "hydrostatic": ("c12_dry", ("hydrostatic=true", "consv_te=1")),
    "plane": ("supercell.yaml", _PLANE),
}


def fingerprint(name: str, backend: str) -> dict[str, str]:
    """A digest of the bits of each field after two steps."""
    start, overrides = CASES[name]
    overrides = (*overrides, f"backend={backend}")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if start.endswith(".yaml"):
            config = load_config(ROOT / "examples" / start, overrides)
        else:
            Path("field_table").symlink_to(_DATA / start / "field_table")
            Path("INPUT").symlink_to(_DATA / start / "restart")
            config = load_config(_DATA / start / "input.nml", ("warm_start=true", *overrides))
        model = Model(config)
    model.step(2)
    return {
        field: hashlib.sha256(array.view[:].tobytes()).hexdigest()[:16]
        for field, array in model.fields.items()
    }
