"""The three sizes of encoder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Size:
    """A Whisper model, and the layers (from 1) that describe speech and other sounds best."""

    name: str
    width: int
    speech_layers: tuple[int, ...]
    sound_layers: tuple[int, ...]

    @property
    def layers(self) -> int:
        """How many layers run."""
        return max(*self.speech_layers, *self.sound_layers)

    @property
    def statistics_file(self) -> Path:
        """What `recipes/encoder_statistics.py` learned for this size."""
        return Path(__file__).parent / "statistics" / f"{self.name}.safetensors"


SIZES = {
    size.name: size
    for size in (
        Size("tiny", 384, speech_layers=(2, 3), sound_layers=(1, 2, 3)),
        Size("base", 512, speech_layers=(3, 4), sound_layers=(2, 3, 4)),
        Size("small", 768, speech_layers=(5, 6), sound_layers=(4, 6)),
    )
}
DEFAULT_SIZE = "small"
CHEAP_SIZE = "tiny"
