import contextlib
import io
import os
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harken import HarkenError
from harken.audio.clips import load_clip
from harken.audio.read import read_audio, read_blocks, read_native
from harken.audio.samples import rms
from harken.audio.write import wav_bytes

RATE = 48_000
TIMES = np.arange(3 * RATE) / RATE
SOUND = (0.3 * np.sin(2 * np.pi * 440 * TIMES)).astype(np.float32)
FORMATS = [
    ("wav", "pcm_s16le"),
    ("wav", "pcm_s24le"),
    ("wav", "pcm_u8"),
    ("wav", "pcm_f32le"),
    ("wav", "adpcm_ms"),
    ("wav", "adpcm_ima_wav"),
    ("w64", "pcm_s16le"),
    ("flac", "flac"),
    ("mp3", "libmp3lame"),
    ("ipod", "aac"),
    ("ogg", "libopus"),
    ("webm", "libopus"),
    ("aiff", "pcm_s16be"),
    ("caf", "pcm_s16le"),
]


class Pipe:
    """A file that the writer cannot go back in to fill in lengths."""

    def __init__(self, buffer):
        self.write = buffer.write


def encoded(form, codec, *, sound=SOUND, layout="mono", piped=False, start=0, **options):
    """The sound on the last channel alone."""
    buffer, planes = io.BytesIO(), np.zeros((av.AudioLayout(layout).nb_channels, len(sound)), "f4")
    planes[-1] = sound
    with av.open(Pipe(buffer) if piped else buffer, "w", form, options) as container:
        container.metadata["title"] = "cafX"
        stream = container.add_stream(codec, RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(planes.T.reshape(1, -1).copy(), "flt", layout)
        frame.sample_rate, frame.pts, frame.time_base = RATE, start * RATE, Fraction(1, RATE)
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="take: 1.wav"):
        (tmp_path / name).write_bytes(content)
        return read_native(tmp_path / name)

    return read


def check(samples, rate, *, level=1.0, seconds=3):
    assert (rate, samples.dtype) == (RATE, np.float32)
    assert len(samples) / rate == pytest.approx(seconds, abs=0.1)
    assert np.abs(np.fft.rfft(samples[:RATE])).argmax() == 440
    assert rms(samples) == pytest.approx(level * rms(SOUND), rel=0.1)


@pytest.mark.parametrize(("form", "codec"), FORMATS)
def test_each_format_is_read_whole_and_refused_when_cut(read, form, codec):
    content = encoded(form, codec)
    check(*read(content))
    with pytest.raises(HarkenError, match=r"take: 1\.wav: .*cut short"):
        read(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("form", "codec", "options"),
    [
        ("wav", "pcm_s16le", {"piped": True}),
        ("wav", "pcm_s16le", {"rf64": "always"}),
        ("wav", "pcm_s16le", {"rf64": "always", "piped": True}),
        ("flac", "flac", {"piped": True}),
        ("mp3", "libmp3lame", {"piped": True}),
        ("webm", "libopus", {"piped": True}),
        ("webm", "libopus", {"start": 100}),
    ],
)
def test_a_missing_or_odd_length_is_no_fault(read, form, codec, options):
    check(*read(encoded(form, codec, **options)))


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x80000000])
def test_the_lengths_that_recorders_put_in_a_pipe(read, length):
    content = bytearray(wav_bytes(SOUND, RATE))
    content[4:8], content[40:44] = (n.to_bytes(4, "little") for n in (length + 36, length))
    check(*read(content))


@pytest.mark.parametrize(("form", "codec"), [("wav", "pcm_s16le"), ("ipod", "aac")])
def test_sound_on_one_of_eight_channels(read, form, codec):
    check(*read(encoded(form, codec, layout="7.1")), level=1 / 8)


def test_a_last_frame_with_fewer_samples_than_channels(read):
    samples, _ = read(encoded("wav", "pcm_f32le", layout="7.1", sound=SOUND[1:4]))
    np.testing.assert_allclose(samples, SOUND[1:4] / 8)


@pytest.mark.parametrize(("form", "codec"), [("wav", "pcm_s16le"), ("flac", "flac")])
def test_tags_that_are_not_utf8(read, form, codec):
    content = encoded(form, codec)
    assert b"cafX" in content
    check(*read(content.replace(b"cafX", b"caf\xe9")))


def test_mp3_files_with_junk_between_or_after_their_frames(read):
    content = encoded("mp3", "libmp3lame")
    check(*read(content + bytes(8000)))
    assert len(read(content + content)[0]) / RATE == pytest.approx(6, abs=0.15)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"<html>Not found</html>", "is not audio"),
        (np.random.default_rng(0).bytes(50_000), "is not audio"),
        (wav_bytes(SOUND[:0], RATE), "holds no samples"),
        (wav_bytes(SOUND, 100), "the sample rate must be"),
        (encoded("wav", "pcm_f32le", sound=SOUND * np.nan), "holds NaN"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_bad_files_are_named(read, content, message, name):
    with pytest.raises(HarkenError, match=f"{name}: {message}"):
        read(content, name)


def test_a_playlist_cannot_open_other_files(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read(wav_bytes(SOUND, RATE), "other.wav")
    with pytest.raises(HarkenError, match="is not audio"):
        read(b"ffconcat version 1.0\nfile other.wav\n")


def test_a_named_pipe_is_read(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    content = encoded("wav", "pcm_s16le", piped=True)
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    check(*read_native(path))


def test_long_files_come_in_blocks_and_are_no_clips(tmp_path, monkeypatch):
    (path := tmp_path / "long.wav").write_bytes(wav_bytes(np.tile(SOUND, 5), RATE))
    assert max(len(block) for block, _ in read_blocks(path)) < 2 * RATE
    assert len(read_audio(path, 8000, max_seconds=2)) == 16_000
    monkeypatch.setattr("harken.audio.read.MAX_CLIP_SECONDS", 10)
    with pytest.raises(HarkenError, match="longer than a clip's limit"):
        load_clip(path, 16_000)


SMALL = [encoded(form, codec, sound=SOUND[:4800]) for form, codec in FORMATS]


@settings(max_examples=300)
@given(st.integers(0, len(SMALL) - 1), st.integers(0, 300), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_samples_or_our_error(read, number, place, junk):
    content = SMALL[number]
    with contextlib.suppress(HarkenError):
        samples, _ = read(content[:place] + junk + content[place + len(junk) :])
        assert np.isfinite(samples).all()
