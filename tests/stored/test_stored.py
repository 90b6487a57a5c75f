"""Models that a release wrote must open in every later one. Never make these files again.

They were trained on synthetic speech. The few-shot model has a toy encoder with random weights.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import harken
from harken.audio.read import read_audio
from harken.model import METHODS
from harken.modelfile import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("method", METHODS)
def test_a_stored_model_gives_its_stored_answers(version, method):
    folder = Path(__file__).parent / f"format-{version}"
    expected = json.loads((folder / "answers.json").read_text(encoding="utf-8"))[method]
    model = harken.load(folder / f"{method}.harken")
    assert (model.labels, model.language) == (expected["labels"], expected["language"])

    halves = np.array_split(read_audio(folder / "synthetic.wav", 16_000), 2)
    for half, probabilities in zip(halves, expected["halves"], strict=True):
        answer = model.classify(half, sample_rate=16_000)
        assert list(answer.probabilities.values()) == pytest.approx(probabilities, abs=0.05)

    words = model.recognize(folder / "synthetic.wav", reject=expected["reject"]).words
    assert [word.text for word in words] == [text for text, _, _ in expected["words"]]
    times = np.array([times for _, *times in expected["words"]])
    assert np.array([(word.start, word.end) for word in words]) == pytest.approx(times, abs=0.1)
