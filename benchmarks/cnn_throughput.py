"""Clips trained on each second: harken's trainer beside a plain eager float32 PyTorch loop.

    OMP_NUM_THREADS=1 python benchmarks/cnn_throughput.py densenet121 resnet18 compact

Both have the same network, batch and optimiser, and take turns. A CPU is timed by process time.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch

from harken.methods.cnn import recipes
from harken.methods.cnn.architectures import Architecture
from harken.methods.cnn.job import Examples, Job
from harken.methods.cnn.networks.build import build
from harken.methods.cnn.trainer import Trainer

CLASSES = 10
ROUNDS = 3


def plain_epoch(job: Job, device: torch.device) -> Callable[[], None]:
    frames, bands = job.train.windows.shape[1:]
    network = build(job.architecture, classes=CLASSES, frames=frames, bands=bands).to(device)
    sgd = torch.optim.SGD(network.parameters(), job.recipe.rate, momentum=0.9)
    x = torch.tensor(job.train.windows[:, None], device=device)
    y = torch.tensor(job.train.targets, device=device)

    def epoch() -> None:
        for chosen in torch.randperm(len(x), device=device).split(job.recipe.batch):
            sgd.zero_grad()
            loss = torch.nn.functional.cross_entropy(network(x[chosen]), y[chosen])
            loss.backward()
            sgd.step()
        loss.item()

    return epoch


def compare(name: str, steps: int) -> None:
    recipe, architecture = recipes.paper_words(), Architecture(name)
    clips, frames = steps * recipe.batch, 42 if architecture.min_frames <= 42 else 171
    windows = np.random.default_rng(0).standard_normal((clips, frames, 64), np.float32)
    job = Job(architecture, recipe, CLASSES, Examples(windows, np.arange(clips) % CLASSES))
    trainer = Trainer(job)
    device = trainer.hardware.device
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    speeds = {plain_epoch(job, device): [], trainer.run_epoch: []}
    for _ in range(1 + ROUNDS):
        for epoch, measured in speeds.items():
            started = clock()
            epoch()
            measured.append(clips / (clock() - started))
    plain, ours = (statistics.median(measured[1:]) for measured in speeds.values())
    print(
        f"{name}, {frames} frames, {device.type}, {trainer.hardware.dtype}: "
        f"plain {plain:.0f} clips/s, harken {ours:.0f} clips/s, {ours / plain:.1f}x",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="+")
    parser.add_argument("--steps", type=int, default=50 if torch.cuda.is_available() else 2)
    given = parser.parse_args()
    for network in given.networks:
        compare(network, given.steps)
