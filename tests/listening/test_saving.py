import numpy as np
import pytest

from harken import HarkenError, Result, Word
from harken.audio.read import read_native
from harken.listening import saving
from harken.listening.meter import level_bar


def test_the_right_audio_is_saved_late_in_a_stream(tmp_path):
    saver = saving.DetectionSaver(tmp_path, 8000)
    for second in range(100):
        saver.feed(np.full(8000, second / 128, np.float32))
    samples, rate = read_native(saver.save(Result((Word("😀" * 99, 97.0, 98.0, 1),))))
    assert rate == 8000
    np.testing.assert_array_equal(samples * 128, np.repeat([96, 97, 98], [3200, 8000, 3200]))
    whole, _ = read_native(saver.save(Result((Word("rain", 0.0, 100.0, 1),))))
    assert len(whole) == (saving.RECENT_SECONDS + 1) * 8000


def test_a_nearly_full_disk_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "KEEP_FREE_BYTES", 1 << 70)
    with pytest.raises(HarkenError, match="nearly full"):
        saving.save_recording(tmp_path, np.zeros(10, np.float32), 8000)
    assert not list(tmp_path.iterdir())


def test_the_meter():
    assert level_bar(-30).plain == "#" * 15 + "-" * 15 + " -30 dB"
    assert level_bar(3).plain.endswith("too loud")
