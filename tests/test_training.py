import pytest

import harken
from harken.data.clip import Clip
from tests import tone_method
from tests.tone_method import record


@pytest.fixture
def data(tmp_path, monkeypatch):
    tone_method.install(monkeypatch.setitem)
    record(tmp_path / "on" / "a.wav", "on")
    return tmp_path


def test_what_is_left_out_is_noted_and_the_own_background_is_used(data):
    (data / "off").mkdir()
    record(data / "loose.wav", "on")
    record(data / "_background_" / "talk.wav", "off")
    model = harken.train(data)
    assert model.labels == ["on"]
    assert model.report.notes == (
        f"{data / 'off'}: holds no recordings, so it is not a label",
        f"{data / 'loose.wav'}: is in no label's folder, so it was left out",
        "background: ['_background_']",
    )


def test_folders_beside_a_table_are_not_labels(data):
    (data / "notes").mkdir()
    (data / "metadata.csv").write_text("file_name,label\non/a.wav,on")
    assert harken.train(data).report.notes == ("background: []",)


def test_a_list_of_clips_needs_some_to_train_on(data):
    assert harken.train([Clip(data / "on/a.wav", "on")]).labels == ["on"]
    with pytest.raises(harken.HarkenError, match="nothing to train on"):
        harken.train([Clip(data / "on/a.wav", "on", split="test")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hmm"}, "method must be one of fewshot"),
        ({"language": "English please"}, "language must be a code"),
        ({"seed": -1}, "seed must be"),
        ({"epochs": 3}, "epochs is an option of the cnn method"),
        ({"method": "cnn", "encoder": "tiny"}, "encoder is an option of the fewshot method"),
    ],
)
def test_bad_options_are_refused(data, options, message):
    with pytest.raises(harken.HarkenError, match=message):
        harken.train(data, **options)
