"""The ways to move a decoder over frames, one for each kind of mask.

Every scorer gives scores relative to the best of silence and the background, in each frame.
"""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np

from harken.decode.graph import Scores
from harken.decode.viterbi import Decoder
from harken.errors import HarkenError
from harken.methods.missing_data import soft, spectral
from harken.methods.missing_data.frontend import NO_NOISE, Heard
from harken.methods.missing_data.masks import MaskEstimator, bounds_of, floor_mask

Mask = str | MaskEstimator
MASKS = ("soft", "max", "floor", "none")
_PLAIN_BEAM_DB, _MOST_WIDENING = 15.0, 2.5


class Scorer(Protocol):
    """For one thread."""

    def advance(self, decoder: Decoder, heard: Heard, frames: slice) -> None:
        """Feed the decoder these frames of what was heard."""


class SoftScorer:
    """Scores only live states, under their soft masks. `scored` counts them over all frames."""

    def __init__(self, speech: soft.Speech, *, masked: bool = True) -> None:
        self._speech, self._covered, self._masked = speech, soft.Covered.room_for(speech), masked
        self.scored = 0

    def advance(self, decoder: Decoder, heard: Heard, frames: slice) -> None:
        """Feed the decoder these frames of what was heard."""
        # Noise blunts the differences between states, so clean speech needs a wider beam.
        snr_db = -10 * math.log10(np.exp(heard.noise.mean).sum())
        beam = decoder.paths.beam * min(max(snr_db / _PLAIN_BEAM_DB, 1.0), _MOST_WIDENING)
        self.scored += soft.advance(
            decoder.graph,
            decoder.paths._replace(beam=beam),
            self._speech,
            heard.noise if self._masked else NO_NOISE,
            self._covered,
            heard.cepstral[frames],
            heard.blank[frames],
        )


class SpectralScorer:
    """Scores every state on log-mel frames: under a hard mask or, with none, the masking model."""

    _BLOCK_FRAMES = 1000

    def __init__(self, gaussians: spectral.Gaussians, estimator: MaskEstimator | None) -> None:
        self._gaussians, self._estimator = gaussians, estimator

    def advance(self, decoder: Decoder, heard: Heard, frames: slice) -> None:
        """Feed the decoder these frames of what was heard."""
        score = self._scoring(heard)
        first, end, _ = frames.indices(len(heard.power))
        for start in range(first, end, self._BLOCK_FRAMES):
            block = slice(start, min(start + self._BLOCK_FRAMES, end))
            scores = score(block)
            scores -= scores[:, -soft.RIVALS :].max(axis=1, keepdims=True)
            scores[heard.blank[block]] = 0
            scores[heard.blank[block], : -soft.RIVALS] = soft.BLANK_SCORE
            decoder.feed(scores)

    def _scoring(self, heard: Heard) -> Callable[[slice], Scores]:
        gaussians, features = self._gaussians, heard.spectral
        if self._estimator is None:
            terms = spectral.noise_terms(heard)
            return lambda block: spectral.masked_scores(gaussians, features[block], terms[block])
        mask = np.asarray(self._estimator(heard.statics.copy()))
        if mask.shape != heard.statics.shape or mask.dtype != bool:
            raise HarkenError(
                f"the mask estimator must return booleans of shape {heard.statics.shape}, "
                f"not {mask.dtype} of shape {mask.shape}"
            )
        bounds = bounds_of(mask)
        return lambda block: spectral.bounded_scores(gaussians, features[block], bounds[block])


def scorer_for(mask: Mask, speech: soft.Speech, gaussians: spectral.Gaussians) -> Scorer:
    """A new scorer for one of MASKS, or for a function that estimates a hard mask."""
    if callable(mask):
        return SpectralScorer(gaussians, mask)
    if not isinstance(mask, str) or mask not in MASKS:
        raise HarkenError(f"mask must be {', '.join(MASKS)} or a function")
    if mask in {"soft", "none"}:
        return SoftScorer(speech, masked=mask == "soft")
    return SpectralScorer(gaussians, floor_mask if mask == "floor" else None)
