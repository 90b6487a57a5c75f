"""Banks of RBF support vector machines that estimate masks, one machine for each band.

The 23 machines of a state read the same frames, so they share one kernel matrix in training and
one set of support vectors in use.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices, Scores
from harken.features.mel import Frames
from harken.jit import jit
from harken.methods.missing_data.frontend import Flags
from harken.results import Progress, no_progress

COST, TOLERANCE = 1.0, 1e-3
MOST_FRAMES, LEAST_FRAMES, SHARED_FRAMES = 2000, 20, 4000
_BLOCK_FRAMES = 512
_PLACE_BITS = 0xFFFFF


def rbf_kernel(left: Frames, right: Frames) -> Scores:
    """The (left, right) kernel of two sets of frames, with gamma 1 / values."""
    gamma = np.float32(1 / left.shape[1])
    kernel: Scores = (2 * gamma * left) @ right.T
    kernel -= gamma * np.einsum("ij,ij->i", left, left)[:, None]
    kernel -= gamma * np.einsum("ij,ij->i", right, right)
    return np.exp(kernel, out=kernel)


class Machines(NamedTuple):
    """(vectors, values) support vectors, their (vectors, bands) weights, and (bands,) biases."""

    vectors: Frames
    weights: Scores
    biases: Scores

    @classmethod
    def fit(cls, frames: Frames, mask: Flags) -> "Machines":
        """Learn a (frames, bands) mask. A band with one class gets a constant."""
        kernel, signs = rbf_kernel(frames, frames), np.where(mask.T, 1.0, -1.0).copy()
        weights, biases = np.zeros(signs.shape), signs[:, 0].copy()
        for band in np.flatnonzero(mask.any(axis=0) & ~mask.all(axis=0)):
            biases[band] = _solve(kernel, signs[band], weights[band])
        used = weights.any(axis=0)
        return cls(frames[used], weights.T[used].astype(np.float32), biases.astype(np.float32))

    def margins(self, frames: Frames) -> Scores:
        """The (frames, bands) output, which is positive for a reliable cell."""
        blocks = np.array_split(frames, 1 + len(frames) // _BLOCK_FRAMES)
        sums = [rbf_kernel(block, self.vectors) @ self.weights for block in blocks]
        return np.concatenate(sums) + self.biases


@jit
def _solve(kernel: Scores, signs: NDArray[np.float64], weights: NDArray[np.float64]) -> float:
    """Fill in the signed dual weights, which start at zero, and return the bias.

    This is sequential minimal optimisation with LIBSVM's second-order choice of each pair.
    """
    count, errors = len(signs), signs.copy()
    # 0 where a weight may move that way, and a huge handicap where it is at its bound.
    cannot_rise, cannot_fall = np.empty(count), np.empty(count)
    for k in range(count):
        cannot_rise[k], cannot_fall[k] = 1e30 * (signs[k] < 0), 1e30 * (signs[k] > 0)
    merits = np.empty(count)
    highest, keys = 0.0, merits.view(np.int64)
    for _ in range(100 * count):
        for k in range(count):
            merits[k] = max(errors[k] - cannot_rise[k] + count, 0.0)
        i = _largest(keys)
        highest, violations = errors[i], 0
        for k in range(count):
            gap = max(highest - errors[k] - cannot_fall[k], 0.0)
            merits[k] = np.divide(gap * gap, max(2.0 - 2.0 * kernel[i, k], 1e-12))
            violations += gap >= TOLERANCE
        if not violations:
            break
        j = _largest(keys)
        room_i, room_j = COST * (signs[i] > 0) - weights[i], weights[j] + COST * (signs[j] < 0)
        step = min((highest - errors[j]) / max(2.0 - 2.0 * kernel[i, j], 1e-12), room_i, room_j)
        weights[i] += step
        weights[j] -= step
        cannot_rise[i], cannot_fall[i] = 1e30 * (step == room_i), 0.0
        cannot_rise[j], cannot_fall[j] = 0.0, 1e30 * (step == room_j)
        for k in range(count):
            errors[k] -= step * (kernel[i, k] - kernel[j, k])
    lowest = 1e30
    for k in range(count):
        lowest = min(lowest, errors[k] + cannot_fall[k])
    return (highest + lowest) / 2


@jit
def _largest(keys: NDArray[np.int64]) -> int:
    """The place of the largest of some floats that are not negative, given as their bits.

    Such bits sort as the floats do. With the place in the lowest bits, the search vectorises.
    """
    best = 0
    for k in range(len(keys)):
        best = max(best, keys[k] & ~_PLACE_BITS | k)
    return best & _PLACE_BITS


@dataclass(frozen=True)
class SvmBank:
    """Machines for each state, and `shared` ones that know no state."""

    centre: Frames
    spread: Frames
    shared: Machines
    of_state: tuple[Machines, ...]

    @classmethod
    def fit(
        cls,
        cues: Frames,
        mask: Flags,
        states: Indices,
        count: int,
        *,
        seed: int = 0,
        progress: Progress = no_progress,
    ) -> "SvmBank":
        """Learn an oracle mask from (frames, values) cues, aligned with count states."""
        rng, centre, spread = np.random.default_rng(seed), cues.mean(axis=0), cues.std(axis=0)
        spread = np.maximum(spread, np.float32(1e-3))

        def machines(frames: NDArray[np.intp], most: int) -> Machines:
            chosen = rng.permutation(frames)[:most]
            return Machines.fit((cues[chosen] - centre) / spread, mask[chosen])

        shared, of_state = machines(np.arange(len(cues)), SHARED_FRAMES), []
        for state in range(count):
            progress("Training the SVMs", state, count)
            own = np.flatnonzero(states == state)
            of_state.append(machines(own, MOST_FRAMES) if len(own) >= LEAST_FRAMES else shared)
        return cls(centre, spread, shared, tuple(of_state))

    def standardised(self, cues: Frames) -> Frames:
        """(frames, values) cues as the machines read them."""
        return (cues - self.centre) / self.spread

    def margins(self, cues: Frames, states: Indices | None = None) -> Scores:
        """(frames, bands) outputs of each frame's state's machines or, with none, the shared."""
        frames = self.standardised(cues)
        if states is None:
            return self.shared.margins(frames)
        margins = np.empty((len(frames), len(self.shared.biases)), np.float32)
        for state in np.unique(states):
            own = states == state
            margins[own] = self.of_state[state].margins(frames[own])
        return margins
