"""The model of ordinary speech that words must beat. `recipes/` holds the script that makes it."""

from pathlib import Path

from safetensors.numpy import load_file

from harken.methods.missing_data.mixtures import Mixture

PATH = Path(__file__).with_name("background.safetensors")


def ordinary_speech(rate: int) -> Mixture:
    """A mixture over `Heard.cepstral` at this sample rate."""
    arrays = load_file(PATH)
    return Mixture(*(arrays[f"{name}.{rate}"] for name in Mixture._fields))
