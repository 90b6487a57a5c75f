import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harken import HarkenError
from harken.data.clip import Clip
from harken.data.layouts import read_data

CLEAN = "file_name,label,speaker,split\nx/a.wav,zoom in,anna,train\ną.wav,įjunk,,test\n"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "x").mkdir()
    for name in ("x/a.wav", "a\u0328.wav"):
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "metadata.csv").write_bytes(text.encode())
        return read_data(tmp_path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n;;;\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("zoom in", '"zoom  in"').strip(),
        CLEAN.replace("file_name,label", "File Name,LABEL").replace("test", "Test"),
        CLEAN.replace("x/", "x\\").replace("į", "i\u0328").replace("\n", ",,\n"),
        f"sep=,\nMy takes, 2024\n\n{CLEAN}",
        f'Columns: "\nfile name, then what is said\n{CLEAN}',
        CLEAN + CLEAN,
        CLEAN.replace("split\n", "split,notes\n").replace("train", 'train,"two\nlines"'),
    ],
    ids=range(10),
)
def test_a_table_as_people_save_it_equals_a_clean_one(read, tmp_path, text):
    assert read(text) == [
        Clip(tmp_path / "x/a.wav", "zoom in", speaker="anna", split="train"),
        Clip(tmp_path / "a\u0328.wav", "įjunk", split="test"),
    ]


def test_transcripts_lose_their_punctuation_and_stray_capitals(read):
    clips = read('file_name,text\nx/a.wav,"One, two."\ną.wav,two one\n')
    assert [clip.words for clip in clips] == [("one", "two"), ("two", "one")]


def test_a_speaker_is_one_in_any_letter_case(read):
    clips = read("file_name;label;speaker;fold\nx/a.wav;on;Anna;1,00\ną.wav;on;anna;2.0")
    assert [(clip.speaker, clip.fold) for clip in clips] == [("anna", 1), ("anna", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\nx/a.wav,on", "no header with a file_name column"),
        ("file_name,word\nx/a.wav,on", "needs a label column or a text column"),
        ("file_name,label,Label\nx/a.wav,on,off", "line 1: has two label columns"),
        ("file_name,label\n\nx/b.wav,on", "line 3: there is no file 'x/b.wav'"),
        ("file_name,label\n,on", "line 2: has no file_name"),
        ("file_name,label\nx/a.wav", "line 2: has no label"),
        ("file_name,text\nx/a.wav,one, two", "line 2: has more cells"),
        ('file_name,label,notes\nx/a.wav,on,"loud\ną.wav,off,\n', "line 2: a quote is left open"),
        ("file_name,label,split\nx/a.wav,on,eval", "line 2: split must be"),
        ("file_name,label,fold\nx/a.wav,on,1.5", "line 2: fold must be"),
        ("file_name,label\nx/a.wav," + "a" * 200_000, "is not a table"),
        ("\n" * 1_000_001, "limit of 1,000,000 lines"),
    ],
    ids=range(12),
)
def test_a_fault_names_the_file_and_the_line(read, text, message):
    with pytest.raises(HarkenError, match=rf"metadata\.csv.*{message}"):
        read(text)


@settings(max_examples=300)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;\t"\n\r\0 ./\\a²', max_size=4))
def test_a_damaged_table_gives_clips_or_our_error(read, place, cut, junk):
    with contextlib.suppress(HarkenError):
        clips = read(CLEAN[:place] + junk + CLEAN[place + cut :])
        assert all(clip.path.is_file() and clip.words for clip in clips)
