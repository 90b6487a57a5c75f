"""A trained missing-data model."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.decode.grammar import any_word, word_loop
from harken.decode.graph import StateGraph, build_graph
from harken.decode.viterbi import Decoder
from harken.features.mel import Frames
from harken.methods.base import Listener, ListenOptions, Recognizer, Stored
from harken.methods.missing_data import soft
from harken.methods.missing_data.frontend import BANDS, MARGIN, RATES, Heard
from harken.methods.missing_data.hmm import SILENCE_STATES, WordModels
from harken.methods.missing_data.listener import BEAM, WORD_WEIGHT, MaskListener, stream_graph
from harken.methods.missing_data.mixtures import Mixture, Mixtures
from harken.methods.missing_data.scorers import Mask, Scorer, scorer_for
from harken.methods.missing_data.spectral import Gaussians
from harken.methods.odds import softmax

# A clip holds just one word, so a path that began it too early must not crowd out the others.
_CLIP_BEAM = 1000.0
# Frames overlap and their features repeat each other, so raw scores are far too sure.
_TEMPERATURE = 12.0
_LARGEST, _SMALLEST_VARIANCE = 1e4, 1e-5


@dataclass(eq=False)
class MaskRecognizer(Recognizer):
    """The mixtures of `models` are over cepstra, and `spectral` has the same states in log-mel.

    Each has one more state than the HMMs use: the background, which words must beat.
    """

    labels: tuple[str, ...]
    sample_rate: int
    models: WordModels
    spectral: Mixtures
    mask: Mask = "soft"

    @cached_property
    def speech(self) -> soft.Speech:
        """The cepstral mixtures, laid out for the soft masks."""
        return soft.Speech.of(self.models.mixtures)

    @cached_property
    def _gaussians(self) -> Gaussians:
        return Gaussians.of(self.spectral)

    @cached_property
    def _one_word(self) -> StateGraph:
        return build_graph(any_word(len(self.labels)), self.models.words, self.models.gaps)

    @cached_property
    def any_words(self) -> StateGraph:
        """The states of a whole clip of any labels in any order."""
        loop, models = word_loop(len(self.labels)), self.models
        return build_graph(loop, models.words, models.gaps, word_weight=WORD_WEIGHT)

    def _scorer(self) -> Scorer:
        return scorer_for(self.mask, self.speech, self._gaussians)

    def with_mask(self, mask: Any) -> "MaskRecognizer":
        """The same recognizer under one of `scorers.MASKS`, or under a mask estimator."""
        scorer_for(mask, self.speech, self._gaussians)
        masked = copy(self)
        masked.mask = mask
        return masked

    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """(labels,) probabilities for one (samples,) clip of any length, even none."""
        heard = Heard.of(samples, self.sample_rate, margin=MARGIN)
        decoder = Decoder(self._one_word, history=2, beam=_CLIP_BEAM)
        self._scorer().advance(decoder, heard, slice(None))
        scores = np.maximum(decoder.junction_scores()[1:], -1e30) / _TEMPERATURE
        return softmax(scores)

    def trust(self, samples: Samples) -> tuple[Frames, Frames]:
        """A clip's (frames, BANDS) log-mel, and the best path's trust in each cell, from 0 to 1."""
        heard = Heard.of(samples, self.sample_rate)
        decoder = Decoder(self.any_words, history=len(heard.power), beam=BEAM)
        self.with_mask("soft")._scorer().advance(decoder, heard, slice(None))
        states = self.any_words.column[decoder.best_path(decoder.frames).states]
        covered = soft.Covered.room_for(self.speech)
        gaussians = soft.likeliest(self.speech, heard.noise, covered, heard.cepstral, states)
        return heard.statics, covered.trust[gaussians, :BANDS]

    def listener(self, options: ListenOptions) -> Listener:
        """A new stream."""
        graph = stream_graph(self.models, options)
        return MaskListener(self.labels, self.sample_rate, graph, self._scorer(), options)

    def store(self) -> Stored:
        """All that `restore` needs, apart from the labels."""
        arrays = {"starts": self.models.starts, "stays": self.models.stays}
        for kind, mixtures in (("cepstral", self.models.mixtures), ("spectral", self.spectral)):
            arrays[f"{kind}.first"] = mixtures.first
            for name, values in mixtures.pool._asdict().items():
                arrays[f"{kind}.{name}"] = values.astype(np.float32)
        return Stored({"sample_rate": self.sample_rate, "skip": self.models.skip}, arrays)

    def describe(self) -> dict[str, Any]:
        """A few JSON facts for `harken info`."""
        gaussians = int(self.models.mixtures.first[-2])
        return {"states": self.models.states, "gaussians": gaussians, "bands": BANDS}


def restore(labels: tuple[str, ...], stored: Stored) -> MaskRecognizer:
    """The recognizer in untrusted data. Raises KeyError, TypeError or ValueError if it is none."""
    rate, skip = stored.settings["sample_rate"], stored.settings["skip"]
    if rate not in RATES or not (skip is None or -100 <= skip <= 0):
        raise ValueError("its settings are out of range")
    starts = _offsets(stored, "starts", len(labels))
    stays = stored.array("stays", np.float32, int(starts[-1]) + SILENCE_STATES)
    if not ((stays >= 0.01) & (stays <= 0.99)).all():
        raise ValueError("its transitions are out of range")
    cepstral = _mixtures(stored, "cepstral", len(stays) + 1, soft.VALUES)
    spectral = _mixtures(stored, "spectral", len(stays) + 1, 2 * BANDS)
    return MaskRecognizer(labels, int(rate), WordModels(starts, cepstral, stays, skip), spectral)


def _offsets(stored: Stored, name: str, parts: int) -> NDArray[np.int32]:
    """An array that cuts a range into so many parts, none of them empty or huge."""
    offsets = stored.array(name, np.int32, parts + 1)
    sizes = np.diff(offsets.astype(np.int64))
    if offsets[0] != 0 or sizes.min() < 1 or sizes.max() > 256:
        raise ValueError(f"array {name} is out of order")
    return offsets


def _mixtures(stored: Stored, kind: str, states: int, values: int) -> Mixtures:
    first = _offsets(stored, f"{kind}.first", states)
    count = int(first[-1])
    pool = Mixture(
        stored.array(f"{kind}.log_weights", np.float32, count),
        stored.array(f"{kind}.means", np.float32, count, values),
        stored.array(f"{kind}.variances", np.float32, count, values),
    )
    if pool.variances.min() < _SMALLEST_VARIANCE or max(abs(a).max() for a in pool) > _LARGEST:
        raise ValueError(f"its {kind} Gaussians are out of range")
    return Mixtures(first, pool)
