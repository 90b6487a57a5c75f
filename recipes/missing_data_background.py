"""Make the mixture of ordinary speech that `missing-data` models use to reject other talk.

    python recipes/missing_data_background.py LIBRISPEECH

LIBRISPEECH is a data folder whose training split is LibriSpeech's dev-clean (Panayotov, Chen, Povey
and Khudanpur; CC BY 4.0).
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from harken.audio.read import read_audio
from harken.data.clip import for_training
from harken.data.layouts import read_data
from harken.methods.missing_data.background import PATH
from harken.methods.missing_data.frontend import RATES, Heard
from harken.methods.missing_data.mixtures import fit_mixture

CLIPS, SECONDS, GAUSSIANS = 400, 2.5, 96


def main(data: Path) -> None:
    """Fit one mixture for each sample rate to the starts of evenly spaced clips."""
    clips = for_training(read_data(data))
    clips = clips[:: max(1, len(clips) // CLIPS)]
    arrays = {}
    for rate in RATES:
        starts = (read_audio(clip.path, rate, max_seconds=SECONDS) for clip in clips)
        frames = np.concatenate([Heard.of(start, rate).cepstral for start in starts])
        for name, values in fit_mixture(frames, GAUSSIANS)._asdict().items():
            arrays[f"{name}.{rate}"] = np.ascontiguousarray(values, np.float32)
    save_file(arrays, PATH)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
