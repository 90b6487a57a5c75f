"""Make noise, and mix it and room echo into clips."""

from collections.abc import Sequence

import numpy as np

from harken.audio.samples import Samples, rms

SILENT_RMS = 1e-6


def scale_noise(noise: Samples, *, level: float, snr_db: float) -> Samples:
    """The (samples,) noise with its RMS snr_db decibels below level."""
    noise_rms = rms(noise)
    # Noise files often hold stretches of zeros, and scaling those up gives NaN.
    if noise_rms < SILENT_RMS:
        return np.zeros_like(noise)
    return noise * np.float32(level / noise_rms * 10 ** (-snr_db / 20))


def pick_noise(recordings: Sequence[Samples], length: int, rng: np.random.Generator) -> Samples:
    """A random (length,) stretch of one of the recordings, looped if that is too short."""
    if not len(recordings):
        return np.zeros(length, np.float32)
    recording = recordings[int(rng.integers(len(recordings)))]
    start = rng.integers(max(1, len(recording) - length + 1))
    return np.resize(recording[start : start + length], length)


def synthetic_noise(length: int, rate: int, rng: np.random.Generator) -> Samples:
    """(length,) noise with a random slope, random bumps in its spectrum and a wavering level."""
    size = 1 << max(length, 2).bit_length()
    octaves = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / rate), 100) / 100)
    decibels = rng.uniform(-7, 1) * octaves + np.interp(octaves, np.arange(9), rng.normal(0, 4, 9))
    white = np.fft.rfft(rng.standard_normal(size, np.float32))
    noise = np.fft.irfft(white * (10 ** (decibels / 20)).astype(np.float32))[:length]
    step = round(rate * rng.uniform(0.05, 0.5))
    wavering = 10 ** (rng.normal(0, rng.uniform(0, 4), length // step + 2) / 20)
    envelope = np.interp(np.arange(length) / step, np.arange(len(wavering)), wavering)
    return (noise * envelope).astype(np.float32)


def reverberate(clip: Samples, response: Samples) -> Samples:
    """The (samples,) clip heard through a room's impulse response, at its old length and times."""
    response = response[int(np.abs(response).argmax()) :]
    size = 1 << (len(clip) + len(response)).bit_length()
    echoed = np.fft.irfft(np.fft.rfft(clip, size) * np.fft.rfft(response, size))[: len(clip)]
    return scale_noise(echoed.astype(np.float32), level=rms(clip), snr_db=0)
