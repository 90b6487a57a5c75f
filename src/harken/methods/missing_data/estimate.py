"""Train word HMMs from transcripts: flat start, re-estimation and mixture splitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices
from harken.features.mel import Frames
from harken.methods.missing_data.hmm import SILENCE_STATES, WordModels, state_sequence
from harken.methods.missing_data.mixtures import Mixture, Mixtures, VariancePrior, fit_gaussian
from harken.results import Progress, no_progress

_FIRST_STATES = 8
_FIRST_PASSES = 3


class Example(NamedTuple):
    """(frames, values) features, the labels said in them, and which frames are loud."""

    frames: Frames
    labels: tuple[int, ...]
    loud: NDArray[np.bool_]


@dataclass(frozen=True)
class Topology:
    """The shape of the HMMs. With no `states`, a word has as many as suit its length.

    A state gets at most one Gaussian for each `frames_per_gaussian` frames that it learns from.
    Silence may have twice as many as a word's state.
    """

    states: int | None = None
    states_per_frame: float = 0.6
    most_states: int = 64
    gaussians: int = 2
    frames_per_gaussian: int = 30
    skip: float | None = -4.0
    variance_floor: float = 0.03
    prior_frames: float = 10.0


AURORA = Topology(states=16, gaussians=3, frames_per_gaussian=4, skip=None)
"""Aurora-2's standard: with its 11 words, 179 states."""


class _Spoken(NamedTuple):
    """The frames of one word in an example."""

    label: int
    frames: NDArray[np.intp]


def train_words(
    examples: Sequence[Example],
    labels: int,
    topology: Topology,
    *,
    progress: Progress = no_progress,
) -> tuple[WordModels, list[Indices]]:
    """Models of labels that the examples all cover, and the state of each example's frames."""
    sizes = [1, *_doublings(topology.gaussians), topology.gaussians]
    total = _FIRST_PASSES + len(sizes)
    # A few coarse states find the words first, so that their lengths are known.
    spoken = [_flat_start(example) for example in examples]
    starts = np.arange(labels + 1, dtype=np.int32) * _FIRST_STATES
    states = _sliced(examples, spoken, starts)
    for done in range(_FIRST_PASSES):
        progress("Finding the words", done, total)
        models = _estimated(examples, states, starts, replace(topology, skip=None), None, 1)
        states, spoken = _realigned(examples, models, states, spoken)
    starts = _state_starts(spoken, labels, topology)
    states = _sliced(examples, spoken, starts)
    models = _estimated(examples, states, starts, topology, None, 1)
    for done, size in enumerate(sizes, _FIRST_PASSES + 1):
        states, spoken = _realigned(examples, models, states, spoken)
        models = _estimated(examples, states, starts, topology, models.mixtures, size)
        progress("Training the words", done, total)
    return models, states


def refit_words(
    models: WordModels, examples: Sequence[Example], aligned: list[Indices], topology: Topology
) -> WordModels:
    """The same states, learned on other features from an alignment that is kept fixed."""
    before = None
    for size in [1, *_doublings(topology.gaussians)]:
        models = _estimated(examples, aligned, models.starts, topology, before, size)
        before = models.mixtures
    return models


def by_state(frames: Frames, states: Indices, count: int) -> list[Frames]:
    """The frames of each of count states."""
    ends = np.bincount(states, minlength=count).cumsum()
    return np.split(frames[np.argsort(states, kind="stable")], ends[:-1])


def _doublings(most: int) -> list[int]:
    return [2**step for step in range(1, (most - 1).bit_length() + 1)]


def _flat_start(example: Example) -> list[_Spoken]:
    """An equal share of the loud frames for each word."""
    if not example.labels:
        return []
    shares = np.array_split(example.loud.nonzero()[0], len(example.labels))
    return [_Spoken(*word) for word in zip(example.labels, shares, strict=True)]


