"""A cnn model on a stream of test words and on other sound, and its export beside `classify`.

python benchmarks/cnn_listening.py MODEL SPEECH_COMMANDS OTHER_SOUND...
"""

import argparse
import time
from pathlib import Path

import numpy as np

import harken
from harken.audio.read import read_audio
from harken.data.clip import Clip
from harken.data.folders import audio_files
from harken.data.layouts import read_data
from harken.runtime import open_session

WORDS = 500
SLOT_SECONDS = 1.5
OTHER_SECONDS = 600


def spot_words(model: harken.Model, clips: list[Clip]) -> None:
    rate = model.sample_rate
    slot = round(SLOT_SECONDS * rate)
    takes = [read_audio(clip.path, rate, max_seconds=1) for clip in clips]
    audio = np.concatenate([np.pad(take, (0, slot - len(take))) for take in takes])
    started = time.process_time()
    words = model.recognize(audio, sample_rate=rate).words
    cost = 1000 * (time.process_time() - started) * rate / len(audio)
    heard = {(int((word.start + word.end) / 2 / SLOT_SECONDS), word.text) for word in words}
    right = len(heard & {(place, clip.label) for place, clip in enumerate(clips)})
    print(f"stream: {right} of {len(clips)} found, {len(words) - right} wrong, {cost:.0f} ms/s")


def count_false_alarms(model: harken.Model, folder: Path) -> None:
    seconds, alarms, files = 0.0, 0, audio_files(folder)
    for place in np.random.default_rng(0).permutation(len(files)):
        if seconds < OTHER_SECONDS:
            audio = read_audio(files[place], model.sample_rate)
            seconds += len(audio) / model.sample_rate
            alarms += len(model.recognize(audio, sample_rate=model.sample_rate).words)
    print(f"{folder}: {alarms} false alarms in {seconds / 60:.1f} minutes")


def compare_export(model: harken.Model, clips: list[Clip]) -> None:
    session, rng, same = open_session(model.recognizer.export()), np.random.default_rng(0), 0
    for clip in clips:
        audio = read_audio(clip.path, model.sample_rate)
        around = rng.normal(0, 1e-3, (2, rng.integers(2 * model.sample_rate))).astype(np.float32)
        for length in (
            audio,
            audio[: len(audio) // 2],
            np.concatenate([around[0], audio, around[1]]),
        ):
            (probabilities,) = session.run(None, {"audio": length[None]})
            wanted = model.classify(length, sample_rate=model.sample_rate).label
            same += model.labels[probabilities.argmax()] == wanted
    print(f"export: agrees on {same} of {3 * len(clips)} whole, halved and lengthened clips")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=harken.load)
    parser.add_argument("data", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--split", default="test")
    given = parser.parse_args()
    usable = [
        c for c in read_data(given.data) if c.split == given.split and c.label in given.model.labels
    ]
    chosen = [usable[place] for place in np.random.default_rng(0).permutation(len(usable))[:WORDS]]
    spot_words(given.model, chosen)
    for other in given.others:
        count_false_alarms(given.model, other)
    compare_export(given.model, chosen)
