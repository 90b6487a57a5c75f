from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harken.data import aurora
from harken.data.layouts import read_data
from harken.errors import HarkenError
from tests.methods.missing_data.voices import write_aurora

NAMES = "zero oh one two three four five six seven eight nine"
SPOKEN = dict(zip("ZO123456789", NAMES.split(), strict=True))


def tree(root, *names):
    for name in names:
        write_aurora(root / name, np.zeros(800))
    return root


def test_the_layout_gives_transcripts_speakers_and_splits(tmp_path):
    names = ["TRAIN/Clean/FAK_3Z82A.08", "TRAIN/multi/FAK_3Z82A.08", "testa/N1_SNR-5/mah_o1b.08"]
    found = [(clip.text, clip.speaker, clip.split) for clip in read_data(tree(tmp_path, *names))]
    assert found == [("three zero eight two", "FAK", "train"), ("oh one", "MAH", "test")]


def test_a_label_called_clean_is_not_aurora(tmp_path):
    assert [clip.label for clip in read_data(tree(tmp_path, "train/clean/a.wav"))] == ["clean"]


def test_a_twin_comes_from_the_same_subset(tmp_path):
    names = [f"testa/{folder}/FAK_1A.08" for folder in ("N2_SNR5", "clean1", "clean2")]
    noisy, *clean = aurora.read_aurora(tree(tmp_path, *names))
    assert aurora.condition(noisy) == (2, 5)
    assert aurora.clean_twins([noisy], clean)[0].path.parent.name == "clean2"
    with pytest.raises(HarkenError, match=r"N2_SNR5.*no clean file"):
        aurora.clean_twins([noisy], clean[:1])


@pytest.mark.parametrize("name", ["FAK_A", "FAK_12", "FAK_1O", "FAK_10A", "FAK1A", "FAK_1A copy"])
def test_a_name_that_could_be_misread_is_refused(name):
    with pytest.raises(HarkenError, match=name):
        aurora.clip_named(Path(f"{name}.08"), "test")


@given(st.text(list(SPOKEN), min_size=1, max_size=7), st.sampled_from("AB"), st.booleans())
def test_any_proper_name_reads_back(digits, take, lower):
    name = f"MXY_{digits}{take}.08"
    clip = aurora.clip_named(Path(name.lower() if lower else name), "train")
    assert clip.words == tuple(SPOKEN[digit] for digit in digits)


@settings(max_examples=300)
@given(st.integers(0, 9), st.integers(0, 2), st.text("FMAZO019_ .\n-ſ١ı", max_size=3))
def test_a_damaged_name_is_read_whole_or_refused(place, cut, inserted):
    stem = "FAK_3Z82A"[:place] + inserted + "FAK_3Z82A"[place + cut :]
    try:
        clip = aurora.clip_named(Path(f"{stem}.08"), "train")
    except HarkenError:
        return
    assert stem.isascii()
    assert clip.words == tuple(SPOKEN[digit] for digit in stem[4:-1])
