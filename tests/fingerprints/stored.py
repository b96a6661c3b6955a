"""Numbers that sum up the Fortran's results for options that no reference case has."""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent


def load(name):
    """The runs in a file of this folder, by name."""
    return json.loads((FOLDER / f"{name}.json").read_text())


def save(name, runs):
    (FOLDER / f"{name}.json").write_text(json.dumps(runs, indent=1, allow_nan=False) + "\n")


def weighted_mean(field):
    """A mean that every point enters with a different weight."""
    return float(np.mean(field.ravel() * np.cos(np.arange(field.size))))


def weighted_magnitude(values):
    """A sum of magnitudes, with a different weight at each point."""
    weights = 1.5 + np.sin(np.arange(values.size))
    return float(np.sum(weights * np.abs(values).ravel()))


def assert_has_fingerprint(field, expected, tolerance, name):
    """`tolerance` is a share of the field's peak."""
    assert np.isfinite(field).all(), name
    assert abs(weighted_mean(field) - expected) <= tolerance * np.abs(field).max(), name
