import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import harken
from harken.audio.write import write_wav
from harken.data.layouts import read_data
from harken.errors import HarkenError
from harken.methods.base import Stored
from harken.methods.cnn.recognizer import restore

pytest.importorskip("torch")


def train(data, **options):
    return harken.train(data, method="cnn", **{"epochs": 1, **options})


def test_labels_new_takes_of_any_length(model, take):
    for label in model.labels:
        for seconds in (0.6, 1, 7):
            assert model.classify(take(label, 99, seconds), sample_rate=16_000).label == label


def test_runs_without_torch_and_says_how_to_train(model, takes, tmp_path):
    model.save(tmp_path / "m.harken")
    script = f"""
import sys
sys.modules["torch"] = None
import harken
model = harken.load({str(tmp_path / "m.harken")!r})
model.export({str(tmp_path / "m.onnx")!r})
print(model.recognize({str(takes / "hum/0.wav")!r}).text)
harken.train({str(takes)!r}, method="cnn")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "hum\n"
    assert "pip install '.[train]'" in done.stderr


def test_transfers_from_four_seconds_to_one(write_takes, takes, tmp_path):
    sounds = write_takes(tmp_path / "sounds", 2, ["hum", "dip"], seconds=4.5, length=4)
    train(sounds, arch="compact", multiscale=True, recipe="paper").save(tmp_path / "city.harken")
    source = harken.load(tmp_path / "city.harken")
    target = train(takes, init=source, recipe="paper")
    assert (source.info()["window_seconds"], target.info()["window_seconds"]) == (4, 1)
    assert target.info()["multiscale"]
    before, after = source.recognizer.network.weights, target.recognizer.network.weights
    np.testing.assert_allclose(after["0.views.3.weight"], before["0.views.3.weight"], atol=0.01)
    assert after["1.head.bias"].shape == (3,)


@pytest.mark.parametrize("arch", ["SB-CNN", "bcresnet", "resnet18", "densenet121"])
def test_each_kind_of_network_is_saved_as_it_was_trained(arch, write_takes, take, tmp_path):
    import torch

    from harken.methods.cnn.networks.build import build

    data = write_takes(tmp_path, 1, ["hum", "dip"], seconds=2.5)
    recognizer = train(data, arch=arch, multiscale=True, recipe="paper").recognizer
    saved = recognizer.network
    network = build(saved.architecture, classes=2, frames=saved.frames, bands=64).eval()
    network.load_state_dict({key: torch.tensor(value) for key, value in saved.weights.items()})
    window = np.random.default_rng(0).normal(-12, 1, (saved.frames, 64)).astype(np.float32)
    wanted = network(torch.tensor((window - saved.mean) / saved.divisor)[None, None])[0]
    np.testing.assert_allclose(recognizer._logits(window), wanted.detach(), rtol=1e-3, atol=1e-3)


OWN = """
from torch import nn

class Flat(nn.Module):
    def __init__(self, channels, classes, bands):
        super().__init__()
        self.last = nn.Linear(channels * bands, classes)

    def forward(self, x):
        return self.last(x.mean(2).flatten(1))

class Wrong(Flat):
    def forward(self, x):
        return x
"""


def test_a_users_own_network(takes, tmp_path, monkeypatch):
    (tmp_path / "my_networks.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    train(takes, arch="my_networks:Flat", epochs=20).save("own.harken")
    assert harken.load("own.harken").classify(takes / "hum/0.wav").label == "hum"
    with pytest.raises(HarkenError, match="name that with arch"):
        train(takes, init="own.harken")
    with pytest.raises(HarkenError, match="gave shape"):
        train(takes, arch="my_networks:Wrong")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arch": "sbcnn"}, "too short for sbcnn"),
        ({"arch": "vgg"}, "arch must be"),
        ({"arch": "no_such_module:Net"}, "No module named"),
        ({"recipe": "best"}, "recipe must be"),
        ({"epochs": 0}, "epochs must be"),
        ({"recipe": "paper", "noise": "."}, "uses no noise"),
    ],
)
def test_bad_options(takes, options, message):
    with pytest.raises(HarkenError, match=message):
        train(takes, **options)


@pytest.mark.parametrize("options", [{"arch": "resnet18"}, {"multiscale": True}])
def test_init_from_another_architecture(model, takes, options):
    with pytest.raises(HarkenError, match="another architecture: it is compact, not"):
        train(takes, init=model, **options)


def test_a_class_with_no_clips(takes, tmp_path):
    shutil.copytree(takes, tmp_path / "data")
    (tmp_path / "data/empty").mkdir()
    with pytest.raises(HarkenError, match="has no clips"):
        train(tmp_path / "data")
    clips = [replace(c, split="test") if c.label == "hum" else c for c in read_data(takes)]
    with pytest.raises(HarkenError, match="'hum' has no training clips"):
        train(clips)


def test_held_out_clips_do_not_shape_the_model(takes):
    clips = read_data(takes)
    held = [replace(clip, split=split) for clip in clips[::8] for split in ("validation", "test")]
    plain, scored = train(clips), train(clips + held)
    assert plain.classify(clips[0].path) == scored.classify(clips[0].path)
    assert scored.report.estimates[0].total == 6


def test_one_label_with_noise_and_background(write_takes, take, tmp_path):
    from harken.methods.base import TrainOptions
    from harken.methods.cnn.train import train as train_cnn

    clips = read_data(write_takes(tmp_path / "data", 16, ["dip"]))
    write_wav(tmp_path / "other.wav", np.concatenate([take("hum", n) for n in range(9)]), 16_000)
    write_wav(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, 999), 16_000)
    options = TrainOptions(
        noise=tmp_path / "noise.wav", background=(tmp_path / "other.wav",), epochs=40
    )
    model = harken.Model("cnn", train_cnn(clips, options)[0])
    heard = [model.recognize(take(label, 99), sample_rate=16_000).text for label in ("dip", "hum")]
    assert heard == ["dip", ""]


@pytest.mark.parametrize(
    ("settings", "arrays"),
    [
        ({"frames": 10**9}, {}),
        ({"frames": 85}, {}),
        ({}, {"divisor": np.zeros(64, np.float32)}),
        ({}, {"graph": np.arange(99, dtype=np.uint8)}),
        ({}, {"weights/1.head.bias": np.full(4, np.nan, np.float32)}),
        ({}, {"weights/1.head.weight": np.zeros((4, 3), np.float32)}),
    ],
)
def test_a_damaged_model_is_refused(model, settings, arrays):
    stored = model.recognizer.store()
    with pytest.raises(ValueError, match="its"):
        restore(model.recognizer.labels, Stored(stored.settings | settings, stored.arrays | arrays))
