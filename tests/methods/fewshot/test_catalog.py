import os
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from harken.cli.demo import RECORDINGS
from harken.errors import HarkenError
from harken.methods.fewshot import catalog
from harken.methods.fewshot.convert import encoder_graph
from harken.methods.fewshot.encoder import shared_encoder
from harken.methods.fewshot.frontend import clip_mel
from harken.methods.fewshot.sizes import SIZES
from harken.methods.fewshot.weights import hub_weights
from harken.results import no_progress

TINY = SIZES["tiny"]


@pytest.fixture(scope="module")
def weights():
    return hub_weights("tiny", TINY.layers, no_progress)


@pytest.fixture
def folder(weights, tmp_path, monkeypatch):
    monkeypatch.setenv("HARKEN_CACHE", str(tmp_path / "cache"))
    save_file(
        {f"model.encoder.{name}": np.array(w) for name, w in weights.items()},
        tmp_path / "model.safetensors",
    )
    return tmp_path


def test_a_folder_gives_the_same_encoder_as_the_hub(model, folder):
    assert catalog.pretrained(str(folder), no_progress).encoder is model.recognizer.main.encoder


def test_a_cut_cache_file_is_made_again(folder):
    first = catalog.pretrained(str(folder), no_progress)
    (kept,) = (folder / "cache").iterdir()
    whole = kept.read_bytes()
    kept.write_bytes(whole[: len(whole) // 2])
    del catalog._held[kept]
    assert catalog.pretrained(str(folder), no_progress).encoder is first.encoder
    assert kept.read_bytes() == whole


def test_int8_stays_close_to_float(model, weights, say):
    exact = encoder_graph(TINY, weights, catalog.statistics(TINY), exact=True)
    encoders = (shared_encoder(np.frombuffer(exact, np.uint8)), model.recognizer.main.encoder)
    a, b = (encoder.encode(clip_mel(say("lights on")))[0].vectors for encoder in encoders)
    assert (a * b).sum(axis=1).mean() > 0.95


def test_wrong_encoders_are_named(tmp_path):
    with pytest.raises(HarkenError, match="large: the encoder must be tiny, base, small or"):
        catalog.pretrained("large", no_progress)
    (tmp_path / "model.safetensors").write_text("<html>")
    with pytest.raises(HarkenError, match=r"model\.safetensors: is missing, cut short or not"):
        catalog.pretrained(str(tmp_path), no_progress)


def test_with_no_network_and_no_folder_it_says_what_to_do(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "HARKEN_CACHE": str(tmp_path)}
    command = [
        sys.executable,
        "-c",
        "from harken.cli.main import main; main()",
        "train",
        RECORDINGS / "commands",
    ]
    done = subprocess.run(
        [*command, "-o", tmp_path / "m.harken"],
        env=os.environ | offline,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "--encoder FOLDER" in done.stderr
    assert len(done.stderr.splitlines()) == 1
