"""Score states on log-mel frames, under a hard mask or under the masking model.

The loops over bands have a fixed length and no branches, so each is a few vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices, Scores
from harken.features.mel import Frames
from harken.jit import jit
from harken.methods.missing_data.frontend import BANDS, Heard
from harken.methods.missing_data.masks import AT_LEAST, AT_MOST, RELIABLE
from harken.methods.missing_data.mixtures import Mixtures
from harken.methods.missing_data.polynomials import HALF, log_add, log_cdf

LANES = 24
"""The bands and one spare, which scores nothing."""
NOTHING = np.float32(-1e30)

_LEAST_DEVIATIONS = np.repeat(np.array([0.5, 0.1], np.float32), BANDS)
_TAIL_WEIGHT, _TAIL_WIDTH = 0.1, 3.0


class Gaussians(NamedTuple):
    """Mixtures laid out for the loops.

    `cells` is (gaussians, 6, LANES): the means of statics and of deltas, 1 over the deviation of
    each, and the log of each density's peak.
    """

    first: Indices
    log_weights: Scores
    cells: NDArray[np.float32]

    @classmethod
    def of(cls, mixtures: Mixtures) -> "Gaussians":
        """From mixtures over 2 * BANDS values."""
        log_weights, means, variances = mixtures.pool
        cells = in_lanes(means, variances**-0.5, -0.5 * np.log(2 * math.pi * variances))
        return cls(mixtures.first, log_weights.astype(np.float32), cells)


def in_lanes(*arrays: NDArray[np.number]) -> NDArray[np.float32]:
    """(rows, a multiple of BANDS) arrays side by side, as one (rows, multiples, LANES) array."""
    joined = np.hstack(arrays)
    lanes = np.zeros((len(joined), joined.shape[1] // BANDS, LANES), np.float32)
    lanes[:, :, :BANDS] = joined.reshape(*lanes.shape[:2], BANDS)
    return lanes


def bounded_scores(gaussians: Gaussians, frames: Frames, bounds: NDArray[np.int8]) -> Scores:
    """(frames, states) scores of (frames, 2 * BANDS) features, by bounded marginalisation."""
    side = (bounds == AT_MOST).astype(np.int8) - (bounds == AT_LEAST)
    scores = np.empty((len(frames), len(gaussians.first) - 1), np.float32)
    _bounded(*gaussians, in_lanes(frames, bounds == RELIABLE, side), scores)
    return scores


@jit
def _bounded(first: Indices, log_weights: Scores, cells: Scores, seen: Scores, out: Scores) -> None:
    for t in range(len(seen)):
        for state in range(len(first) - 1):
            score = NOTHING
            for g in range(np.uint32(first[state]), np.uint32(first[state + 1])):
                total = log_weights[g]
                for k in range(2):
                    for b in range(LANES):
                        z = (seen[t, k, b] - cells[g, k, b]) * cells[g, 2 + k, b]
                        total += seen[t, 2 + k, b] * (cells[g, 4 + k, b] - HALF * z * z)
                        total += abs(seen[t, 4 + k, b]) * log_cdf(seen[t, 4 + k, b] * z)
                score = log_add(score, total)
            out[t, state] = score


def noise_terms(heard: Heard) -> Frames:
    """(frames, 2 * BANDS): the log chance that noise lies below each cell, then its log density.

    Noise is a Gaussian with a heavy tail in each band. The density covers the cell's delta too.
    """
    from scipy.special import log_ndtr

    centred = heard.spectral - np.pad(heard.noise.mean, (0, BANDS))
    spread = np.sqrt(np.mean(centred[heard.pause] ** 2, axis=0)) if len(heard.pause) else 0
    deviations = np.maximum(spread, _LEAST_DEVIATIONS)
    z, slope = np.hsplit(centred / deviations, 2)
    peak = -np.log(2 * math.pi * deviations[:BANDS] * deviations[BANDS:])
    parts = [(1 - _TAIL_WEIGHT, 1.0), (_TAIL_WEIGHT, _TAIL_WIDTH)]
    below = (math.log(weight) + log_ndtr(z / width) for weight, width in parts)
    density = (math.log(w / width**2) - (z**2 + slope**2) / (2 * width**2) for w, width in parts)
    return np.hstack([np.logaddexp(*below), peak + np.logaddexp(*density)])


def masked_scores(gaussians: Gaussians, frames: Frames, noise: Frames) -> Scores:
    """(frames, states) scores of (frames, 2 * BANDS) features, summed over every mask.

    Each cell is the louder of speech and noise, and the louder one also explains its delta.
    """
    seen = in_lanes(frames, noise)
    seen[:, 3, BANDS:] = NOTHING
    scores = np.empty((len(frames), len(gaussians.first) - 1), np.float32)
    _masked(*gaussians, seen, scores)
    return scores


@jit
def _masked(first: Indices, log_weights: Scores, cells: Scores, seen: Scores, out: Scores) -> None:
    for t in range(len(seen)):
        for state in range(len(first) - 1):
            score = NOTHING
            for g in range(np.uint32(first[state]), np.uint32(first[state + 1])):
                total = log_weights[g]
                for b in range(LANES):
                    z = (seen[t, 0, b] - cells[g, 0, b]) * cells[g, 2, b]
                    slope = (seen[t, 1, b] - cells[g, 1, b]) * cells[g, 3, b]
                    speech = cells[g, 4, b] + cells[g, 5, b] - HALF * (z * z + slope * slope)
                    total += log_add(speech + seen[t, 2, b], log_cdf(z) + seen[t, 3, b])
                score = log_add(score, total)
            out[t, state] = score
