import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import harken
from harken.audio.write import write_wav
from harken.cli.demo import RECORDINGS
from harken.methods.fewshot import word_listener
from harken.methods.fewshot.encoder import Encoder
from harken.methods.fewshot.proposer import Proposer

RATE = 16_000
GRAMMAR = """#JSGF V1.0; grammar home;
public <order> = "open the door" ("lights on" {lights=on} | "lights off" {lights=off});"""


def texts(model, samples, **options):
    return [word.text for word in model.recognize(samples, sample_rate=RATE, **options).words]


def test_commands_are_found_amid_talk_with_their_times(model):
    words = model.recognize(RECORDINGS / "talk.opus").words
    assert [word.text for word in words] == ["lights on", "play music"]
    assert [word.start for word in words] == pytest.approx([2.55, 6.9], abs=0.2)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 9000), max_size=25), st.sampled_from([16_000, 44_100]))
def test_chunking_changes_nothing(model, say, room, sizes, rate):
    samples = soxr.resample(room(0.4, say("lights on"), 0.7, say("play music"), 0.3), RATE, rate)
    stream = model.stream(rate)
    results = [
        r for chunk in np.split(samples, np.cumsum(sizes, dtype=int)) for r in stream.feed(chunk)
    ]
    words = tuple(word for result in results + stream.flush() for word in result.words)
    assert words == model.recognize(samples, sample_rate=rate).words
    assert len(words) == 2


@pytest.mark.parametrize("lead", [0, 0.11, 0.23])
def test_a_word_on_the_first_or_last_sample_is_kept(model, say, room, lead):
    assert texts(model, room(lead, say("open the door"))) == ["open the door"]


def test_a_word_fires_as_often_as_it_is_said(model, say, room):
    word = say("play music")
    for times in (1, 2, 3):
        assert texts(model, room(1, *[word] * times, 1)) == ["play music"] * times


def test_a_word_comes_soon_and_nothing_old_fires_after_reset(model, say, room):
    stream, samples = model.stream(), room(1, say("lights off"))
    assert stream.feed(samples[:-3000]) == []
    stream.reset()
    assert stream.feed(room(2)) + stream.flush() == []
    assert [result.text for result in stream.feed(room(samples, 0.6))] == ["lights off"]


def test_gain_offset_and_a_pause_inside_do_not_hide_a_word(model, say, room):
    word = say("open the door")
    for samples in (
        room(1, word, 1) / 30,
        room(1, word, 1) + 0.2,
        room(1, word[:5600], 0.6, word[5600:], 1),
    ):
        assert texts(model, samples) == ["open the door"]


