import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken import HarkenError
from harken.data.clip import clean_label
from harken.data.folders import folder_name
from harken.data.layouts import read_data


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def found(root):
    return [(clip.path.name, clip.label, clip.split) for clip in read_data(root)]


def test_label_folders_among_litter(tmp_path, monkeypatch):
    litter = ["__MACOSX/on/a.wav", "on/._a.wav", "on/Thumbs.db", "on/notes.txt", ".git/a.wav"]
    takes = ["on/train_3.WAV", "on/anna/b.m4a", "i\u0328junk/a.wav", "50%de/a.wav"]
    monkeypatch.chdir(make(tmp_path / "data", *litter, *takes, "_background_/a.wav").parent)
    assert found(Path("./data")) == found(tmp_path / "data/on/..")
    assert found(Path("data")) == [
        ("a.wav", "50%de", None),
        ("a.wav", "įjunk", None),
        ("b.m4a", "on", None),
        ("train_3.WAV", "on", None),
    ]


def test_split_folders_are_not_labels(tmp_path):
    make(tmp_path, "Train/on/a.wav", "val/on/b.wav", "test/test/c.wav")
    assert found(tmp_path) == [
        ("a.wav", "on", "train"),
        ("c.wav", "test", "test"),
        ("b.wav", "on", "validation"),
    ]


def test_test_is_also_a_word(tmp_path):
    make(tmp_path, "on/a.wav", "test/b.wav")
    assert found(tmp_path) == [("a.wav", "on", None), ("b.wav", "test", None)]


def test_a_split_with_a_table_beside_one_with_folders(tmp_path):
    make(tmp_path, "train/a.wav", "test/off/b.wav")
    (tmp_path / "train/Metadata.CSV").write_text("file_name,label\na.wav,on")
    assert found(tmp_path) == [("b.wav", "off", "test"), ("a.wav", "on", "train")]


def test_links_that_loop_give_each_take_once(tmp_path):
    make(tmp_path, "data/on/a.wav", "data/off/b.wav", "x/c.wav", "y/d.wav")
    for link, target in [("data/on/up", "data"), ("data/on/x", "x"), ("x/y", "y"), ("y/x", "x")]:
        (tmp_path / link).symlink_to(tmp_path / target)
    assert [name for name, *_ in found(tmp_path / "data")] == ["b.wav", "a.wav", "c.wav", "d.wav"]


def test_speech_commands(tmp_path):
    make(tmp_path, "go/ab_nohash_0.wav", "go/cd_nohash_0.wav", "_background_noise_/n.wav")
    (tmp_path / "testing_list.txt").write_text("go/cd_nohash_0.wav\r\n")
    clips = read_data(tmp_path)
    assert [(clip.speaker, clip.split) for clip in clips] == [("ab", "train"), ("cd", "test")]


def test_urbansound_with_some_folds(tmp_path):
    make(tmp_path, "audio/fold2/7-3-0-0.wav", "metadata/UrbanSound8K.csv")
    (tmp_path / "metadata/UrbanSound8K.csv").write_text(
        "slice_file_name,fsID,start,end,salience,fold,classID,class\n"
        "7-3-0-0.wav,7,0,1,1,2,3,dog_bark\n8-3-0-0.wav,8,0,1,1,5,3,dog_bark\n"
    )
    (clip,) = read_data(tmp_path)
    assert (clip.path.is_file(), clip.label, clip.fold, clip.speaker) == (True, "dog_bark", 2, "7")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "holds no recordings"),
        (["a.wav"], "its recordings have no labels"),
        (["train/a.wav", "test/b.wav"], "needs a subfolder for each label"),
        (["train/on/a.wav", "off/b.wav"], "off: is not a split folder"),
        ([os.fsdecode(b"caf\xe9/a.wav")], "name is not text"),
        ([], "no such file or directory"),
    ],
)
def test_a_wrong_layout_is_explained(tmp_path, names, message):
    with pytest.raises(HarkenError, match=message):
        read_data(make(tmp_path / "data", *names))


@given(
    st.text('aą%2F/\\.:" ', min_size=1, max_size=8) | st.sampled_from(["test", "con", "__MACOSX"])
)
def test_any_label_survives_as_a_folder(tmp_path_factory, text):
    label = clean_label(text) or "a"
    root = make(tmp_path_factory.mktemp("data"), f"{folder_name(label)}/a.wav")
    assert found(root) == [("a.wav", label, None)]
