"""Vary a batch of log-mel windows where they already are, with no return to the waveform."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harken.audio.noise import pick_noise, synthetic_noise
from harken.audio.samples import Samples
from harken.methods.cnn.frontend import MEL, POWER_FLOOR, SILENCE, Windows, samples_of

DECIBEL = math.log(10) / 10
STRETCH = 0.2
BAND_SHIFT = 2.5
GAIN_DB = 12.0
COLOUR_DB = 3.0
ECHO_SHARE, NOISE_SHARE = 0.25, 0.5
SNR_DB = (3.0, 40.0)
ALONE_DB = (-10.0, 60.0)
BAND_MASK, FRAME_MASK = 0.12, 0.1
# Shares of a batch that become background: noise alone, a clip's edge, a clip played backwards.
BACKGROUND_SHARE = 0.035
NOISE_SECONDS = 300


def noise_bank(recordings: Sequence[Samples], frames: int, seed: int) -> Windows:
    """(count, frames, bands) power of noise, with mean 1: synthetic, and the recordings."""
    rng, length = np.random.default_rng(seed), samples_of(frames)
    count = NOISE_SECONDS * MEL.rate // length
    bank = np.stack(
        [
            MEL.power(
                pick_noise(recordings, length, rng)
                if recordings and index % 4
                else synthetic_noise(length, MEL.rate, rng)
            )
            for index in range(count)
        ]
    )
    scaled: Windows = bank / (bank.mean(axis=(1, 2), keepdims=True) + np.float32(1e-20))
    return scaled


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One draw for each clip, shaped (batch, 1, 1)."""
    return like.new_empty(len(like), 1, 1).uniform_(low, high)


def _chance(like: Tensor, share: float) -> Tensor:
    return _uniform(like, 0, 1) < share


def _axis(like: Tensor, dim: int) -> Tensor:
    """-1 to 1 along the frames (dim 1) or the bands (dim 2)."""
    steps = torch.linspace(-1, 1, like.shape[dim], device=like.device)
    return steps[None, :, None] if dim == 1 else steps[None, None, :]


def _sound_span(x: Tensor) -> tuple[Tensor, Tensor]:
    """The centre and half the length, from -1 to 1, of what is within 20 dB of the peak."""
    level = x.amax(2, keepdim=True)
    loud, time = level >= level.amax(1, keepdim=True) - 20 * DECIBEL, _axis(x, 1)
    first = torch.where(loud, time, 1).amin(1, keepdim=True)
    last = torch.where(loud, time, -1).amax(1, keepdim=True)
    return (first + last) / 2, (last - first) / 2


def warp(x: Tensor, *, to_edge: Tensor, backwards: Tensor) -> Tensor:
    """Move, stretch and bend each clip in time, and shift it in frequency."""
    centre, half = _sound_span(x)
    stretch = _uniform(x, -STRETCH, STRETCH).exp()
    half = half * stretch
    side = _uniform(x, -1, 1)
    inside = side * ((1 - half).clamp_min(0) + 0.1)
    outside = side.sign() * (1 + half * (0.4 + 0.6 * side.abs()))
    time = (_axis(x, 1) - torch.where(to_edge, outside, inside)) / stretch
    time = time + _uniform(x, 0, 0.05) * torch.sin(5 * time + _uniform(x, 0, math.tau))
    time = centre + torch.where(backwards, -time, time)
    shift = _uniform(x, -BAND_SHIFT, BAND_SHIFT) + _uniform(x, -1, 1) * _axis(x, 2)
    band = (_axis(x, 2) + shift * (2 / x.shape[2])).clamp(-1, 1)
    grid = torch.stack([band.expand_as(x), time.expand_as(x)], 3)
    return functional.grid_sample(x[:, None] - SILENCE, grid, align_corners=True)[:, 0] + SILENCE


def colour(x: Tensor) -> Tensor:
    """(batch, 1, bands) gains in power, as another microphone at another distance would give."""
    decibels = _uniform(x, -GAIN_DB, GAIN_DB)
    for cycles in (0.25, 0.5, 1, 2):
        wave = torch.cos(math.tau * cycles / 2 * _axis(x, 2) + _uniform(x, 0, math.tau))
        decibels = decibels + _uniform(x, 0, COLOUR_DB) * wave
    return (decibels * DECIBEL).exp()


def echo(power: Tensor) -> Tensor:
    """Add to some clips a tail that dies away, as in a room."""
    steps = torch.arange(power.shape[1], device=power.device)
    lag = (steps[:, None] - steps)[None]
    tail = (-(_uniform(power, 1.5, 8) * DECIBEL * lag.abs()).clamp_max(30)).exp() * (lag > 0)
    return torch.baddbmm(power, tail * _uniform(power, 0, 0.7) * _chance(power, ECHO_SHARE), power)


def vary(x: Tensor, noise: Tensor, *, background: bool) -> tuple[Tensor, Tensor]:
    """New (batch, frames, bands) log-mel windows, and which (batch,) now hold no label."""
    kind = (_uniform(x, 0, 1) / BACKGROUND_SHARE).floor() if background else _uniform(x, -2, -1)
    level = x.exp().mean((1, 2), keepdim=True)
    power = (warp(x, to_edge=kind == 1, backwards=kind == 2).exp() - POWER_FLOOR).clamp_min(0)
    power = echo(power) * (kind != 0)
    noise_level = level * (-_uniform(x, *SNR_DB) * DECIBEL).exp() * _chance(x, NOISE_SHARE)
    alone = level * (-_uniform(x, *ALONE_DB) * DECIBEL).exp()
    noise_level = torch.where(kind == 0, alone, noise_level)
    drawn = noise[torch.randint(len(noise), (len(x),), device=x.device)]
    # A recording, and so its noise, may start or end inside the window.
    recorded = (_axis(x, 1) > _uniform(x, -4, 0.2)) & (_axis(x, 1) < _uniform(x, -0.2, 4))
    power = torch.addcmul(power, drawn, noise_level * recorded) * colour(x)
    return (power + POWER_FLOOR).log(), ((kind >= 0) & (kind <= 2)).flatten()


def mask(x: Tensor) -> Tensor:
    """SpecAugment: set two stretches of bands and two of frames of normalised windows to 0."""
    for dim, widest in ((1, FRAME_MASK), (2, BAND_MASK)):
        kept = [(_axis(x, dim) - _uniform(x, -1, 1)).abs() >= _uniform(x, 0, widest) for _ in "ab"]
        x = x * (kept[0] & kept[1])
    return x


def mix(x: Tensor, targets: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """Mixup: blend each window, and its (batch, classes) target, with its neighbour's."""
    concentration = x.new_full((len(x), 1), alpha)
    share = torch.distributions.Beta(concentration, concentration, validate_args=False).sample()
    return x.lerp(x.roll(1, 0), share[..., None]), targets.lerp(targets.roll(1, 0), share)