def test_silence_noise_and_half_a_phrase_give_nothing(model, say, room, sounds):
    rng, word = np.random.default_rng(0), say("open the door")
    others = [
        np.zeros(3 * RATE),
        rng.normal(0, 0.1, 3 * RATE),
        sounds["siren"](3, rng),
        room(1, word[: len(word) * 2 // 5], 1),
    ]
    for samples in others:
        assert texts(model, samples) == texts(model, samples, grammar=GRAMMAR) == []


def test_sensitivity_moves_the_threshold(model, say, room):
    samples = room(1, say("open the door")[:-4000], 1)
    (word,) = model.recognize(samples, sample_rate=RATE, sensitivity=1).words
    needed = 1 - word.confidence
    assert texts(model, samples, sensitivity=needed * 0.9) == []
    assert texts(model, samples, sensitivity=min(needed * 1.1, 1)) == [word.text]


@pytest.mark.parametrize("pause", [0.05, 0.9])
def test_a_grammar_gives_whole_sentences_with_their_slots(model, say, room, pause):
    samples = room(1, say("open the door"), pause, say("lights off"), 1)
    (result,) = model.results(samples, sample_rate=RATE, grammar=GRAMMAR)
    assert (result.text, result.slots) == ("open the door lights off", {"lights": "off"})


def test_a_grammar_ignores_words_that_make_no_sentence(model, say, room):
    assert (
        texts(model, room(1, say("open the door"), 4, say("play music"), 1), grammar=GRAMMAR) == []
    )


def test_without_rejection_a_long_run_of_words_is_kept_whole(model, say, room):
    said = model.labels * 6
    assert texts(model, room(0.5, *map(say, said), 0.5), reject=False) == said


@pytest.mark.parametrize("count", [8, 16, 40])
def test_long_strings_lose_no_word_and_come_soon(model, say, room, count):
    said = (["open the door", "play music"] * 20)[:count]
    stream = model.stream(
        grammar='#JSGF V1.0; grammar g; public <a> = ("open the door" | "play music")+;'
    )
    results = stream.feed(room(0.5, *(part for label in said for part in (say(label), 0.1)), 1.2))
    assert [word.text for result in results for word in result.words] == said


def test_a_fixed_sentence_of_twenty_seconds_is_heard(model, say, room):
    said = ["open the door", "play music"] * 10
    grammar = "#JSGF V1.0; grammar g; public <a> = " + " ".join(f'"{w}"' for w in said) + ";"
    samples = room(0.5, *(part for label in said for part in (say(label), 0.2)), 1)
    assert texts(model, samples, grammar=grammar) == said


def test_a_steady_sound_is_not_heard_in_the_hiss_of_a_still_room(room, tmp_path):
    rng = np.random.default_rng(0)
    for take in range(3):
        write_wav(tmp_path / f"rain/{take}.wav", rng.normal(0, 0.1, 3 * RATE), RATE)
    model = harken.train(tmp_path, encoder="tiny")
    assert texts(model, room(12)) == []
    (rain,) = model.recognize(room(5, rng.normal(0, 0.01, 6 * RATE), 6), sample_rate=RATE).words
    assert (rain.start, rain.end) == pytest.approx((5, 11), abs=1)


def test_events_come_in_order_and_do_not_overlap(mixed_model, say, room, sounds):
    rng = np.random.default_rng(7)
    samples = room(2, sounds["siren"](4, rng), sounds["rattle"](4, rng), 0.5, say("play music"), 3)
    siren, rattle, word = mixed_model.recognize(samples, sample_rate=RATE).words
    assert (siren.text, rattle.text, word.text) == ("siren", "rattle", "play music")
    assert siren.end <= rattle.start == pytest.approx(6, abs=1)


def test_a_word_after_a_long_rest_has_its_true_time(model, say, room):
    (word,) = model.recognize(room(90, say("lights on"), 1), sample_rate=RATE).words
    assert word.start == pytest.approx(90, abs=0.12)


def count_steps(monkeypatch):
    steps, window = [], Encoder.window
    monkeypatch.setattr(
        Encoder, "window", lambda s, mel, *a: steps.append(len(mel) // 2) or window(s, mel, *a)
    )
    return steps


def test_the_encoder_rests_in_a_quiet_room(model, room, monkeypatch):
    steps = count_steps(monkeypatch)
    assert texts(model, room(30)) == []
    assert len(steps) < 10


def test_endless_near_misses_cannot_overwork_the_second_pass(model, room, monkeypatch):
    def always(self, heard):
        self.now = getattr(self, "now", 0) + 16
        return [(range(self.now - 200, self.now - 8), 9.0)]

    steps = count_steps(monkeypatch)
    monkeypatch.setattr(Proposer, "step", always)
    monkeypatch.setattr(word_listener, "_SAVED_WORK", 900)
    texts(model, room(24))
    assert 24 * 50 < sum(steps) < word_listener.WORK_SHARE * 24 * 50 + 2000


def test_a_long_sound_is_one_event_and_words_are_still_heard(mixed_model, say, room, sounds):
    samples = room(3, sounds["siren"](20, np.random.default_rng(7)), 4, say("lights on"), 3)
    siren, word = mixed_model.recognize(samples, sample_rate=RATE).words
    assert (siren.text, word.text) == ("siren", "lights on")
    assert (siren.start, siren.end) == pytest.approx((3, 23), abs=1)


def test_a_grammar_cannot_name_a_sound(mixed_model):
    with pytest.raises(harken.HarkenError, match="'siren' is a sound"):
        mixed_model.stream(grammar="#JSGF V1.0; grammar g; public <a> = siren;")


def test_a_recorded_false_alarm_stops_firing(takes, say, room, tmp_path):
    for label in ("lights off", "play music", "open the door"):
        (takes / label).rename(tmp_path / label)
    near_miss, eager = room(1, say("lights off"), 1), {"sensitivity": 0.9}
    assert texts(harken.train(takes, encoder="tiny"), near_miss, **eager) == ["lights on"]
    write_wav(tmp_path / "alarms" / "last night.wav", near_miss, RATE)
    taught = harken.train(takes, encoder="tiny", background=tmp_path / "alarms")
    assert texts(taught, near_miss, **eager) == []
    assert texts(taught, room(1, say("lights on", 2), 1)) == ["lights on"]
