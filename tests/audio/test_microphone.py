import builtins
import sys
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from harken import HarkenError
from harken.audio import microphone
from harken.audio.microphone import find_microphone, microphones

DEVICES = [("Speakers", 0, 48_000), ("Built-in Mic", 1, 44_100), ("USB Mic 1", 2, 48_000)]


class PortAudioError(Exception):
    pass


@pytest.fixture
def portaudio(monkeypatch):
    """Devices that take only their own rate and channels, and send `blocks` and then nothing."""

    class InputStream:
        def __init__(self, *, device, samplerate, channels, dtype, blocksize, callback):
            if fake.is_busy or (channels, samplerate) != DEVICES[device][1:]:
                raise PortAudioError("Error opening InputStream: Device unavailable", -9985)
            self.buffer, self.callback = np.zeros((blocksize, channels), dtype), callback
            fake.stream, self.is_closed = self, False

        def start(self):
            for value, overflow in fake.blocks:
                self.send(value, overflow)

        def send(self, value, overflow=False):
            self.buffer[:] = value
            status = SimpleNamespace(input_overflow=overflow)
            self.callback(self.buffer, len(self.buffer), None, status)

        def close(self):
            self.is_closed = True

    keys = ("index", "name", "max_input_channels", "default_samplerate")
    fake = SimpleNamespace(
        InputStream=InputStream,
        PortAudioError=PortAudioError,
        default=SimpleNamespace(device=[2, 0]),
        query_devices=lambda: [
            dict(zip(keys, (i, *d), strict=True)) for i, d in enumerate(DEVICES)
        ],
        blocks=[],
        is_busy=False,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", fake)
    monkeypatch.setattr(microphone, "STALL_SECONDS", 0.01)
    return fake


@pytest.mark.parametrize(
    ("choice", "index"), [(None, 2), ("1", 1), ("usb", 2), ("built-in MIC", 1)]
)
def test_choosing(portaudio, choice, index):
    assert find_microphone(choice).index == index


@pytest.mark.parametrize(("choice", "cause"), [("mic", "several"), ("0", "is not a microphone")])
def test_a_bad_choice_lists_the_devices(portaudio, choice, cause):
    with pytest.raises(HarkenError, match=rf"{cause}.*1 \(Built-in Mic\), 2 \(USB Mic 1\)"):
        find_microphone(choice)


def test_a_device_that_refuses_16_khz_and_mono_works_until_unplugged(portaudio):
    portaudio.blocks, warnings = [(8192, False), (16384, True)], []
    blocks = find_microphone().blocks(warn=warnings.append)
    np.testing.assert_array_equal(next(blocks), np.full(1920, 0.25))
    assert not warnings
    np.testing.assert_array_equal(next(blocks), np.full(1920, 0.5))
    assert "overflow" in warnings[0]
    with pytest.raises(HarkenError, match=r"USB Mic 1: .*unplugged"):
        next(blocks)
    assert portaudio.stream.is_closed


def test_a_slow_reader_is_told_where_audio_was_dropped(portaudio, monkeypatch):
    monkeypatch.setattr(microphone, "BACKLOG_SECONDS", 0.08)
    portaudio.blocks, warnings = [(1, False)] * 5, []
    blocks = find_microphone().blocks(warn=warnings.append)
    assert len(list(islice(blocks, 2))) == 2
    assert not warnings
    portaudio.stream.send(1)
    next(blocks)
    assert "overflow" in warnings[0]


def test_a_muted_device_is_reported_once(portaudio):
    portaudio.blocks, warnings = [(0, False)] * 200, []
    list(islice(find_microphone().blocks(warn=warnings.append), 200))
    assert ["muted" in warning for warning in warnings] == [True]


def test_a_busy_device(portaudio):
    portaudio.is_busy = True
    with pytest.raises(HarkenError, match=r"cannot be opened \(device unavailable\)"):
        next(find_microphone().blocks(warn=print))


def test_no_device(portaudio):
    portaudio.query_devices = list
    with pytest.raises(HarkenError, match="no microphone"):
        microphones()


def test_no_portaudio(monkeypatch):
    real = builtins.__import__

    def without_library(name, *rest, **options):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")
        return real(name, *rest, **options)

    monkeypatch.setattr(builtins, "__import__", without_library)
    with pytest.raises(HarkenError, match="libportaudio2"):
        microphones()
