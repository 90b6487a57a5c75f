import xml.etree.ElementTree as ET

import numpy as np
import pytest

from harken import HarkenError
from harken.audio.write import write_wav
from harken.evaluation.evaluate import evaluate
from harken.evaluation.plots import save_plots
from harken.metrics.words import WordErrors
from tests.tone_method import model, record
from tests.tones import RATE, say

MODEL = model("on", "off")


@pytest.fixture
def data(tmp_path):
    record(tmp_path / "data/train/on/never used.wav", "off")
    for label in ("on", "off"):
        record(tmp_path / "data/test" / label.upper() / "a.wav", label)
    return tmp_path / "data"


def test_the_test_split_is_scored_and_untaught_labels_are_apart(data):
    record(data / "test/other/a.wav", "sleep")
    record(data / "test/other/b.wav", "on")
    found = evaluate(MODEL, data)
    assert (found.clips, found.clean.labels.correct, found.clean.labels.total) == (4, 2, 2)
    assert (found.clean.missed.value, found.clean.untaught.value) == (0, 0.5)
    assert found.notes == ("2 clips count only as untaught, being labelled other",)
    # The tone listener needs one quiet frame, and hears it with the next 80 ms chunk.
    assert 0.02 <= found.clean.delay.median <= 0.1


def test_a_double_fire_is_counted(data):
    record(data / "test/ON/a.wav", "on", "on")
    assert evaluate(MODEL, data).clean.extra.value == 0.5


def test_noise_is_mixed_at_each_snr(data, tmp_path):
    write_wav(tmp_path / "hum.wav", np.tile(say("off", pause=0), 20), RATE)
    found = evaluate(MODEL, data, noise=tmp_path / "hum.wav", snrs=[-3, 3])
    assert [(s.snr_db, s.labels.accuracy.value) for s in found.noisy] == [(3, 1), (-3, 0.5)]


def test_a_noise_file_of_zeros_does_no_harm(data, tmp_path):
    found = evaluate(MODEL, data, noise=record(tmp_path / "zeros.wav"))
    assert (found.noisy, found.clean.labels.accuracy.value) == ((), 1)
    assert "only silence" in found.notes[0]


def test_misses_against_false_alarms(data, tmp_path):
    write_wav(tmp_path / "talk.wav", np.pad(say("on", "off", "sleep"), (0, 7 * RATE + 1600)), RATE)
    curve = evaluate(MODEL, data, background=tmp_path / "talk.wav").curve
    errors = {round(1 - p.threshold, 2): (p.misses, p.false_alarms_an_hour.value) for p in curve}
    assert (errors[0.19], errors[0.21]) == ((2, 0), (0, 720))


def test_transcripts_give_word_errors(tmp_path):
    record(tmp_path / "a.wav", "on", "off", "on")
    record(tmp_path / "b.wav", "off")
    (tmp_path / "metadata.csv").write_text("file_name,text\na.wav,On off.\nb.wav,on\n")
    assert evaluate(MODEL, tmp_path).clean.words == WordErrors(3, 1, 0, 1)


def test_data_with_other_labels_is_refused(data):
    with pytest.raises(HarkenError, match="none of the model's labels, only OFF, ON"):
        evaluate(model("left", "right"), data)


def test_labels_are_drawn_as_text(tmp_path):
    labels = ("$x^{$ <b>&", "灯")
    record(tmp_path / "data" / labels[0] / "a.wav", "on")
    record(tmp_path / "data" / labels[1] / "a.wav", "off")
    png, svg = save_plots(evaluate(model(*labels), tmp_path / "data"), tmp_path)
    assert png.read_bytes().startswith(b"\x89PNG")
    assert set(labels) <= set(ET.parse(svg).getroot().itertext())
