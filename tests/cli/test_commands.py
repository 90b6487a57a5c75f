import csv
import json
from pathlib import Path

import pytest

from tests import tone_method
from tests.tone_method import record


@pytest.fixture
def data(tmp_path):
    for label in ("on", "off"):
        for take in range(2):
            record(tmp_path / "data" / label / f"{take}.wav", label)
    return "data"


def test_train_reports_and_saves(harken, tones, data):
    done = harken("train", data, "-o", "new/n.harken", "--language", "pt_BR")
    assert done.out[:2] == [
        "Learned 2 labels, with these takes: off (2), on (2)",
        "Check data/off/0.wav: it is clipped",
    ]
    assert "3 of 4 right, 75.0% (95% interval 30.1% to 95.4%)" in done.out[-2]
    facts = json.loads(harken("info", "new/n.harken", "--json").out[0])
    assert (facts["labels"], facts["language"]) == (["off", "on"], "pt-BR")
    assert "labels       off, on" in harken("info", "new/n.harken").out
    report = json.loads(harken("train", data, "-o", "n.harken", "--json").out[0])
    assert report["takes"] == {"off": 2, "on": 2}


def test_train_checks_its_output_first_and_keeps_the_old_model(harken, tones, data):
    assert harken("train", "nothing", "-o", data).err == [
        "harken: data: is not a regular file, so it cannot be replaced"
    ]
    before = tones.read_bytes()
    Path("empty").mkdir()
    done = harken("train", "empty", "-o", tones)
    assert (done.code, len(done.err)) == (1, 1)
    assert "empty: holds no recordings" in done.err[0]
    assert tones.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["data", "empty", "m.harken"]


def test_a_cnn_checkpoint_lies_beside_the_output_until_that_is_saved(harken, monkeypatch):
    def train(data, *, checkpoint, **options):
        assert checkpoint == Path("out/m.harken.checkpoint")
        checkpoint.write_text("state")
        return tone_method.model("on")

    monkeypatch.setattr("harken.training.train", train)
    assert harken("train", "data", "-o", "out/m.harken", "--method", "cnn").code == 0
    assert list(Path("out").iterdir()) == [Path("out/m.harken")]


@pytest.mark.parametrize("command", ["classify", "recognize"])
def test_a_bad_file_does_not_stop_the_rest(harken, tones, data, command):
    Path("bad.wav").write_text("<html>")
    done = harken(command, tones, "data/on/0.wav", "bad.wav", "gone.wav", "data/off")
    assert done.code == 1
    assert [line.split("\t")[:2] for line in done.out] == [
        ["data/on/0.wav", "on"],
        ["data/off/0.wav", "off"],
        ["data/off/1.wav", "off"],
    ]
    assert [line.split(": ")[1] for line in done.err] == ["bad.wav", "gone.wav"]


def test_classify_json(harken, tones, data):
    answer = json.loads(harken("classify", tones, "data/on/0.wav", "--json").out[0])
    assert (answer["file"], answer["label"]) == ("data/on/0.wav", "on")
    assert answer["probabilities"] == pytest.approx({"on": 1, "off": 0}, abs=1e-3)


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        ("text", ["my talk.wav\tgo on قف"]),
        ("ctm", ["my_talk 1 0.200 0.300 go_on 0.800", "my_talk 1 0.700 0.300 قف 0.800"]),
        ("audacity", ["0.200\t0.500\tgo on", "0.700\t1.000\tقف"]),
        (
            "csv",
            [
                "file,start,end,label,confidence",
                "my talk.wav,0.200,0.500,go on,0.800",
                "my talk.wav,0.700,1.000,قف,0.800",
            ],
        ),
    ],
)
def test_formats(harken, tones, form, lines):
    tone_method.model("go on", "قف").save(tones)
    talk = record(Path("my talk.wav"), "on", "off")
    assert harken("recognize", tones, talk, "--format", form) == (0, lines, [])


def test_jsonl_carries_the_slots_of_a_grammar(harken, tones):
    Path("g.gram").write_text("public <a> = (on | off) {state};")
    done = harken("recognize", tones, record(Path("a.wav"), "off"), "--json", "--grammar", "g.gram")
    result = json.loads(done.out[0])
    assert (result["file"], result["end"], result["slots"]) == ("a.wav", 0.5, {"state": "off"})


def test_rejection_options(harken, tones):
    arguments = ("recognize", tones, record(Path("a.wav"), "on"), "--sensitivity")
    assert harken(*arguments, 0.1).out == ["a.wav\t"]
    assert harken(*arguments, 0.1, "--no-reject").out == ["a.wav\ton"]
    assert harken(*arguments, 2, "a.wav").err == [
        "harken: sensitivity must be from 0 to 1, not 2.0"
    ]


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", 'a;=1,"b"'])
def test_csv_cells_are_never_formulas(harken, tones, label):
    tone_method.model(label).save(tones)
    done = harken("recognize", tones, record(Path("=a.wav"), "on"), "--format", "csv")
    name, _, _, cell, _ = next(csv.reader(done.out[1:]))
    assert (name, cell.replace("'", "")) == ("'=a.wav", label)
    assert not any(part.strip()[0] in "=+-@" for part in cell.split(";"))


def test_files_with_one_name_stay_apart(harken, tones, data):
    done = harken("recognize", tones, data, "--format", "ctm")
    assert len({line.split()[0] for line in done.out}) == 4
    assert "give one FILE" in harken("recognize", tones, data, "--format", "audacity").err[0]


def test_export_adds_the_labels_and_the_rate(harken, tones, monkeypatch):
    import onnx

    graph = onnx.helper.make_model(onnx.helper.make_graph([], "g", [], [])).SerializeToString()
    monkeypatch.setattr(tone_method.StorableTones, "export", lambda self: graph)
    assert harken("export", tones, "-o", "m.onnx").code == 0
    facts = {entry.key: entry.value for entry in onnx.load("m.onnx").metadata_props}
    assert facts == {"labels": '["on", "off"]', "sample_rate": "16000"}


def test_export_never_replaces_its_model(harken, tones):
    before = tones.read_bytes()
    assert "is also an input" in harken("export", tones, "-o", "./m.harken").err[0]
    assert tones.read_bytes() == before


def test_evaluate_prints_draws_and_lists_bad_files(harken, tones, data):
    record(Path("data/on/wrong.wav"), "off")
    Path("data/on/empty.wav").touch()
    noise, talk = record(Path("noise.wav"), "sleep"), record(Path("talk.wav"), "on")
    options = ("--noise", noise, "--snr", 10, "--background", talk, "--plots", "plots")
    done = harken("evaluate", tones, data, *options)
    assert (done.code, done.err[-1]) == (1, "harken: data/on/empty.wav: the file is empty")
    assert "Accuracy: 80.0% (95% interval 37.6% to 96.4%)" in done.out
    assert '  "on" heard as "off": 1 of 3' in done.out
    assert any(line.startswith("At  10 dB SNR: Accuracy: 80.0%") for line in done.out)
    assert done.out[-5].split()[:3] == ["0.10", "100.0%", "0.00"]
    assert len(list(Path("plots").iterdir())) == 6
    scores = json.loads(harken("evaluate", tones, data, "--json").out[0])
    assert (scores["accuracy"], scores["confusions"]) == (0.8, [[2, 0], [1, 2]])
