"""What a model makes of one test clip, or of one background recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harken.audio.clips import load_clip
from harken.audio.noise import pick_noise, scale_noise
from harken.audio.pauses import bursts
from harken.audio.read import read_blocks
from harken.audio.samples import Samples, rms
from harken.data.clip import Clip
from harken.decode.grammar import Grammar
from harken.model import Model
from harken.results import Progress, Word

LOOSEST = 0.99
"""The sensitivity of the one pass whose confidences give every stricter one."""
_CHUNK_SECONDS, _LEAD_SECONDS, _TAIL_SECONDS = 0.08, 0.5, 1.5


@dataclass(frozen=True)
class Setup:
    """How clips are tried. An SNR of None is the clip as it is; noise is at the model's rate."""

    snrs: Sequence[float | None]
    noise: Sequence[Samples]
    grammar: Grammar | None
    reject: bool
    sensitivity: float
    with_curve: bool
    seed: int


@dataclass(frozen=True)
class Trial:
    """One clip at one SNR. What was not tried is None.

    `fired` is what a live stream gave, `delay` is the seconds from the word's end to its
    detection, and `confidence` is that of its detection at the loosest sensitivity.
    """

    label: str | None = None
    text: str | None = None
    fired: tuple[str, ...] | None = None
    delay: float | None = None
    confidence: float | None = None


def try_clip(setup: Setup, model: Model, item: tuple[int, Clip], progress: Progress) -> list[Trial]:
    """One trial for each SNR. The clip's number picks its noise, so workers do not matter."""
    (number, clip), rate = item, model.sample_rate
    samples = load_clip(clip.path, rate)
    lead = round(_LEAD_SECONDS * rate)
    padded = np.pad(samples, (lead, round(_TAIL_SECONDS * rate)))
    noise = pick_noise(setup.noise, len(padded), np.random.default_rng([setup.seed, number]))
    spans = bursts(samples, rate, pause_seconds=0.3)
    word_end = (lead + (spans[-1][1] if spans else len(samples))) / rate
    trials = []
    for snr in setup.snrs:
        progress("Clips", number, 0)
        live = (
            padded if snr is None else padded + scale_noise(noise, level=rms(samples), snr_db=snr)
        )
        cut = live[lead : lead + len(samples)]
        if clip.label is None:
            trials.append(Trial(text=_transcribe(setup, model, cut)))
            continue
        label = model.classify(cut, sample_rate=rate).label
        # With one label, only a stream shows what noise does.
        if snr is not None and len(model.labels) > 1:
            trials.append(Trial(label))
            continue
        fired = _listen(model, live, setup.sensitivity)
        delay = next((at - word_end for word, at in fired if word.text == clip.label), None)
        loose = _listen(model, live, LOOSEST) if setup.with_curve and snr is None else []
        best = max((word.confidence for word, _ in loose if word.text == clip.label), default=None)
        trials.append(Trial(label, None, tuple(word.text for word, _ in fired), delay, best))
    return trials


def _transcribe(setup: Setup, model: Model, samples: Samples) -> str:
    return model.recognize(
        samples,
        sample_rate=model.sample_rate,
        grammar=setup.grammar,
        reject=setup.reject,
        sensitivity=setup.sensitivity,
    ).text


def _listen(model: Model, samples: Samples, sensitivity: float) -> list[tuple[Word, float]]:
    """The words of a stream fed as a microphone would feed it, and the second that each came."""
    stream = model.stream(model.sample_rate, sensitivity=sensitivity)
    size, heard = round(_CHUNK_SECONDS * model.sample_rate), []
    for start in range(0, len(samples) + size, size):
        results = (
            stream.feed(samples[start : start + size]) if start < len(samples) else stream.flush()
        )
        heard += [(word, stream.seconds) for result in results for word in result.words]
    return heard


def try_background(model: Model, path: Path, progress: Progress) -> tuple[float, list[float]]:
    """The seconds in a recording, and the confidence of each word at the loosest sensitivity."""
    stream, results = None, []
    for block, rate in read_blocks(path):
        stream = stream or model.stream(rate, sensitivity=LOOSEST)
        results += stream.feed(block)
        progress("Seconds heard", int(stream.seconds), 0)
    if stream is None:
        return 0.0, []
    return stream.seconds, [
        w.confidence for result in results + stream.flush() for w in result.words
    ]
