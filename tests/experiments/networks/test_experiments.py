import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from harken.audio.write import write_wav
from harken.cli.experiment import app
from harken.errors import HarkenError
from harken.experiments.networks import runner, tables
from harken.experiments.networks.corpus import Corpus, subset
from harken.experiments.networks.transfer import _gain_table

pytest.importorskip("torch")
QUICK = ["--arch", "compact", "--epochs", "1", "--seeds", "1", "--no-control"]


def tone(path, hertz, seconds):
    time = np.arange(round(seconds * 8000)) / 8000
    noise = np.random.default_rng(list(path.name.encode())).normal(0, 0.01, len(time))
    write_wav(path, 0.2 * np.sin(2 * np.pi * hertz * time) + noise, 8000)


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    """Folds 1, 2 and 10 in UrbanSound8K's layout. The table also lists an absent fold."""
    root, rows = (
        tmp_path_factory.mktemp("sounds"),
        ["slice_file_name,fsID,fold,class", "x,0,3,siren"],
    )
    for fold, count in ((1, 1), (2, 2), (10, 3)):
        for label, hertz in (("siren", 900), ("drilling", 200)):
            for n in range(count):
                tone(root / f"audio/fold{fold}/{label}{fold}-{n}.wav", hertz, 1.5)
                rows.append(f"{label}{fold}-{n}.wav,{fold}{n},{fold},{label}")
    (root / "metadata").mkdir()
    (root / "metadata/UrbanSound8K.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    root, labels = tmp_path_factory.mktemp("words"), {"left": 300, "right": 1200, "cat": 2500}
    for label, hertz in labels.items():
        for n in range(6):
            tone(root / label / f"s{n}_nohash_0.wav", hertz, 0.5)
    for name, n in (("testing_list.txt", 0), ("validation_list.txt", 1)):
        (root / name).write_text("".join(f"{label}/s{n}_nohash_0.wav\n" for label in labels))
    return root


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def sheet(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def losses(out):
    records = [json.loads(path.read_text()) for path in out.glob("runs/*.json")]
    return {
        (r["task"], r["input"], r.get("start")): [epoch["loss"] for epoch in r["history"]]
        for r in records
    }


def test_depth_rotates_the_folds_that_are_present_and_resumes(sounds, tmp_path, monkeypatch):
    report = run("depth", sounds, "-o", tmp_path, *QUICK)
    sizes = {(r["fold"], r["test_clips"], r["train_clips"]) for r in sheet(tmp_path / "depth.csv")}
    assert sizes == {("1", "2", "6"), ("2", "4", "2"), ("10", "6", "4")}
    assert "Test folds: 1, 2, 10" in report
    assert {path.name for path in tmp_path.glob("*.png")} == {f"figure-{n}.png" for n in (1, 2, 5)}
    monkeypatch.setattr(runner, "execute", None)
    assert run("depth", sounds, "-o", tmp_path, *QUICK) == report


def test_transfer_has_the_control_and_the_papers_numbers(words, sounds, tmp_path):
    options = ["--source", sounds, "--source-epochs", 1, *QUICK[:-1], "--task", "left-right"]
    report = run("transfer", words, "-o", tmp_path, *options, "--augment")
    runs = [row for row in sheet(tmp_path / "transfer.csv") if row["task"] == "left-right"]
    assert len({(row["input"], row["start"]) for row in runs}) == len(runs) == 6
    assert {(row["train_clips"], row["test_clips"]) for row in runs} == {("8", "2")}
    assert len({tuple(history) for history in losses(tmp_path).values()}) == 9
    assert "| 88.54 | 95.32 |" in report


def test_more_epochs_continue_a_run(words, sounds, tmp_path):
    options = ["--source", words, "--source-epochs", 1, "--task", "cat,left", *QUICK]
    for epochs in (1, 2):
        run("transfer", words, "-o", tmp_path, *options, "--epochs", epochs)
    records = [json.loads(path.read_text()) for path in tmp_path.glob("runs/*.json")]
    firsts = [record["history"][0] for record in records if record["epochs"] == 1]
    assert [record["history"][0] in firsts for record in records if record["epochs"] == 2] == [
        True
    ] * 4


def test_data_size_tests_on_every_clip(words, sounds, tmp_path):
    options = ["--source", sounds, "--source-epochs", 1, "--percent", 50, "--percent", 100]
    run("data-size", words, "-o", tmp_path, *options, *QUICK)
    rows = [row for row in sheet(tmp_path / "data-size.csv") if row["task"] == "30-words"]
    sizes = {(row["percent"], row["train_clips"], row["test_clips"]) for row in rows}
    assert sizes == {("50", "6", "3"), ("100", "12", "3")}
    assert {path.name for path in tmp_path.glob("*.png")} == {"figure-3.png", "figure-4.png"}


def test_bad_input_is_refused_before_training(words, sounds, tmp_path):
    cases = {
        "has no fold 3; its folds are 1, 2, 10": ["depth", sounds, "--fold", 3],
        "needs folds": ["depth", words],
        "too short for sbcnn": ["depth", sounds],
        "no training clips of 'lft'": ["transfer", words, "--source", sounds, "--task", "lft,cat"],
        "fewer than two": ["transfer", sounds, "--source", words],
    }
    for message, arguments in cases.items():
        with pytest.raises(HarkenError, match=message):
            run(*arguments, "-o", tmp_path)
    assert not (tmp_path / "runs").exists()


def test_two_ray_workers_give_the_local_results(words, sounds, tmp_path):
    """Transfer starts Ray twice: to pre-train, and then for the words."""
    pytest.importorskip("ray")
    source = ["--source", sounds, "--source-epochs", "1"]
    arguments = ["transfer", words, "--task", "left-right", *source, *QUICK]
    script = "from harken.cli.experiment import app; app()"
    two = {"RAY_OVERRIDE_RESOURCES": '{"CPU": 2}'}
    command = [sys.executable, "-c", script, *arguments, "-o", tmp_path / "ray", "--ray", "local"]
    subprocess.run(command, env=os.environ | two, check=True, capture_output=True)
    run(*arguments, "-o", tmp_path / "here")
    spread, here = losses(tmp_path / "ray"), losses(tmp_path / "here")
    assert len(here) == 6
    assert spread == {name: pytest.approx(history, rel=0.01) for name, history in here.items()}


def test_subsets_are_drawn_by_class_and_seed():
    corpus = Corpus(np.zeros((44, 1, 1), np.float32), np.array(["a"] * 40 + ["b"] * 4), 0)
    first, again, other = (subset(corpus, np.arange(44), percent=25, seed=n) for n in (0, 0, 1))
    assert corpus.labels[first].tolist() == ["a"] * 10 + ["b"]
    assert first.tolist() == again.tolist() != other.tolist()


def test_gains_on_the_papers_own_scores():
    scores = {"plain": (89.19, 91.40), "multiscale": (88.54, 95.32)}
    records = [
        {"task": "t", "input": name, "start": start, "accuracy": accuracy}
        for name, pair in scores.items()
        for start, accuracy in zip(("fresh", "pre-trained"), pair, strict=True)
    ]
    assert "| t | +2.2 | -0.6 | +6.1 | +4.6 |" in _gain_table(records)


def test_users_words_stay_text(tmp_path):
    section = tables.table("T", ["Words"], [["<b>|*x*"]])
    assert r"\<b\>\|\*x\*" in tables.write_report(tmp_path / "r", [section], [{"task": "=1+1,a"}])
    assert sheet(tmp_path / "r.csv") == [{"task": "'=1+1,a"}]
