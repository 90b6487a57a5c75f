"""SB-CNN: the three-layer network of Salamon and Bello (2017)."""

from torch import Tensor, nn


class SBCNN(nn.Module):
    """Three unpadded convolutions and two dense layers, whose size follows the input's."""

    def __init__(self, *, channels: int, classes: int, frames: int, bands: int) -> None:
        super().__init__()
        for _ in range(2):
            frames, bands = (frames - 4) // 4, (bands - 4) // 2
        self.features = nn.Sequential(
            nn.Conv2d(channels, 24, 5),
            nn.MaxPool2d((4, 2)),
            nn.ReLU(),
            nn.Conv2d(24, 48, 5),
            nn.MaxPool2d((4, 2)),
            nn.ReLU(),
            nn.Conv2d(48, 48, 5),
            nn.ReLU(),
            nn.Flatten(),
        )
        self.hidden = nn.Sequential(
            nn.Dropout(0.5),
            nn.Linear(48 * (frames - 4) * (bands - 4), 64),
            nn.ReLU(),
            nn.Dropout(0.5),
        )
        self.head = nn.Linear(64, classes)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to (batch, classes) logits."""
        logits: Tensor = self.head(self.hidden(self.features(x)))
        return logits
