"""`python -m tests.gradients.job CASE LAYOUT FILE` makes the dot-product test of ten steps.

It stores the tangent's and the gradient's `u` on whole tiles, as a single process would give them.
"""

import sys

import numpy as np

from tests.gradients.models import dot_product_test, model_of, piece_of

if __name__ == "__main__":
    case, layout, path = sys.argv[1:]
    model = model_of(case, layout=(int(layout),) * 2)
    whole = model.space.decomposition
    mismatch, result, gradient = dot_product_test(model, 10)
    winds = np.zeros((2, 6, *result.u.shape[1:-2], whole.ny_tile + 1, whole.nx_tile))
    for part in whole.comm.allgather((whole.patches, result.u.values, gradient.u.values)):
        for patch, change, slope in zip(*part, strict=True):
            here = piece_of(winds[:, patch.tile], patch, whole)
            here[0] = change
            here[1] += slope
    if whole.rank == 0:
        np.savez(path, mismatch=mismatch, winds=winds)
