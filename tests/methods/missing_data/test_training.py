import numpy as np
import pytest

import harken
from harken.audio.write import write_wav
from harken.errors import HarkenError
from harken.methods.missing_data.estimate import AURORA, Example, train_words
from tests.methods.missing_data.voices import RATE, WORDS, say, write_takes


def train(root, **options):
    return harken.train(root, method="missing-data", **options)


def heard(model, *words, **options):
    return model.recognize(say(*words, **options), sample_rate=RATE).text.split()


def test_a_flat_start_finds_planted_words_and_aurora_has_179_states():
    rng = np.random.default_rng(0)
    shapes, examples, planted = 4 * rng.normal(size=(11, 16, 6)), [], []
    for _ in range(60):
        labels = rng.integers(11, size=3)
        words = [np.repeat(shapes[label], rng.integers(2, 4), axis=0) for label in labels]
        frames = np.pad(np.concatenate(words), ((15, 15), (0, 0)))
        planted.append(np.pad(np.repeat(labels, list(map(len, words))), 15, constant_values=11))
        noisy = (frames + 0.3 * rng.normal(size=frames.shape)).astype("f4")
        examples.append(Example(noisy, tuple(labels), frames.any(axis=1)))
    models, aligned = train_words(examples, 11, AURORA)
    assert (models.states, len(models.mixtures.owners)) == (179, 176 * 3 + 3 * 6)
    assert np.mean(np.concatenate(aligned) // 16 == np.concatenate(planted)) > 0.95


def test_transcripts_with_no_times_are_enough(tmp_path):
    rng, lines = np.random.default_rng(0), ["file_name,text"]
    for number in range(10):
        words = rng.choice(WORDS, 3)
        write_wav(tmp_path / f"{number}.wav", say(*words, seed=100 + number), RATE)
        lines.append(f"{number}.wav,{' '.join(words)}")
    (tmp_path / "metadata.csv").write_text("\n".join(lines))
    assert heard(train(tmp_path), "two", "two", "three", snr=15) == ["two", "two", "three"]


def test_trimmed_takes_at_16_khz_and_a_noise_folder(tmp_path):
    write_wav(tmp_path / "noise/hiss.wav", say(pause=2, snr=0), RATE)
    model = train(write_takes(tmp_path / "data", pause=0, rate=16_000), noise=tmp_path / "noise")
    assert model.sample_rate == 16_000
    for snr in (50, 10):
        samples = say("three", "one", snr=snr, rate=16_000)
        assert model.recognize(samples, sample_rate=16_000).text == "three one"


def test_one_take_of_one_label_trains_the_same_way_twice(tmp_path):
    write_wav(tmp_path / "one/a.wav", say("one"), RATE)
    first, second = (train(tmp_path).recognizer.store().arrays for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert heard(train(tmp_path), "one") == ["one"]


def test_background_recordings_lower_the_confidence_of_their_sound(tmp_path, model):
    write_wav(write_takes(tmp_path) / "_background_/a.wav", say(*["two"] * 20, seed=5), RATE)
    before, after = (
        each.recognize(say("two"), sample_rate=RATE, reject=False).words[0].confidence
        for each in (model, train(tmp_path))
    )
    assert after < before


def test_unusable_takes_are_named(tmp_path):
    write_takes(tmp_path, takes=2)
    write_wav(tmp_path / "one/silent.wav", np.zeros(RATE), RATE)
    write_wav(tmp_path / "one/tick.wav", say("one", pause=0)[:300], RATE)
    report = train(tmp_path).report
    assert [problem.kind for problem in report.problems] == ["silent", "odd"]
    assert report.takes == dict.fromkeys(WORDS, 2)
    write_wav(tmp_path / "mute/a.wav", np.zeros(RATE), RATE)
    with pytest.raises(HarkenError, match=r'a\.wav.*"mute" has no usable take'):
        train(tmp_path)
    write_wav(tmp_path / "mute/long.wav", say(pause=31), RATE)
    with pytest.raises(HarkenError, match=r"long\.wav.*60 s"):
        train(tmp_path)


@pytest.mark.parametrize("length", [700, 8000])
def test_a_steady_tone_trains_a_model_that_loads(tmp_path, length):
    write_wav(tmp_path / "data/beep/a.wav", 0.5 * np.sin(np.arange(length) * np.pi / 4), RATE)
    train(tmp_path / "data").save(tmp_path / "m.harken")
    assert harken.load(tmp_path / "m.harken").classify(tmp_path / "data/beep/a.wav").confidence == 1
