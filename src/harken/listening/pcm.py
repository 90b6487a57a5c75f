"""Raw little-endian PCM, in pieces of any size, as samples."""

from dataclasses import dataclass

import numpy as np

from harken.audio.samples import MAX_CHANNELS, Samples, check_rate, to_mono
from harken.errors import HarkenError

_INTEGER_TYPES = {1: "u1", 2: "<i2", 3: "<i4", 4: "<i4"}


@dataclass(frozen=True)
class PcmFormat:
    """Width is bytes a sample. As in WAV, one-byte samples are unsigned."""

    rate: int
    width: int = 2
    channels: int = 1
    is_float: bool = False

    def __post_init__(self) -> None:
        check_rate(self.rate, name="the rate")
        if not isinstance(self.width, int) or self.width not in _INTEGER_TYPES:
            raise HarkenError(f"the width must be 1 to 4 bytes, not {self.width!r}")
        if not isinstance(self.channels, int) or not 1 <= self.channels <= MAX_CHANNELS:
            raise HarkenError(f"channels must be 1 to {MAX_CHANNELS}, not {self.channels!r}")

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return self.width * self.channels


class PcmDecoder:
    """Holds back the bytes of a sample that a piece ends inside."""

    def __init__(self, pcm: PcmFormat) -> None:
        self._pcm = pcm
        self._rest = b""

    def feed(self, piece: bytes) -> Samples:
        """The (samples,) that piece completes. If they are refused, later ones stay in step."""
        held = self._rest + piece
        whole = len(held) - len(held) % self._pcm.frame_bytes
        data, self._rest = held[:whole], held[whole:]
        if self._pcm.width == 3:
            triples = np.frombuffer(data, np.uint8).reshape(-1, 3)
            data = np.pad(triples, ((0, 0), (1, 0))).tobytes()
        values = np.frombuffer(
            data, "<f4" if self._pcm.is_float else _INTEGER_TYPES[self._pcm.width]
        )
        channels = self._pcm.channels
        return to_mono(values if channels == 1 else values.reshape(-1, channels), name="a chunk")
