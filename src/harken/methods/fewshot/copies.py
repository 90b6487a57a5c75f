"""Make and encode noisy copies of takes. Recent ones are remembered, so retraining is quick."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harken.audio.noise import pick_noise, reverberate, scale_noise, synthetic_noise
from harken.audio.pauses import active_level
from harken.audio.samples import Samples
from harken.features.mel import Frames
from harken.methods.fewshot.encoder import STREAMED, Encoder, Floats, Heard, Windows
from harken.methods.fewshot.frontend import RATE, clip_mel
from harken.methods.fewshot.takes import Take

_SNRS_DB = (16, 8, 1)
_DRY_COPY = 3
_REMEMBERED_BYTES = 200 << 20
Encoded = tuple[Heard, Floats]
"""Steps in half precision, and their moments."""


@dataclass(frozen=True, eq=False)
class Spoiling:
    """The user's noise, if any, and the seed. With a take's audio, they fix its copies."""

    noise: Sequence[Samples]
    seed: int

    @cached_property
    def key(self) -> bytes:
        """The same for the same noise and seed."""
        digest = hashlib.sha256(str(self.seed).encode())
        for recording in self.noise:
            digest.update(recording.tobytes())
        return digest.digest()

    def copy(self, take: Take, number: int) -> Samples:
        """The take itself for number 0, and in more and more noise for 1 to 3."""
        if number == 0:
            return take.samples
        rng = np.random.default_rng([self.seed, number, *take.digest[:8]])
        samples = take.samples
        if number != _DRY_COPY:
            samples = reverberate(samples, _synthetic_room(rng))
        noise = synthetic_noise(len(samples), RATE, rng)
        if self.noise and number > 1:
            chosen = pick_noise(self.noise, len(samples), rng)
            noise = chosen if chosen.std() > 1e-6 else noise
        snr_db = _SNRS_DB[number - 1] + rng.uniform(-3, 3)
        return samples + scale_noise(noise, level=active_level(samples, RATE), snr_db=snr_db)


def _synthetic_room(rng: np.random.Generator) -> Samples:
    time = np.arange(RATE // 2) / RATE
    echo = rng.standard_normal(len(time)) * 10 ** (-3 * time / rng.uniform(0.15, 0.9))
    echo *= 10 ** (rng.uniform(-8, 8) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    return echo.astype(np.float32)


class _Memory:
    """Drops what was used longest ago."""

    def __init__(self) -> None:
        self._entries: OrderedDict[object, Encoded] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: object) -> Encoded | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: object, encoded: Encoded) -> None:
        with self._lock:
            if self._entries.setdefault(key, encoded) is encoded:
                self._bytes += encoded[0].values.nbytes + encoded[1].nbytes
            while self._bytes > _REMEMBERED_BYTES:
                heard, moments = self._entries.popitem(last=False)[1]
                self._bytes -= heard.values.nbytes + moments.nbytes


_memory = _Memory()


def forget_takes() -> None:
    """Drop the remembered takes."""
    global _memory
    _memory = _Memory()


class Copies:
    """Encodes the copies of one take, with each copy's spectrogram made at most once."""

    def __init__(self, take: Take, spoiling: Spoiling) -> None:
        self._take, self._spoiling = take, spoiling
        self._mels: dict[int, Frames] = {}

    def encoded(
        self, number: int, encoder: Encoder, windows: Windows, steps: range | None = None
    ) -> Encoded:
        """One copy, or some of its steps, as the encoder hears it in these windows."""
        key = (
            self._take.digest,
            self._spoiling.key if number else None,
            number,
            encoder.key,
            windows,
            steps,
        )
        if encoded := _memory.get(key):
            return encoded
        if number not in self._mels:
            self._mels[number] = clip_mel(self._spoiling.copy(self._take, number))
        mel = self._mels[number][2 * steps.start : 2 * steps.stop] if steps else self._mels[number]
        # A word can fall anywhere among a stream's windows.
        phase = self._take.digest[number] % windows.kept if windows is STREAMED else 0
        heard, moments = encoder.encode(mel, windows, phase=phase)
        _memory.put(key, encoded := (Heard(heard.values.astype(np.float16)), moments))
        return encoded
