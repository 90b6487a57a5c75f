import shutil

import numpy as np
import pytest

import harken
from harken.audio.write import write_wav
from harken.data.clip import Clip
from harken.methods.fewshot.copies import forget_takes
from harken.methods.fewshot.takes import cropped_take

RATE = 16_000


def problems(model):
    return {
        (p.kind, p.file.replace("\\", "/").rpartition("takes/")[2]) for p in model.report.problems
    }


def labelled(model, say):
    return [model.classify(say(label), sample_rate=RATE).label for label in model.labels]


def test_good_takes_get_a_clean_report_with_a_held_out_estimate(model):
    assert model.report.problems == ()
    assert [(e.correct >= 17, e.total) for e in model.report.estimates] == [(True, 20)] * 2


def test_bad_takes_are_named(takes, say):
    rng, door = np.random.default_rng(0), takes / "open the door"
    write_wav(door / "zeros.wav", np.zeros(RATE), RATE)
    write_wav(door / "hiss.wav", rng.normal(0, 0.003, RATE), RATE)
    write_wav(door / "loud.wav", say("open the door") * 8, RATE)
    write_wav(door / "other.wav", say("play music"), RATE)
    shutil.copy(takes / "lights on/synthetic-1.opus", takes / "play music/twin.opus")
    model = harken.train(takes, encoder="tiny")
    assert problems(model) == {
        ("silent", "open the door/zeros.wav"),
        ("silent", "open the door/hiss.wav"),
        ("clipped", "open the door/loud.wav"),
        ("odd", "open the door/other.wav"),
        ("duplicate", "lights on/synthetic-1.opus"),
        ("duplicate", "play music/twin.opus"),
    }
    assert labelled(model, say) == model.labels


def test_a_label_with_only_silence_is_refused(takes):
    write_wav(takes / "hush/a.wav", np.zeros(RATE), RATE)
    with pytest.raises(harken.HarkenError, match=r"a\.wav: is silent"):
        harken.train(takes, encoder="tiny")


def test_a_text_that_cannot_fit_its_recording_is_refused(say, tmp_path):
    write_wav(tmp_path / "a.wav", say("lights on"), RATE)
    with pytest.raises(harken.HarkenError, match=r"a\.wav: is too short for the 40 words"):
        harken.train([Clip(tmp_path / "a.wav", text="on " * 40)], encoder="tiny")


def test_labels_that_sound_alike_are_named(takes):
    (takes / "play it").mkdir()
    for take in (1, 2):
        (takes / f"play music/synthetic-{take}.opus").rename(takes / f"play it/{take}.opus")
    assert ("play it", "play music") in harken.train(takes, encoder="tiny").report.alike


def test_a_trimmed_take_keeps_its_weak_sounds(tmp_path):
    levels = np.repeat([0.01, 0.2, 0.01], [2560, 3200, 1920])
    samples = (levels * np.random.default_rng(0).normal(size=len(levels))).astype(np.float32)
    assert len(cropped_take(Clip(tmp_path), "", samples).loud) == 24


def test_one_take_of_each_is_enough(takes, say):
    for path in takes.glob("*/synthetic-[2-5].opus"):
        path.unlink()
    model = harken.train(takes, encoder="tiny")
    assert labelled(model, say) == model.labels
    assert model.report.estimates == ()


@pytest.mark.parametrize("inner_pause", [0, 0.3])
def test_a_voice_memo_is_cut_into_its_repeats(takes, say, room, inner_pause):
    shutil.rmtree(takes / "play music")
    said = (say("play music", take, "train") for take in range(1, 6))
    parts = [part for x in said for part in (x[: len(x) // 3], inner_pause, x[len(x) // 3 :], 0.8)]
    write_wav(takes / "play music/memo.wav", room(0.5, *parts), RATE)
    model = harken.train(takes, encoder="tiny")
    assert model.report.takes["play music"] == 5
    assert labelled(model, say) == model.labels


def test_a_phrase_with_pauses_is_not_cut(takes, say, room):
    write_wav(
        takes / "all/a.wav",
        room(0.5, say("lights on"), 0.5, say("play music"), 0.5, say("open the door"), 0.5),
        RATE,
    )
    assert harken.train(takes, encoder="tiny").report.takes["all"] == 1


def test_transcripts_with_no_times_teach_the_words(model, say, room, tmp_path):
    rng, clips = np.random.default_rng(0), []
    names = {label: label.replace(" ", "_") for label in model.labels[1:]}
    for number in range(15):
        said = rng.choice(list(names), 3).tolist()
        write_wav(
            tmp_path / f"{number}.wav",
            room(0.3, *(say(w, 1 + number % 5, "train") for w in said), 0.3),
            RATE,
        )
        clips.append(Clip(tmp_path / f"{number}.wav", text=" ".join(names[word] for word in said)))
    taught = harken.train(clips, encoder="tiny")
    for reject in (True, False):
        heard = taught.recognize(room(0.5, *map(say, names), 0.5), sample_rate=RATE, reject=reject)
        assert heard.text.split() == list(names.values())


def test_the_seed_fixes_the_model_and_silent_noise_does_no_harm(model, takes, tmp_path):
    write_wav(tmp_path / "noise/zeros.wav", np.zeros(RATE), RATE)
    forget_takes()
    again = harken.train(takes, encoder="tiny", noise=tmp_path / "noise")
    other = harken.train(takes, encoder="tiny", seed=1)
    assert np.array_equal(again.recognizer.main.words.means, model.recognizer.main.words.means)
    assert not np.array_equal(other.recognizer.main.words.bias, model.recognizer.main.words.bias)
