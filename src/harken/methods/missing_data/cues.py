"""What the SVMs read in each noisy frame."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from harken.audio.samples import Samples
from harken.features.mel import Frames
from harken.methods.missing_data.frontend import Heard, mel_spec
from harken.methods.missing_data.masks import noise_floor

_LOWEST_PITCH, _HIGHEST_PITCH = 60, 400


def cues_of(samples: Samples, rate: int) -> Frames:
    """(frames, 6 * BANDS) features of noisy audio that is at least a frame long.

    They are energy over the noise floor, flatness, the harmonic part, the random part, statics and
    deltas.
    """
    heard, spec = Heard.of(samples, rate), mel_spec(rate)
    statics, frames = heard.statics, spec.frames(samples)
    flatness = uniform_filter(statics**2, 3) - uniform_filter(statics, 3) ** 2
    harmonic = harmonic_part(frames, rate)
    parts = [heard.log_mel(spec.frame_power(part)) for part in (harmonic, frames - harmonic)]
    return np.hstack([statics - noise_floor(statics), flatness, *parts, heard.spectral])


def pitch_periods(frames: Frames, rate: int) -> NDArray[np.intp]:
    """The (frames,) lag, in samples, at which each (frames, window) row best repeats itself."""
    size = 1 << (2 * frames.shape[1]).bit_length()
    spectrum = np.fft.rfft(frames - frames.mean(axis=1, keepdims=True), size)
    correlation = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
    shortest = rate // _HIGHEST_PITCH
    periods: NDArray[np.intp] = correlation[:, shortest : rate // _LOWEST_PITCH + 1].argmax(axis=1)
    return periods + shortest


def harmonic_part(frames: Frames, rate: int) -> Frames:
    """The least-squares fit of each frame by all the harmonics of its pitch.

    Those harmonics span just the signals with that period, so the fit is the mean of the periods.
    """
    count, window = frames.shape
    periods = pitch_periods(frames, rate)[:, None]
    phases = (np.arange(window) % periods + window * np.arange(count)[:, None]).ravel()
    means = np.bincount(phases, frames.ravel()) / np.maximum(np.bincount(phases), 1)
    harmonic: Frames = means[phases].reshape(frames.shape).astype(np.float32)
    return harmonic
