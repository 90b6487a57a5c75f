"""Misses, false alarms and delay of missing-data streams at the default sensitivity.

    python benchmarks/missing_data_rejection.py CORPORA

CORPORA holds arabic_commands, librispeech and noise. Test speech and noise are unseen.
"""

import sys
from pathlib import Path

import numpy as np

import harken
from harken.audio.clips import load_clip
from harken.data.clip import Clip
from harken.data.folders import read_noise
from harken.data.layouts import read_data
from harken.experiments.masks.corpus import Utterance, mixed, trimmed
from harken.metrics.intervals import poisson

RATE, CHUNK, SNR, TALK_CLIPS = 16_000, 1280, 10, 100
TAUGHT = ("zero", "one", "two", "three", "four")


def detections(model: harken.Model, clip: Clip, noises: list, rng: np.random.Generator) -> list:
    """The words heard around one word in noise, each with the seconds since that word's end."""
    speech = np.pad(trimmed(load_clip(clip.path, RATE), RATE), (2 * RATE, RATE))
    audio = mixed(Utterance(clip.words, speech, speech), noises, SNR, RATE, rng).noisy
    stream, found = model.stream(RATE), []
    for start in range(0, len(audio), CHUNK):
        results = stream.feed(audio[start : start + CHUNK])
        found += [(result.text, stream.seconds + 1 - len(audio) / RATE) for result in results]
    return found + [(result.text, 1.0) for result in stream.flush()]


def measure(corpora: Path, name: str, cases: list[tuple[list[Clip], list[Clip]]]) -> None:
    """Print figures pooled over pairs of training and test clips."""
    noises, rng = read_noise(corpora / "noise/test", RATE), np.random.default_rng(0)
    talk = [clip for clip in read_data(corpora / "librispeech") if clip.split == "test"]
    others = {
        "talk": [load_clip(clip.path, RATE) for clip in talk[:: len(talk) // TALK_CLIPS]],
        "noise": noises,
    }
    hits, untaught, delays, alarms = [], [], [], dict.fromkeys(others, 0)
    for training, tests in cases:
        model = harken.train(training, method="missing-data", noise=corpora / "noise/train")
        for clip in tests:
            found = detections(model, clip, noises, rng)
            if clip.label in model.labels:
                delays += [delay for text, delay in found if text == clip.label][:1]
                hits.append(any(text == clip.label for text, _ in found))
            else:
                untaught.append(bool(found))
        for kind, parts in others.items():
            alarms[kind] += len(model.recognize(np.concatenate(parts), sample_rate=RATE).words)
    print(f"{name}: heard {sum(hits)} of {len(hits)}, median delay {np.median(delays):.2f} s")
    if untaught:
        print(f"  untaught words that fired: {sum(untaught)} of {len(untaught)}")
    for kind, parts in others.items():
        hours = len(cases) * sum(map(len, parts)) / RATE / 3600
        print(f"  {kind}: {alarms[kind]} in {hours * 60:.0f} min, {poisson(alarms[kind], hours)}")


def main(corpora: Path) -> None:
    """Five words from one person's five takes; then 20 words from 22 people, heard from others."""
    clips = read_data(corpora / "arabic_commands")
    speakers = sorted({clip.speaker for clip in clips})
    take = {clip: int(clip.path.stem[-2:]) for clip in clips}
    cases = []
    for speaker in speakers[-3:]:
        own = [clip for clip in clips if clip.speaker == speaker]
        taught = [clip for clip in own if clip.label in TAUGHT and take[clip] <= 5]
        tests = [c for c in own if (take[c] > 5 if c.label in TAUGHT else take[c] <= 2)]
        cases.append((taught, tests))
    measure(corpora, "One speaker, 5 words", cases)
    training = [clip for clip in clips if clip.speaker in speakers[:22] and take[clip] <= 3]
    tests = [clip for clip in clips if clip.speaker in speakers[22:] and take[clip] == 1]
    measure(corpora, "Other speakers, 20 words", [(training, tests)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
