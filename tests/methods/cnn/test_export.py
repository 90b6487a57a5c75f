import numpy as np
import onnx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from harken.audio.samples import resample
from harken.runtime import open_session


@pytest.fixture(scope="module")
def exported(model):
    graph = model.recognizer.export()
    onnx.checker.check_model(graph, full_check=True)
    session = open_session(graph)
    return lambda audio: session.run(["probabilities"], {"audio": audio[None]})[0][0]


@given(st.integers(3, 90_000), st.integers(0, 30_000), st.sampled_from([0, 0.1]))
@example(22_016 + 2, 0, 0)
@example(22_528 + 1, 0, 0)
@example(22_528 + 2, 0, 0)
def test_agrees_with_classify_at_any_length(model, exported, take, length, zeros, offset):
    # Two sounds at once leave the network unsure, so that a small difference would show.
    audio = resample(take("dip", length, 1) + take("hum", zeros, 1), 16_000, 22_050)
    audio = np.resize(audio, length) * np.linspace(1, 0.2, length, dtype=np.float32)
    audio = np.pad(audio + np.float32(offset), (zeros, zeros // 2))
    wanted = model.classify(audio, sample_rate=22_050).probabilities
    np.testing.assert_allclose(exported(audio), list(wanted.values()), atol=2e-3)


@pytest.mark.parametrize("audio", [[], [0.5], [0.0] * 30_000, [0.3] * 500])
def test_agrees_on_silence(model, exported, audio):
    wanted = model.recognizer.probabilities(np.zeros(0, np.float32))
    np.testing.assert_allclose(exported(np.array(audio, np.float32)), wanted, atol=1e-4)
