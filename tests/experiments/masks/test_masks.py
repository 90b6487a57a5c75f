import json

import numpy as np
import pytest
from typer.testing import CliRunner

from harken.audio.samples import rms
from harken.audio.write import write_wav
from harken.cli.main import app
from harken.errors import HarkenError
from harken.experiments.masks.corpus import StandIn, read_aurora
from harken.experiments.masks.report import share_of_words
from harken.experiments.masks.rows import ROWS
from harken.experiments.masks.run import cell_counts
from harken.methods.missing_data.level import p56_level
from tests.methods.missing_data.voices import RATE, WORDS, say, write_aurora


def masks(*arguments):
    command = ["experiment", "masks", *map(str, arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Speaker s says each word four times. The test noise is a tone, and the rest is hiss."""
    root, lines = tmp_path_factory.mktemp("stand-in"), ["file_name,label,speaker"]
    for number in range(48):
        word = WORDS[number % 3]
        write_wav(root / f"speech/{number}.wav", say(word, seed=number), RATE)
        lines.append(f"{number}.wav,{word},s{number // 12}")
    (root / "speech/metadata.csv").write_text("\n".join(lines))
    write_wav(root / "noise/train/hiss.wav", say(pause=3, snr=0), RATE)
    write_wav(root / "noise/test/tone.wav", 0.1 * np.sin(np.arange(6 * RATE) * np.pi / 4), RATE)
    return root


def test_the_stand_in_keeps_speakers_and_noises_apart_at_the_stated_snr(data):
    corpus = StandIn(data / "speech", data / "noise", takes=2, draws=2).build()
    assert sum(len(each.words) for each in corpus.clean) == 3 * 3 * 2
    assert sum(len(each.words) for each in corpus.test(-5)) == 2 * 12
    for each in corpus.test(-5):
        assert 20 * np.log10(p56_level(each.speech, RATE) / rms(each.noise)) == pytest.approx(-5)
    for utterances, is_tone in ((corpus.test(5), True), (corpus.multi, False)):
        for each in utterances:
            assert np.allclose(each.noise[8:99], each.noise[:91], atol=1e-3) == is_tone


def test_every_row_runs_and_a_repeat_resumes(data, tmp_path):
    rows = [part for row in ROWS if row != "fewshot" for part in ("--row", row)]
    arguments = [data / "speech", "--noise", data / "noise", "-o", tmp_path, "--snr", "clean"]
    report = masks(*arguments, "--snr", "5", *rows)
    assert "on a stand-in for Aurora-2" in report
    assert "| paper: classical | 99.7 | 99.2 | 99.3 | 98.4 | 96.3 | 88.3 | 58.6 |" in report
    for row in ("classical", "state-dependent", "masking", "trained-in-noise", "default"):
        assert f"| {row} | 100.0 ± 0.0 |" in report
    assert {path.name for path in tmp_path.glob("*.png")} == {"masks.png", "masks-pruning.png"}
    assert len(json.loads((tmp_path / "masks.json").read_text())["cells"]) == len(ROWS) - 1
    assert masks(*arguments, "--row", "classical") == report
    with pytest.raises(HarkenError, match="other data or settings"):
        masks(*arguments, "--seed", "1")


def test_aurora_runs_with_noise_taken_from_its_clean_twins(tmp_path):
    spoken = {"1": "one", "2": "two", "3": "three"}
    for number, digits in enumerate(["12", "23", "31", "132", "213", "321", "11", "22", "33"]):
        words, name = [spoken[digit] for digit in digits], f"FAK_{digits}A.08"
        for folders, seed in (("train/clean train/multi", 0), ("testa/clean1 testa/N1_SNR10", 50)):
            for folder, snr in zip(folders.split(), (50, 10), strict=True):
                write_aurora(tmp_path / folder / name, say(*words, seed=number + seed, snr=snr))
    noises = [rms(each.noise) for each in read_aurora(tmp_path).test(10)]
    assert noises == pytest.approx([0.05 * 10**-0.5] * 9, rel=0.05)
    arguments = [tmp_path, "-o", tmp_path / "out", "--row", "state-dependent", "--snr"]
    report = masks(*arguments, "10")
    assert "on Aurora-2, test set A" in report
    assert "| state-dependent | - | - | - | 100.0 ± 0.0 |" in report
    with pytest.raises(HarkenError, match="no files for the condition 5 dB"):
        masks(*arguments, "5")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--row oracle", "a row must be one of"),
        ("--snr 7", "--snr must be one of"),
        ("", "give --noise"),
        ("--noise noise/test", "other noise to test"),
        ("--noise noise --words one,ten", '"ten"'),
    ],
)
def test_bad_options_name_their_cause(data, monkeypatch, options, cause):
    monkeypatch.chdir(data)
    with pytest.raises(HarkenError, match=cause):
        masks("speech", *options.split())


def test_an_isolated_cell_makes_its_own_delta_wrongly_reliable():
    mask = np.zeros((9, 23), bool)
    mask[4, 0] = True
    counts = cell_counts(mask, mask)
    assert (counts["isolated"], counts["wrong deltas"]) == (1, 9 * 23 - 4)
    assert cell_counts(np.ones_like(mask), np.ones_like(mask))["wrong deltas"] == 0
    assert cell_counts(np.ones_like(mask), mask)["wrong deltas by a reliable cell"] == 9 * 23
    assert counts["wrong deltas by a reliable cell"] == 1


def test_the_interval_is_near_the_binomial_one_for_single_words():
    share, half = share_of_words([1] * 100 + [0] * 300, [1] * 400)
    assert (share, half) == (25, pytest.approx(196 * (0.25 * 0.75 / 400) ** 0.5, rel=0.15))
