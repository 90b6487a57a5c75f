"""Learn, from recordings of what must not fire, the false alarms that they would raise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from harken.audio.read import read_blocks
from harken.audio.samples import Resampler, Samples
from harken.methods.base import ListenOptions
from harken.methods.fewshot.encoder import Encoder, Floats
from harken.methods.fewshot.estimate import FEWEST_STATES, MOST_STATES
from harken.methods.fewshot.frontend import RATE, STEP, clip_mel, lead_in
from harken.methods.fewshot.recognizer import FewShot
from harken.methods.fewshot.spotting import Decoys
from harken.methods.fewshot.words import STEPS_A_STATE
from harken.results import Progress, Word

MAX_DECOYS = 300
_SENSITIVITY = 0.9
_MARGIN = 16 * STEP
_KEPT_SAMPLES = 30 * RATE
# One recording is all that is known of a decoy, so it is drawn in, as a mean of several would be.
_SHRINK = 0.7


def learn_decoys(model: FewShot, files: Sequence[Path], progress: Progress) -> Decoys:
    """A decoy for each of the surest words that the model hears in the files."""
    model = replace(model, main=replace(model.main, sounds=None), is_connected=False)
    found: list[tuple[float, Floats]] = []
    for number, file in enumerate(files):
        progress("Listening to the background", number, len(files))
        for word, samples, start in _false_alarms(model, file):
            found.append((word.confidence, _states(model.main.encoder, word, samples, start)))
            found = sorted(found, key=lambda pair: -pair[0])[:MAX_DECOYS]
    progress("Listening to the background", len(files), len(files))
    if not found:
        return model.decoys
    first = np.cumsum([0, *(len(states) for _, states in found)], dtype=np.int32)
    return Decoys(first, np.concatenate([states for _, states in found]))


def _false_alarms(model: FewShot, file: Path) -> Iterator[tuple[Word, Samples, int]]:
    """Each word, with the recent audio that holds it and the sample at which that starts."""
    listener = model.listener(ListenOptions(sensitivity=_SENSITIVITY))
    recent, end, resampler = np.zeros(0, np.float32), 0, None
    for block, rate in read_blocks(file):
        resampler = resampler or Resampler(rate, RATE)
        samples = resampler.feed(block)
        recent, end = np.concatenate([recent[-_KEPT_SAMPLES:], samples]), end + len(samples)
        yield from ((word, recent, end - len(recent)) for (word,) in listener.feed(samples))
    yield from ((word, recent, end - len(recent)) for (word,) in listener.flush())


def _states(encoder: Encoder, word: Word, samples: Samples, start: int) -> Floats:
    first, end = (
        min(max(round(time * RATE) - start, 0), len(samples)) for time in (word.start, word.end)
    )
    stretch = samples[max(first - _MARGIN, 0) : end + _MARGIN]
    offset = lead_in(len(stretch)) + min(first, _MARGIN)
    heard, _ = encoder.encode(clip_mel(stretch))
    steps = max((end - first) // STEP, 1)
    vectors = heard.vectors[min(offset // STEP, len(heard) - steps) :][:steps]
    count = min(max(steps // STEPS_A_STATE, FEWEST_STATES), MOST_STATES)
    states: Floats = _SHRINK * np.repeat(vectors, count, axis=0).reshape(
        count, len(vectors), -1
    ).mean(axis=1)
    return states
