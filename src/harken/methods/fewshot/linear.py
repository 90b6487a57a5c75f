"""A small matrix product that stays on the calling thread."""

import numpy as np

from harken.jit import jit
from harken.methods.fewshot.encoder import Floats


@jit
def _fill(rows: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    last = len(rows) - 1
    for column in range(len(weights)):
        for a in range(0, len(rows), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            sum_a = sum_b = sum_c = sum_d = bias[column]
            for i in range(weights.shape[1]):
                sum_a += rows[a, i] * weights[column, i]
                sum_b += rows[b, i] * weights[column, i]
                sum_c += rows[c, i] * weights[column, i]
                sum_d += rows[d, i] * weights[column, i]
            out[a, column], out[b, column], out[c, column], out[d, column] = (
                sum_a,
                sum_b,
                sum_c,
                sum_d,
            )


def project(rows: Floats, weights: Floats, bias: Floats) -> Floats:
    """(rows, size) times (columns, size) transposed, plus (columns,).

    BLAS would wake its threads, whose spinning costs a live stream more than all its real work.
    """
    if rows.shape[1] != weights.shape[1] or len(bias) != len(weights):
        raise ValueError(f"cannot project {rows.shape} by {weights.shape} and {bias.shape}")
    out = np.empty((len(rows), len(weights)), np.float32)
    _fill(rows, weights, bias, out)
    return out


def half_squares(means: Floats) -> Floats:
    """Half the squared length of each row. Taken from a product, it ranks rows by distance."""
    halves: Floats = 0.5 * np.square(means).sum(axis=1)
    return halves
