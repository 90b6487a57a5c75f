import json

import numpy as np

from harken import load
from harken.audio.read import read_audio
from harken.cli.demo import RECORDINGS


def test_the_demo_and_its_model_on_audio_as_it_comes(harken):
    done = harken("demo", "--encoder", "tiny", "--json", "-o", "demo.harken")
    found = json.loads(done.out[0])
    assert [clip["heard"] for clip in found["clips"]] == [clip["said"] for clip in found["clips"]]
    assert [word["text"] for word in found["talk"]["words"]] == ["lights on", "play music"]

    model = load("demo.harken")
    clip = read_audio(RECORDINGS / "commands/test/lights off/synthetic-1.opus", 44_100)
    changes = {
        "int16": (clip * 32767).astype(np.int16),
        "one channel": np.stack([np.zeros_like(clip), clip], axis=1),
        "30 dB less": clip * 10 ** (-30 / 20),
        "offset": clip + 0.2,
        "zeros": np.pad(clip, (200_000, 0)),
    }
    for name, audio in changes.items():
        assert model.classify(audio, sample_rate=44_100).label == "lights off", name
        assert model.recognize(audio, sample_rate=44_100).text == "lights off", name
    for samples in (1, 2205):
        assert model.classify(clip[20_000:][:samples], sample_rate=44_100).label in model.labels