def _state_starts(spoken: list[list[_Spoken]], labels: int, topology: Topology) -> Indices:
    lengths: list[list[int]] = [[] for _ in range(labels)]
    for words in spoken:
        for word in words:
            lengths[word.label].append(len(word.frames))
    suited = np.array([np.median(frames) for frames in lengths]) * topology.states_per_frame
    counts = np.clip(suited.round(), 3, topology.most_states)
    if topology.states:
        counts[:] = topology.states
    return np.cumsum([0, *counts]).astype(np.int32)


def _sliced(
    examples: Sequence[Example], spoken: list[list[_Spoken]], starts: Indices
) -> list[Indices]:
    """The state of each frame, with each word cut into equal slices and silence elsewhere."""
    sliced = []
    for example, words in zip(examples, spoken, strict=True):
        states = starts[-1] + np.arange(len(example.frames), dtype=np.int32) % SILENCE_STATES
        for label, frames in words:
            places = (np.arange(len(frames)) + 0.5) / max(len(frames), 1)
            states[frames] = starts[label] + places * (starts[label + 1] - starts[label])
        sliced.append(states)
    return sliced


def _realigned(
    examples: Sequence[Example],
    models: WordModels,
    states: list[Indices],
    spoken: list[list[_Spoken]],
) -> tuple[list[Indices], list[list[_Spoken]]]:
    """The new states and words of each example. One that is too short keeps its old ones."""
    states, spoken = list(states), list(spoken)
    for place, example in enumerate(examples):
        if path := models.force(example.frames, example.labels):
            states[place] = state_sequence(path)
            spoken[place] = [
                _Spoken(s.label, np.arange(s.start, s.end)) for s in path if s.label >= 0
            ]
    return states, spoken


def _estimated(
    examples: Sequence[Example],
    aligned: list[Indices],
    starts: Indices,
    topology: Topology,
    before: Mixtures | None,
    size: int,
) -> WordModels:
    """Models for this alignment, grown from before to at most size Gaussians a state."""
    frames, states = np.concatenate([e.frames for e in examples]), np.concatenate(aligned)
    groups = by_state(frames, states, starts[-1] + SILENCE_STATES)
    counts = np.array([len(group) for group in groups])
    prior = variance_prior(groups[: starts[-1]], topology)
    mixtures = []
    for state, group in enumerate(groups):
        is_silence = state >= starts[-1]
        most = min(size, topology.gaussians) * (2 if is_silence else 1)
        count = min(most, len(group) // topology.frames_per_gaussian)
        own = group if len(group) else _stand_in(groups, state, frames, is_silence=is_silence)
        mixtures.append(_grown(before[state] if before else None, own, count, prior))
    stayed = np.bincount(states[1:][states[1:] == states[:-1]], minlength=len(counts))
    stays = np.clip((stayed + 2) / (counts + 4), 0.1, 0.95).astype(np.float32)
    return WordModels(starts, Mixtures.of(mixtures), stays, topology.skip)


def variance_prior(groups: list[Frames], topology: Topology) -> VariancePrior:
    """From the frames of each word state."""
    filled = [group for group in groups if len(group)]
    scatter = np.sum([group.var(axis=0) * len(group) for group in filled], axis=0)
    typical = scatter / max(sum(len(group) - 1 for group in filled), 1)
    floor = topology.variance_floor * np.concatenate(filled).var(axis=0) + 1e-4
    return VariancePrior(typical, topology.prior_frames, floor)


def _stand_in(groups: list[Frames], state: int, frames: Frames, *, is_silence: bool) -> Frames:
    """Frames for a state that has none: the quietest for silence, or else its nearest state's."""
    if is_silence:
        return frames[np.argsort(frames.sum(axis=1))[:10]]
    filled = np.flatnonzero([len(group) for group in groups])
    return groups[int(filled[np.abs(filled - state).argmin()])]


def _grown(mixture: Mixture | None, frames: Frames, count: int, prior: VariancePrior) -> Mixture:
    if mixture is None or count <= 1:
        return fit_gaussian(frames, prior)
    return mixture.grown(frames, count, prior)
