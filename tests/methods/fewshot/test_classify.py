import numpy as np
import onnxruntime
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import harken
from harken.methods.fewshot.linear import project

RATE = 16_000


def slowed(samples):
    """Half speed at the same pitch: each 30 ms is said twice, cross-faded."""
    out, window = np.zeros(2 * len(samples) + 960, np.float32), np.hanning(960)
    for start in range(0, len(samples) - 960, 240):
        out[2 * start : 2 * start + 960] += samples[start : start + 960] * window
    return out


CHANGES = {
    "none": lambda x: x,
    "30 dB less": lambda x: x / 31.6,
    "int16": lambda x: (x * 32767).astype(np.int16),
    "offset": lambda x: x + 0.2,
    "leading zeros": lambda x: np.pad(x, (3 * RATE, 0)),
    "one channel": lambda x: np.stack([np.zeros_like(x), x], axis=1),
    "half speed": slowed,
    "pause inside": lambda x: np.insert(x, len(x) // 2, np.zeros(9600)),
    "noise": lambda x: x + np.random.default_rng(0).normal(0, x.std() / 3, len(x)),
    "late in a long clip": lambda x: np.concatenate(
        [np.random.default_rng(0).normal(0, 1e-3, 12 * RATE), x]
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_other_voices_are_labelled_however_they_were_recorded(model, say, change):
    heard = [
        model.classify(CHANGES[change](say(label)), sample_rate=RATE).label
        for label in model.labels
    ]
    assert heard == model.labels


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_any_rate(model, say, rate):
    assert (
        model.classify(soxr.resample(say("play music"), RATE, rate), sample_rate=rate).label
        == "play music"
    )


@pytest.mark.parametrize(
    "samples", [np.zeros(1), np.zeros(RATE), np.ones(800), np.sin(np.arange(800))]
)
def test_clips_with_nothing_in_them_still_give_probabilities(model, samples):
    assert sum(model.classify(samples, sample_rate=RATE).probabilities.values()) == pytest.approx(1)


def test_words_and_sounds_share_a_model(mixed_model, say, sounds):
    assert mixed_model.info()["sounds"] == ["rattle", "siren"]
    clips = {label: make(2, np.random.default_rng(99)) for label, make in sounds.items()}
    clips |= {label: say(label) for label in ("lights on", "lights off")}
    assert [mixed_model.classify(x, sample_rate=RATE).label for x in clips.values()] == list(clips)


def test_saved_models_answer_alike_and_share_one_encoder(mixed_model, say, tmp_path):
    mixed_model.save(tmp_path / "m.harken")
    loaded, clip = harken.load(tmp_path / "m.harken"), say("lights on")
    assert loaded.classify(clip, sample_rate=RATE) == mixed_model.classify(clip, sample_rate=RATE)
    assert loaded.recognizer.main.encoder is mixed_model.recognizer.main.encoder


@pytest.mark.parametrize("which", ["model", "mixed_model"])
def test_the_export_gives_the_same_probabilities_at_any_length(
    request, which, say, sounds, room, tmp_path
):
    model = request.getfixturevalue(which)
    model.export(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    word = say("lights off")
    clips = [
        word,
        np.pad(word, 999),
        room(11, word, 1),
        sounds["siren"](6, np.random.default_rng(9)),
    ]
    for clip in clips:
        expected = list(model.classify(clip, sample_rate=RATE).probabilities.values())
        assert session.run(None, {"audio": clip[None]})[0][0] == pytest.approx(expected, abs=0.06)
    for clip in (word[:1], word[:800], np.zeros(RATE, np.float32)):
        assert session.run(None, {"audio": clip[None]})[0].sum() == pytest.approx(1)


@given(st.integers(0, 9), st.integers(0, 9), st.integers(1, 40))
def test_project_is_a_matrix_product(rows, columns, size):
    a, b = np.random.default_rng(size).normal(size=(2, 9, size)).astype(np.float32)
    a, b = a[:rows], b[:columns]
    assert project(a, b, b[:, 0].copy()) == pytest.approx(a @ b.T + b[:, 0], abs=1e-4)
