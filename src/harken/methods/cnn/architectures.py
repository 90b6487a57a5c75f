"""Which networks there are, and what they need. Nothing here imports torch."""

import re
from dataclasses import dataclass

from harken.errors import HarkenError
from harken.methods.cnn.frontend import seconds_of

MULTISCALE = (1, 2, 3, 4)
UNDILATED = (1, 1, 1, 1)
PAPER_NETWORKS = (
    *("sbcnn", "resnet18", "resnet34", "resnet50"),
    *("densenet121", "densenet161", "densenet169"),
)
NETWORKS = (*PAPER_NETWORKS, "bcresnet", "compact")
_MIN_FRAMES = {"sbcnn": 100, "densenet121": 29, "densenet161": 29, "densenet169": 29}


@dataclass(frozen=True)
class Architecture:
    """A network's name, or "module:Class", and the dilations of its input layer, if any."""

    name: str
    dilations: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} with multiscale input" if self.dilations else self.name

    @property
    def is_custom(self) -> bool:
        """Whether building it runs the user's own code."""
        return self.name not in NETWORKS

    @property
    def min_frames(self) -> int:
        """The shortest input that the network takes."""
        return _MIN_FRAMES.get(self.name, 1)

    def check_frames(self, frames: int) -> None:
        """Refuse clips that are too short for the network."""
        if frames < self.min_frames:
            raise HarkenError(
                f"the clips last about {seconds_of(frames):.1f} s, which is too short for "
                f"{self.name}: it needs {seconds_of(self.min_frames):.1f} s; choose another arch"
            )


def network_named(name: str) -> str:
    """The usual spelling of a network's name: densenet121 for DenseNet-121."""
    if ":" in name:
        return name
    plain = re.sub(r"[\s_-]", "", name).lower()
    if plain not in NETWORKS:
        raise HarkenError(f"arch must be {', '.join(NETWORKS)} or module:Class, not {name!r}")
    return plain
