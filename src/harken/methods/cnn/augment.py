"""Vary a batch of log-mel windows where they already are, with no return to the waveform."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from harken.audio.noise import pick_noise, synthetic_noise
from harken.audio.samples import Samples
from harken.methods.cnn.frontend import (
    LONGEST_WORD_FRAMES,
    MEL,
    POWER_FLOOR,
    SILENCE,
    Windows,
    samples_of,
)

DECIBEL = math.log(10) / 10
STRETCH = 0.2
BAND_SHIFT = 2.5
GAIN_DB = 12.0
COLOUR_DB = 3.0
ECHO_SHARE, NOISE_SHARE = 0.25, 0.5
SNR_DB = (3.0, 40.0)
ALONE_DB = (-10.0, 60.0)
BAND_MASK, FRAME_MASK = 0.12, 0.1
SYLLABLE_FRAMES, SYLLABLE_DB = (6, 14), 10.0
# Each kind of background gets this share of a batch. Words get two more shares, of chatter.
BACKGROUND_SHARE = 0.035
_ALONE, _EDGE, _BACKWARDS, _CHATTER = range(4)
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


def chatter(x: Tensor) -> Tensor:
    """Windows like running speech: syllables cut from the batch, each fading into the next."""
    clips, frames, _ = x.shape
    centre, half = (part.flatten() for part in _sound_span(x))
    length, peak = _uniform(x, *SYLLABLE_FRAMES)[:, 0], x.amax((1, 2))
    place = torch.arange(frames, device=x.device) / length + _uniform(x, 0, 1)[:, 0]
    sources = torch.randint(clips, (clips, frames // SYLLABLE_FRAMES[0] + 3), device=x.device)
    spots, stresses = torch.rand(2, *sources.shape, device=x.device)
    middles = (1 + centre[sources] + 0.8 * (2 * spots - 1) * half[sources]) * (frames - 1) / 2
    gains = peak[:, None] - peak[sources] - stresses * SYLLABLE_DB * DECIBEL
    mixed = torch.zeros_like(x)
    for piece in (place.long(), place.long() + 1):
        frame = (middles.gather(1, piece) + (place - piece) * length).round().clamp(0, frames - 1)
        heard = x[sources.gather(1, piece), frame.long()] + gains.gather(1, piece)[..., None]
        mixed += heard * (1.5 - 2 * (place - piece).abs()).clamp(0, 1)[..., None]
    # Speech may start or stop in the window, but it runs past one of its edges.
    spoken = _axis(x, 1) * _uniform(x, -1, 1).sign() > _uniform(x, -2, 0)
    quiet = x.amin(1, keepdim=True)
    return torch.where(spoken, torch.maximum(mixed, quiet), quiet)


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
    kinds = _CHATTER
    if background and x.shape[1] <= LONGEST_WORD_FRAMES:
        kinds += 2
        x = torch.where((kind >= _CHATTER) & (kind < kinds), chatter(x), x)
    level = x.exp().mean((1, 2), keepdim=True)
    x = warp(x, to_edge=kind == _EDGE, backwards=kind == _BACKWARDS)
    power = echo((x.exp() - POWER_FLOOR).clamp_min(0)) * (kind != _ALONE)
    noise_level = level * (-_uniform(x, *SNR_DB) * DECIBEL).exp() * _chance(x, NOISE_SHARE)
    alone = level * (-_uniform(x, *ALONE_DB) * DECIBEL).exp()
    noise_level = torch.where(kind == _ALONE, alone, noise_level)
    drawn = noise[torch.randint(len(noise), (len(x),), device=x.device)]
    # A recording, and so its noise, may start or end inside the window.
    recorded = (_axis(x, 1) > _uniform(x, -4, 0.2)) & (_axis(x, 1) < _uniform(x, -0.2, 4))
    power = torch.addcmul(power, drawn, noise_level * recorded) * colour(x)
    return (power + POWER_FLOOR).log(), ((kind >= 0) & (kind < kinds)).flatten()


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
