import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from harken.methods.missing_data.cues import cues_of, harmonic_part, pitch_periods
from harken.methods.missing_data.level import p56_level
from harken.methods.missing_data.svm import Machines, SvmBank
from tests.methods.missing_data.voices import RATE, say


@given(st.integers(0, 10_000), st.integers(40, 200))
def test_the_machines_agree_with_libsvm(seed, count):
    rng = np.random.default_rng(seed)
    frames, others = rng.normal(size=(2, count, 12)).astype("f4")
    frames[-3:] = frames[0]
    mask = frames[:, :3] + rng.normal(size=(count, 3)) > [0, 0.5, -0.5]
    theirs = [SVC(gamma=1 / 12).fit(frames, band).decision_function(others) for band in mask.T]
    np.testing.assert_allclose(Machines.fit(frames, mask).margins(others).T, theirs, atol=0.01)


def test_one_class_gives_a_constant_and_few_frames_give_the_shared_machines():
    cues = np.random.default_rng(0).normal(size=(110, 4)).astype("f4")
    states = np.repeat([0, 1, 2], [50, 50, 10])
    bank = SvmBank.fit(cues, np.stack([states == 0, states == 1], axis=1), states, 3)
    margins = bank.margins(cues, states)
    assert margins[:100].tolist() == [[1, -1]] * 50 + [[-1, 1]] * 50
    np.testing.assert_allclose(margins[100:], bank.margins(cues)[100:], atol=1e-5)


def test_the_harmonic_part_is_the_least_squares_fit_of_the_harmonics():
    times, rng = np.arange(200), np.random.default_rng(0)
    frame = (np.resize(rng.normal(size=47), 200) + 0.2 * rng.normal(size=200)).astype("f4")[None]
    assert pitch_periods(frame, RATE).tolist() == [47]
    angles = 2 * np.pi * np.outer(times, np.arange(24)) / 47
    basis = np.hstack([np.cos(angles), np.sin(angles)])
    fit = basis @ np.linalg.lstsq(basis, frame[0])[0]
    np.testing.assert_allclose(harmonic_part(frame, RATE)[0], fit, atol=1e-4)


def test_there_are_138_cues_and_loudness_changes_none():
    samples = say("one", snr=10)
    assert cues_of(samples, RATE).shape[1] == 138
    np.testing.assert_allclose(cues_of(samples / 64, RATE), cues_of(samples, RATE), atol=1e-3)


def test_the_active_level_leaves_out_pauses():
    tone = np.sin(np.arange(8 * RATE)).astype("f4")
    assert p56_level(tone, RATE) == pytest.approx(0.5**0.5, rel=0.01)
    assert p56_level(np.pad(tone, 8 * RATE), RATE) == pytest.approx(0.5**0.5, rel=0.03)
    assert p56_level(0 * tone, RATE) == 0
