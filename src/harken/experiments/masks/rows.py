"""The rows of the table: each way to recognise a test utterance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harken.decode.graph import Scores
from harken.experiments.masks.corpus import Utterance
from harken.experiments.masks.systems import Systems, normalised_mfcc
from harken.features.mel import Frames
from harken.methods.missing_data.cues import cues_of
from harken.methods.missing_data.frontend import Flags, Heard
from harken.methods.missing_data.masks import bounds_of, floor_mask
from harken.methods.missing_data.spectral import bounded_scores, masked_scores, noise_terms
from harken.model import Model


@dataclass(eq=False)
class Trial:
    """One test utterance, and what the rows share in working on it."""

    systems: Systems
    utterance: Utterance

    @cached_property
    def heard(self) -> Heard:
        """The noisy speech."""
        return Heard.of(self.utterance.noisy, self.systems.corpus.rate)

    @cached_property
    def cues(self) -> Frames:
        """What the SVMs read."""
        return cues_of(self.utterance.noisy, self.systems.corpus.rate)

    @cached_property
    def oracle(self) -> Flags:
        """The classical oracle mask."""
        return self.systems.oracle(self.utterance)

    @cached_property
    def shared_margins(self) -> Scores:
        """The (frames, BANDS) outputs of the state-independent SVMs."""
        return self.systems.bank.margins(self.cues)

    @cached_property
    def state_margins(self) -> Scores:
        """The (states, frames, BANDS) outputs of every state's SVMs."""
        frames = self.systems.bank.standardised(self.cues)
        return np.stack([machines.margins(frames) for machines in self.systems.bank.of_state])

    def state_mask(self, *, wrong: bool = False) -> Flags:
        """The state-dependent oracle mask or, with wrong, that of a wholly wrong transcript."""
        words, labels = list(self.utterance.words), self.systems.labels
        if wrong:
            rng = np.random.default_rng([self.systems.seed, len(self.utterance.speech)])
            shifts = rng.integers(1, max(len(labels), 2), len(words))
            words = [
                labels[(labels.index(w) + s) % len(labels)]
                for w, s in zip(words, shifts, strict=True)
            ]
        return self.systems.bank.margins(self.cues, self.systems.states(self.utterance, words)) > 0

    def under(self, mask: Flags, *, strict: bool = False) -> list[str]:
        """The words that the paper's decoder hears under a hard mask."""
        bounds = bounds_of(mask, strict=strict)
        scores = bounded_scores(self.systems.gaussians, self.heard.spectral, bounds)
        return self.systems.paper.words(scores)

    def unmasked(self) -> list[str]:
        """The words that the paper's HMMs hear when they trust every cell."""
        paper = self.systems.paper
        return paper.words(paper.models.mixtures.scores(self.heard.spectral))

    def masking(self, margins: Scores | None = None) -> list[str]:
        """The words under the masking model. SVM outputs, shared or by state, are priors."""
        gaussians, frames, terms = (
            self.systems.gaussians,
            self.heard.spectral,
            noise_terms(self.heard),
        )
        if margins is None or margins.ndim == 2:
            priors = 0 if margins is None else _log_priors(margins)
            return self.systems.paper.words(masked_scores(gaussians, frames, terms + priors))
        columns = [
            masked_scores(
                gaussians._replace(first=gaussians.first[s : s + 2]), frames, terms + priors
            )
            for s, priors in enumerate(_log_priors(margins))
        ]
        return self.systems.paper.words(np.hstack(columns))

    def in_noise(self) -> list[str]:
        """The words that the HMMs trained in noise hear."""
        loop, frames = (
            self.systems.in_noise,
            normalised_mfcc(self.utterance.noisy, self.systems.corpus.rate),
        )
        return loop.words(loop.models.mixtures.scores(frames))

    def streamed(self, model: Model, mask: str | None = None) -> list[str]:
        """The words that a user gets, with rejection off."""
        audio, rate = self.utterance.noisy, self.systems.corpus.rate
        return [
            w.text for w in model.recognize(audio, sample_rate=rate, reject=False, mask=mask).words
        ]


def _log_priors(margins: Scores) -> Scores:
    """ln p and then ln(1 - p) along the last axis, where p is the sigmoid of an SVM's output."""
    reliable = -np.log1p(np.exp(-np.clip(margins, -30, 30)))
    return np.concatenate([reliable, reliable - np.clip(margins, -30, 30)], axis=-1)


MASKS: dict[str, Callable[[Trial], Flags]] = {
    "classical": lambda trial: trial.oracle,
    "state-dependent": lambda trial: trial.state_mask(),
    "wrong-transcript": lambda trial: trial.state_mask(wrong=True),
    "state-independent": lambda trial: trial.shared_margins > 0,
    "noise-floor": lambda trial: floor_mask(trial.heard.statics),
}
"""The rows that put a hard mask before the paper's decoder."""

OTHERS: dict[str, Callable[[Trial], list[str]]] = {
    "classical-strict": lambda trial: trial.under(trial.oracle, strict=True),
    "state-dependent-strict": lambda trial: trial.under(trial.state_mask(), strict=True),
    "no-mask": Trial.unmasked,
    "masking": Trial.masking,
    "shared-priors": lambda trial: trial.masking(trial.shared_margins),
    "state-priors": lambda trial: trial.masking(trial.state_margins),
    "shrunk-priors": lambda trial: trial.masking((trial.state_margins + trial.shared_margins) / 2),
    "trained-in-noise": Trial.in_noise,
    "default": lambda trial: trial.streamed(trial.systems.missing_data),
    "default-no-mask": lambda trial: trial.streamed(trial.systems.missing_data, "none"),
    "fewshot": lambda trial: trial.streamed(trial.systems.fewshot),
}
ROWS = (*MASKS, *OTHERS)
