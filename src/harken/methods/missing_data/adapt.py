"""Fit the clean Gaussians to noisy copies of the takes, as heard through their soft masks.

The soft mask is only near the truth. This lets the Gaussians take up the difference.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices
from harken.features.mel import Frames
from harken.methods.missing_data.frontend import BANDS, CEPSTRA, COSINES, Noise
from harken.methods.missing_data.mixtures import Mixture, Mixtures, VariancePrior
from harken.methods.missing_data.soft import VALUES, Covered, Speech, likeliest

_MOST_SURPRISE = 9.0
_STEP = 0.5
_COSINE_PAIRS = np.einsum("ib,jb->bij", COSINES, COSINES).reshape(BANDS, -1)


class Copy(NamedTuple):
    """The (frames, VALUES) features of a noisy take, its noise, and each frame's state."""

    frames: Frames
    noise: Noise
    states: Indices


def adapted(mixtures: Mixtures, copies: Sequence[Copy], prior: VariancePrior) -> Mixtures:
    """One Gauss-Newton step towards the mixtures under which the copies are most likely."""
    speech = Speech.of(mixtures)
    covered = Covered.room_for(speech)
    log_weights, means, variances = mixtures.pool
    sums = np.zeros((len(means), 4, VALUES), np.float32)
    for copy in copies:
        gaussians = likeliest(speech, copy.noise, covered, copy.frames, copy.states)
        order = gaussians.argsort()
        used, starts = np.unique(gaussians[order], return_index=True)
        statistics = _statistics(speech, covered, copy.frames[order], gaussians[order])
        sums[used] += np.add.reduceat(statistics, starts)
    pull, stiffness, surprise, weight = sums.transpose(1, 0, 2)
    means = means + _STEP * pull / (stiffness + prior.frames)
    variances = (variances * surprise + prior.frames * prior.typical) / (weight + prior.frames)
    return Mixtures(mixtures.first, Mixture(log_weights, means, np.maximum(variances, prior.floor)))


def _statistics(
    speech: Speech, covered: Covered, frames: Frames, gaussians: NDArray[np.intp]
) -> Frames:
    """(frames, 4, VALUES): for means the pull and stiffness, for variances the surprise and weight.

    A weight or stiffness of 1 is that of one clean frame.
    """
    shape, trust = (len(frames), 3, CEPSTRA), covered.trust[gaussians, :BANDS]
    errors = (frames - covered.means[gaussians]).reshape(shape)
    precisions = covered.precisions[gaussians].reshape(shape)
    variances = speech.variances[gaussians].reshape(shape)
    jacobians = (trust @ _COSINE_PAIRS).reshape(-1, CEPSTRA, CEPSTRA)
    pull, stiffness = (errors * precisions) @ jacobians, precisions @ jacobians**2
    weight = (trust**2 @ COSINES.T**2)[:, None] * precisions
    surprise = weight * np.minimum(errors**2 * precisions, _MOST_SURPRISE)
    statistics: Frames = np.stack([pull, stiffness, surprise, weight], axis=1) * variances[:, None]
    return statistics.reshape(len(frames), 4, VALUES)
