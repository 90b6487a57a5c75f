"""Word errors of the missing-data method with no oracle, against its two baselines, at 16 kHz.

    python benchmarks/missing_data_accuracy.py CORPORA [TASK...]

CORPORA holds arabic_commands, an4, speech_commands and noise. Test speakers and noise are unseen.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from harken.decode.grammar import any_word
from harken.decode.graph import build_graph
from harken.decode.viterbi import align
from harken.experiments.masks.corpus import StandIn, Utterance, trimmed
from harken.experiments.masks.pruning import pruning_curve
from harken.experiments.masks.report import share_of_words
from harken.experiments.masks.rows import Trial
from harken.experiments.masks.systems import Systems, normalised_mfcc
from harken.methods.missing_data.recognizer import MaskRecognizer
from harken.metrics.words import word_errors

RATE, SNRS = 16_000, (10, 5, 0)
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
COMMANDS = ("left", "right", "up", "down", "go", "yes", "no", "stop", "bed", "cat", "happy")
TASKS = {
    "arabic-words": ("arabic_commands", {"takes": 3, "splice": False}),
    "english-words": ("speech_commands", {"words": COMMANDS, "splice": False}),
    "arabic-strings": ("arabic_commands", {"words": DIGITS, "takes": 5}),
    "an4-strings": ("an4", {"words": (*DIGITS, "oh"), "draws": 5}),
}
MOST_TRAINING, MOST_TESTS = 1400, 600


def thinned(utterances: list[Utterance], most: int) -> list[Utterance]:
    """The same random choice from any list of this length."""
    return [utterances[i] for i in np.random.default_rng(0).permutation(len(utterances))[:most]]


class Task:
    """One corpus, and the three ways to hear its utterances."""

    def __init__(self, corpora: Path, name: str) -> None:
        folder, options = TASKS[name]
        corpus = StandIn(corpora / folder, corpora / "noise", rate=RATE, **options).build()
        if len(corpus.clean) > MOST_TRAINING:
            clean, multi = thinned(corpus.clean, MOST_TRAINING), corpus.multi
            kept = {id(each.speech) for each in clean}
            corpus = replace(corpus, clean=clean, multi=[m for m in multi if id(m.speech) in kept])
        self.systems, self.is_single = Systems(corpus), name.endswith("words")
        hmms = self.systems.in_noise.models
        self._one_word = build_graph(any_word(hmms.labels), hmms.words, hmms.gaps)

    def tests(self, *snrs: int | None) -> list[Utterance]:
        """The test set at each SNR."""
        return [each for snr in snrs for each in thinned(self.systems.corpus.test(snr), MOST_TESTS)]

    def hear(self, utterance: Utterance, how: str) -> list[str]:
        """By `classify` for single words and by a stream for strings; how is a mask, or mfcc."""
        systems, trial = self.systems, Trial(self.systems, utterance)
        if not self.is_single:
            return trial.in_noise() if how == "mfcc" else trial.streamed(systems.missing_data, how)
        if how != "mfcc":
            return [
                systems.missing_data.classify(utterance.noisy, sample_rate=RATE, mask=how).label
            ]
        scores = systems.in_noise.models.mixtures.scores(normalised_mfcc(utterance.noisy, RATE))
        return [
            systems.labels[s.label] for s in align(self._one_word, scores) or [] if s.label >= 0
        ]

    def show(self, condition: str, utterances: list[Utterance], *ways: str) -> None:
        """Print the word error rate of each way, and the first one's as a share of the others'."""
        words, rates = [len(each.words) for each in utterances], []
        for how in ways:
            errors = [word_errors(each.words, self.hear(each, how)).errors for each in utterances]
            rate, half = share_of_words(errors, words)
            rates.append(rate)
            ratio = f" (ratio {rates[0] / rate:.2f})" if rate and len(rates) > 1 else ""
            print(f"  {condition}, {sum(words)} words, {how}: {rate:.1f} ± {half:.1f}%{ratio}")


def reshaped(utterances: list[Utterance], *, trim: bool, padding: int = 0) -> list[Utterance]:
    """The utterances cut to the loud part of their speech if trim, then padded with zeros."""
    changed = []
    for words, speech, noise in utterances:
        speech = trimmed(speech, RATE) if trim else speech
        changed.append(
            Utterance(words, np.pad(speech, padding), np.pad(noise[: len(speech)], padding))
        )
    return changed


def main(corpora: Path, names: list[str]) -> None:
    """Print each task's figures."""
    for name in names or TASKS:
        print(name, flush=True)
        task = Task(corpora, name)
        clean, noisy, at_10 = task.tests(None), task.tests(*SNRS), task.tests(10)
        task.show("clean", clean, "soft", "none", "mfcc")
        task.show("10, 5 and 0 dB", noisy, "soft", "none", "mfcc")
        task.show("10 dB", at_10, "soft")
        task.show("10 dB, zero-padded", reshaped(at_10, trim=False, padding=RATE), "soft")
        task.show("10 dB, trimmed", reshaped(at_10, trim=True), "soft")
        task.show("clean, trimmed", reshaped(clean, trim=True), "soft")
        recognizer = cast(MaskRecognizer, task.systems.missing_data.recognizer)
        for setting, share, accuracy in pruning_curve(recognizer, noisy, parts=()):
            print(f"  {setting}: {share:.1%} of {recognizer.models.states} states, {accuracy:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
