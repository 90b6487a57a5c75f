"""The recognisers that the experiment compares. Each is trained when a row first needs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from harken.audio.samples import Samples
from harken.audio.write import write_wav
from harken.data.clip import Clip
from harken.decode.grammar import word_loop
from harken.decode.graph import Indices, Scores, StateGraph, build_graph
from harken.decode.viterbi import align
from harken.experiments.masks.corpus import Corpus, Utterance
from harken.features.deltas import deltas
from harken.features.mel import Frames
from harken.methods.missing_data.cues import cues_of
from harken.methods.missing_data.estimate import AURORA, Example, Topology, train_words
from harken.methods.missing_data.frontend import COSINES, Flags, Heard, mel_spec
from harken.methods.missing_data.hmm import WordModels, state_sequence
from harken.methods.missing_data.masks import oracle_mask
from harken.methods.missing_data.spectral import Gaussians
from harken.methods.missing_data.svm import SvmBank
from harken.model import Model
from harken.results import Progress, no_progress
from harken.training import train

_WORD_WEIGHT, _BEAM = -20.0, 1000.0
# On training speakers held out for the purpose, more Gaussians helped this baseline.
_IN_NOISE = Topology(gaussians=4)


def normalised_mfcc(samples: Samples, rate: int) -> Frames:
    """(frames, 39) cepstra and two orders of deltas, with each value's mean 0 and deviation 1."""
    cepstra = Heard.of(samples, rate).statics @ COSINES.T
    frames = np.hstack([cepstra, deltas(cepstra), deltas(deltas(cepstra))])
    normalised: Frames = (frames - frames.mean(axis=0)) / (frames.std(axis=0) + np.float32(1e-3))
    return normalised


@dataclass(frozen=True, eq=False)
class Loop:
    """Word HMMs that decode any number of words from a whole clip's scores."""

    labels: Sequence[str]
    models: WordModels

    @cached_property
    def graph(self) -> StateGraph:
        """The states."""
        words, models = word_loop(len(self.labels)), self.models
        return build_graph(words, models.words, models.gaps, word_weight=_WORD_WEIGHT)

    def words(self, scores: Scores) -> list[str]:
        """The best sentence for (frames, states) scores."""
        path = align(self.graph, scores, beam=_BEAM) or []
        return [self.labels[segment.label] for segment in path if segment.label >= 0]


@dataclass(eq=False)
class Systems:
    """All that is learned from a corpus."""

    corpus: Corpus
    threshold_db: float = 0.0
    seed: int = 0
    progress: Progress = no_progress

    @cached_property
    def labels(self) -> list[str]:
        """The vocabulary."""
        return self.corpus.labels

    @cached_property
    def paper(self) -> Loop:
        """Aurora-2's standard HMMs on clean log-mel."""
        features = (Heard.of(each.speech, self.corpus.rate).spectral for each in self.corpus.clean)
        return self._loop(self.corpus.clean, list(features), AURORA)

    @cached_property
    def gaussians(self) -> Gaussians:
        """The paper's HMM states, laid out for scoring under masks."""
        return Gaussians.of(self.paper.models.mixtures)

    @cached_property
    def in_noise(self) -> Loop:
        """HMMs on normalised MFCCs of the clean and the noisy training sets."""
        utterances = self.corpus.clean + self.corpus.multi
        features = [normalised_mfcc(each.noisy, self.corpus.rate) for each in utterances]
        return self._loop(utterances, features, _IN_NOISE)

    @cached_property
    def svm_frames(self) -> tuple[Frames, Flags, Indices]:
        """The cues, oracle mask and state of each frame of the noisy training set."""
        parts = [
            (
                cues_of(each.noisy, self.corpus.rate),
                self.oracle(each),
                self.states(each, each.words),
            )
            for each in self.corpus.multi
        ]
        cues, mask, states = map(np.concatenate, zip(*parts, strict=True))
        return cues, mask, states

    @cached_property
    def bank(self) -> SvmBank:
        """One SVM for each of the paper's states and bands."""
        count = self.paper.models.states
        return SvmBank.fit(*self.svm_frames, count, seed=self.seed, progress=self.progress)

    @cached_property
    def missing_data(self) -> Model:
        """What `harken train --method missing-data --noise` gives."""
        return self._trained("missing-data")

    @cached_property
    def fewshot(self) -> Model:
        """What `harken train --noise` gives."""
        return self._trained("fewshot")

    def oracle(self, utterance: Utterance) -> Flags:
        """The classical oracle mask."""
        speech, noise = map(mel_spec(self.corpus.rate).power, (utterance.speech, utterance.noise))
        return oracle_mask(speech, noise, threshold_db=self.threshold_db)

    def states(self, utterance: Utterance, words: Sequence[str]) -> Indices:
        """The paper's state of each frame, with the clean speech forced through these words."""
        frames, models = Heard.of(utterance.speech, self.corpus.rate).spectral, self.paper.models
        path = models.force(frames, [self.labels.index(word) for word in words])
        return state_sequence(path) if path else np.full(len(frames), models.states - 2, np.int32)

    def _loop(self, said: list[Utterance], features: list[Frames], topology: Topology) -> Loop:
        examples = [
            Example(
                frames,
                tuple(self.labels.index(word) for word in utterance.words),
                Heard.of(utterance.speech, self.corpus.rate).loud,
            )
            for utterance, frames in zip(said, features, strict=True)
        ]
        models, _ = train_words(examples, len(self.labels), topology, progress=self.progress)
        return Loop(self.labels, models)

    def _trained(self, method: str) -> Model:
        with TemporaryDirectory(prefix="harken-") as name:
            folder, clips = Path(name), []
            for number, noise in enumerate(self.corpus.noises):
                self._write(folder / "noise" / f"{number:04}.wav", noise)
            for number, (words, speech, _) in enumerate(self.corpus.clean):
                path = self._write(folder / f"{number}.wav", speech)
                clips.append(Clip(path, text=" ".join(words)))
            return train(
                clips, method=method, noise=folder / "noise", seed=self.seed, progress=self.progress
            )

    def _write(self, path: Path, samples: Samples) -> Path:
        write_wav(path, samples * (0.5 / max(np.abs(samples).max(), 1e-9)), self.corpus.rate)
        return path
