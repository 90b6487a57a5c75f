"""Train a missing-data model from clips or transcripts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harken.data.clip import Clip, for_training
from harken.data.folders import read_noise
from harken.decode.graph import Indices
from harken.features.mel import Frames
from harken.methods.base import TrainOptions
from harken.methods.missing_data.adapt import Copy, adapted
from harken.methods.missing_data.background import ordinary_speech
from harken.methods.missing_data.estimate import (
    Example,
    Topology,
    by_state,
    refit_words,
    train_words,
    variance_prior,
)
from harken.methods.missing_data.frontend import BANDS, Heard
from harken.methods.missing_data.hmm import WordModels
from harken.methods.missing_data.mixtures import Mixture, Mixtures, fit_mixture
from harken.methods.missing_data.recognizer import MaskRecognizer
from harken.methods.missing_data.takes import Noises, Takes, read_takes
from harken.results import Progress, TrainingReport

_TOPOLOGY = Topology()
_ADAPT_STEPS = 4
_NOISY_FRAMES, _MOST_COPIES = 400_000, 8
_PAUSE_FRAMES = 50
_BACKGROUND_FRAMES, _BACKGROUND_GAUSSIANS = 20_000, 32
_PIECE_SECONDS = 3
_HUSH_SHARE = 0.3


def train(clips: Sequence[Clip], options: TrainOptions) -> tuple[MaskRecognizer, TrainingReport]:
    """Learn HMMs from the clean takes, then fit them to noisy copies under their soft masks."""
    takes = read_takes(for_training(clips), options.progress)
    recordings = [] if options.noise is None else read_noise(options.noise, takes.rate)
    noises = Noises(recordings, takes.rate, np.random.default_rng(options.seed))
    cepstral, spectral, copies = [], [], []
    for take in takes.usable:
        heard = Heard.of(take.samples, takes.rate)
        cepstral.append(Example(heard.cepstral, take.labels, heard.loud))
        spectral.append(cepstral[-1]._replace(frames=heard.spectral))
        copies.append((heard.cepstral, heard.noise))
    models, aligned = train_words(cepstral, len(takes.labels), _TOPOLOGY, progress=options.progress)
    in_bands = refit_words(models, spectral, aligned, _TOPOLOGY)
    clean = [Copy(*copy, states) for copy, states in zip(copies, aligned, strict=True)]
    noisy = _noisy_copies(takes, aligned, models, noises, options.progress)
    models = _adapted(models, clean, noisy, options.progress)

    hush = Heard(np.zeros((1, BANDS), np.float32))
    background = _background(cepstral, options.background, takes.rate)
    recognizer = MaskRecognizer(
        takes.labels,
        takes.rate,
        replace(models, mixtures=_completed(models, hush.cepstral, background)),
        _completed(in_bands, hush.spectral, _pooled([example.frames for example in spectral])),
    )
    is_silent = options.noise and not recordings
    notes = (
        (f"{options.noise}: holds only silence, so synthetic noise was used",) if is_silent else ()
    )
    return recognizer, TrainingReport(takes=takes.counts(), problems=takes.problems, notes=notes)


def _noisy_copies(
    takes: Takes, aligned: list[Indices], models: WordModels, noises: Noises, progress: Progress
) -> list[Copy]:
    count = min(max(_NOISY_FRAMES // sum(map(len, aligned)), 1), _MOST_COPIES)
    copies = []
    for done, (take, states) in enumerate(zip(takes.usable, aligned, strict=True)):
        progress("Mixing in noise", done, len(aligned))
        # A trimmed take is given the pause that it will have in use.
        margin = max(0, _PAUSE_FRAMES - int(np.sum(states >= models.starts[-1]))) // 2
        padded = np.pad(states, margin, constant_values=models.states - 2)
        for samples in noises.copies(take.samples, count, margin=margin):
            heard = Heard.of(samples, takes.rate)
            copies.append(Copy(heard.cepstral, heard.noise, padded))
    return copies


def _adapted(
    models: WordModels, clean: list[Copy], noisy: list[Copy], progress: Progress
) -> WordModels:
    frames = np.concatenate([copy.frames for copy in clean])
    groups = by_state(frames, np.concatenate([copy.states for copy in clean]), models.states)
    prior = variance_prior(groups[: models.starts[-1]], _TOPOLOGY)
    # Copies add no new speech, so the prior keeps its weight against the takes.
    prior = prior._replace(frames=prior.frames * (1 + len(noisy) / len(clean)))
    mixtures = models.mixtures
    for done in range(_ADAPT_STEPS):
        progress("Adapting to noise", done, _ADAPT_STEPS)
        mixtures = adapted(mixtures, clean + noisy, prior)
    return replace(models, mixtures=mixtures)


def _background(examples: Sequence[Example], others: Sequence[Path], rate: int) -> Mixture:
    """Ordinary speech, what must not fire, and the takes with no order in them.

    Without the takes, their voices and microphones alone would count for a word.
    """
    background = ordinary_speech(rate).blended(_pooled([e.frames for e in examples]), 0.5)
    pieces = [
        Heard.of(piece, rate).cepstral
        for path in others
        for recording in read_noise(path, rate)
        for piece in np.array_split(recording, 1 + len(recording) // (_PIECE_SECONDS * rate))
    ]
    return background.blended(_pooled(pieces), 0.3) if pieces else background


def _pooled(features: Sequence[Frames]) -> Mixture:
    frames = np.concatenate(features)
    frames = frames[:: 1 + len(frames) // _BACKGROUND_FRAMES]
    return fit_mixture(frames, min(_BACKGROUND_GAUSSIANS, 1 + len(frames) // 100))


def _completed(models: WordModels, hush: Frames, background: Mixture) -> Mixtures:
    """The mixtures, with the background last. Silence may be quieter than any in the takes."""
    mixtures, first = list(models.mixtures), int(models.starts[-1])
    typical = models.mixtures.pool.variances.mean(axis=0, keepdims=True)
    nothing = Mixture(np.zeros(1, np.float32), hush, typical)
    silences = [mixture.blended(nothing, _HUSH_SHARE) for mixture in mixtures[first:]]
    return Mixtures.of([*mixtures[:first], *silences, background])
