# ruff: noqa: E402
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from harken.errors import HarkenError
from harken.methods.cnn import augment, recipes
from harken.methods.cnn.architectures import Architecture
from harken.methods.cnn.frontend import SILENCE
from harken.methods.cnn.gradients import Gradients
from harken.methods.cnn.job import Examples, Job
from harken.methods.cnn.networks.build import weights_of
from harken.methods.cnn.optimisers import make_optimisers
from harken.methods.cnn.trainer import Trainer


def job(recipe, seed=0):
    rng = np.random.default_rng(0)
    train, held = (
        Examples(rng.normal(-5, 2, (count, 42, 64)).astype(np.float32), np.arange(count) % 2)
        for count in (20, 9)
    )
    return Job(Architecture("compact"), replace(recipe, batch=8), 2, train, held, seed=seed)


def fitted(job, checkpoint=None):
    trainer = Trainer(job)
    trainer.fit(checkpoint)
    return trainer


def same_weights(one, other):
    theirs = weights_of(other.network)
    return all(np.array_equal(value, theirs[key]) for key, value in weights_of(one.network).items())


@pytest.mark.parametrize(
    "recipe", [recipes.default(20, frames=171, epochs=4), recipes.paper_sounds(4)]
)
def test_a_killed_run_ends_as_an_unbroken_one(recipe, tmp_path):
    def kill(stage, done, total):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(job(recipe)).fit(tmp_path / "run", kill)
    steps, resumed = [], Trainer(job(recipe))
    resumed.fit(tmp_path / "run", lambda stage, done, total: steps.append(done))
    assert steps == list(range(7, 13))
    assert same_weights(resumed, fitted(job(recipe)))


def test_a_run_at_a_constant_rate_can_be_made_longer(tmp_path):
    short = fitted(job(recipes.paper_words(1)), tmp_path / "run")
    longer = fitted(job(recipes.paper_words(3)), tmp_path / "run")
    assert longer.history[0] == short.history[0]
    assert same_weights(longer, fitted(job(recipes.paper_words(3))))
    assert not same_weights(longer, fitted(job(recipes.paper_words(3), seed=1)))


def test_another_runs_checkpoint_is_neither_used_nor_lost(tmp_path):
    path = tmp_path / "run"
    fitted(job(recipes.paper_words(2)), path)
    before = path.read_bytes()
    for other in (job(recipes.paper_words(2), seed=1), job(recipes.paper_words(1))):
        with pytest.raises(HarkenError, match="other data or options"):
            fitted(other, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"my notes", b"PK\3\4 cut short"])
def test_a_file_that_is_no_checkpoint_is_refused(content, tmp_path):
    (tmp_path / "run").write_bytes(content)
    with pytest.raises(HarkenError, match="is not a checkpoint"):
        fitted(job(recipes.paper_words(1)), tmp_path / "run")


def test_early_stopping_keeps_the_best_epoch():
    trainer = fitted(job(replace(recipes.paper_sounds(), patience=2)))
    assert len(trainer.history) == trainer.best_epoch + 2
    assert same_weights(trainer, fitted(job(recipes.paper_sounds(trainer.best_epoch))))


def test_the_papers_two_learning_rates():
    network = Trainer(job(recipes.paper_words())).network
    (sgd,) = make_optimisers(network, recipes.paper_words(), torch.float32)
    settings = {
        id(weight): (group["lr"], group["weight_decay"], group["momentum"])
        for group in sgd.param_groups
        for weight in group["params"]
    }
    for name, weight in network.named_parameters():
        assert settings[id(weight)] == ((0.005, 1e-4, 0.9) if "head" in name else (0.001, 0, 0.9))


def test_training_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    fitted(job(recipes.default(20, frames=42, epochs=1)))
    assert torch.equal(before, torch.get_rng_state())


def test_divergence_is_an_error():
    with pytest.raises(HarkenError, match="diverged"):
        fitted(job(replace(recipes.paper_words(3), rate=1e30, head_rate=1e30)))


def test_warping_keeps_a_word_in_view_unless_asked_for_its_edge():
    torch.manual_seed(0)
    x = torch.full((200, 42, 64), SILENCE)
    x[:, 2:22] = 0
    no, yes = torch.zeros(200, 1, 1, dtype=torch.bool), torch.ones(200, 1, 1, dtype=torch.bool)
    kept, edges = (
        (augment.warp(x, to_edge=edge, backwards=no)[:, :, 30] > -7).sum(1) for edge in (no, yes)
    )
    assert edges.max() <= 10 < kept.min()


@pytest.mark.parametrize("frames", [42, 63, 85])
def test_chatter_joins_short_words_into_speech_that_runs_past_an_edge(frames):
    torch.manual_seed(0)
    x = torch.full((200, frames, 64), SILENCE)
    x[::2, 5:30, :32] = x[1::2, 12:37, 32:] = 0
    made = augment.chatter(x)
    loud = made.amax(2) > SILENCE + 3
    assert (loud[:, 0] | loud[:, -1]).float().mean() > 0.95
    assert loud.float().mean() > 0.7
    assert (made[:, :, [0, -1]].amax(1) > -3).all(1).float().mean() > 0.7
    assert made.min() >= SILENCE
    assert made.max() <= 0


def test_only_words_get_chatter():
    torch.manual_seed(0)
    for frames, share in ((42, 0.175), (171, 0.105)):
        x = torch.zeros(3000, frames, 4)
        _, emptied = augment.vary(x, torch.ones(1, frames, 4), background=True)
        assert emptied.float().mean() == pytest.approx(share, abs=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_cuda_graph_trains_as_eager_code_does():
    graphed, eager = Trainer(job(recipes.paper_words(2))), Trainer(job(recipes.paper_words(2)))
    eager._gradients = Gradients(eager.network, eager.hardware)
    graphed.fit()
    eager.fit()
    for ours, theirs in zip(graphed.history, eager.history, strict=True):
        assert ours.loss == pytest.approx(theirs.loss, rel=0.02)


WORKER = """
import os, sys, harken
model = harken.train(sys.argv[1], method="cnn", epochs=15, checkpoint=sys.argv[2] + "/run")
model.save(f"{sys.argv[2]}/{os.environ['RANK']}.harken")
"""


def test_two_workers_train_one_model(takes, take, tmp_path, monkeypatch):
    import harken

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    (tmp_path / "worker.py").write_text(WORKER)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *local, tmp_path / "worker.py", takes, tmp_path], check=True)
    first, second = (harken.load(tmp_path / f"{rank}.harken") for rank in (0, 1))
    theirs = second.recognizer.network.weights
    for key, value in first.recognizer.network.weights.items():
        assert np.array_equal(value, theirs[key])
    for label in first.labels:
        assert first.classify(take(label, 99), sample_rate=16_000).label == label
