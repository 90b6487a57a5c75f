"""The training loop."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from harken.errors import HarkenError
from harken.methods.cnn import augment
from harken.methods.cnn.checkpoint import another_run, load_checkpoint, save_checkpoint
from harken.methods.cnn.frontend import Windows, band_statistics
from harken.methods.cnn.gradients import Gradients, GraphedGradients
from harken.methods.cnn.hardware import Hardware, find_hardware
from harken.methods.cnn.job import Epoch, Job
from harken.methods.cnn.networks.build import build, transfer
from harken.methods.cnn.optimisers import make_optimisers
from harken.results import Progress, no_progress

_PREDICT_BATCH = 64


class Trainer:
    """A network, its optimisers and its data, all on one device."""

    def __init__(self, job: Job, hardware: Hardware | None = None) -> None:
        self.job, self.hardware = job, hardware or find_hardware()
        recipe, device = job.recipe, self.hardware.device
        if device.type == "cpu" and job.architecture.name == "bcresnet":
            # Depthwise layers are slower in bfloat16 there.
            self.hardware = replace(self.hardware, dtype=torch.float32)
        _, frames, bands = job.train.windows.shape
        job.architecture.check_frames(frames)
        self.history: list[Epoch] = []
        self.classes = job.labels + recipe.background
        self.mean, self.divisor = band_statistics(
            job.train.windows, by_variance=recipe.divide_by_variance
        )
        with self._seeded(0):
            self.network = build(job.architecture, classes=self.classes, frames=frames, bands=bands)
        if job.init is not None:
            transfer(self.network, job.init)
        self.network.to(device)
        if not job.architecture.is_custom:  # A user's `view` calls may need the usual layout.
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimisers = make_optimisers(self.network, recipe, self.hardware.dtype)
        self._best: dict[str, Tensor] = {}
        self._windows = torch.as_tensor(job.train.windows, device=device)
        self._targets = torch.as_tensor(job.train.targets, device=device)
        self._mean = torch.as_tensor(self.mean, device=device)
        self._divisor = torch.as_tensor(self.divisor, device=device)
        if recipe.augment:
            bank = augment.noise_bank(job.noise, frames, job.seed)
            self._noise = torch.as_tensor(bank, device=device)
        # Batch norm needs two clips on each worker.
        self._share = max(min(recipe.batch, len(job.train)) // self.hardware.workers, 2)
        self._steps = math.ceil(len(job.train) / (self._share * self.hardware.workers))
        self._gradients = self._fastest_gradients()

    def fit(self, checkpoint: Path | None = None, progress: Progress = no_progress) -> None:
        """Train to the end, from the checkpoint if it exists, and save it after every epoch."""
        run = self.job.fingerprint() if checkpoint else ""
        if checkpoint:
            self._resume(checkpoint, run)
        while not self._finished():
            self.history.append(self.run_epoch(progress))
            if self.job.recipe.patience and self.best_epoch == len(self.history):
                self._best = {k: value.clone() for k, value in self.network.state_dict().items()}
            if checkpoint and self.hardware.rank == 0:
                self._save(checkpoint, run)
        if self._best:
            self.network.load_state_dict(self._best)
        self.hardware.wait()

    @property
    def best_epoch(self) -> int:
        """The epoch, from 1, whose weights are kept."""
        if not self.job.recipe.patience:
            return len(self.history)
        return 1 + int(np.argmax([epoch.validation or 0 for epoch in self.history]))

    def run_epoch(self, progress: Progress = no_progress) -> Epoch:
        """One pass over the training clips. Its chance depends only on the seed and its number."""
        started, cpu_started = time.perf_counter(), time.process_time()
        done, steps = len(self.history) * self._steps, self.job.recipe.epochs * self._steps
        total = torch.zeros((), device=self.hardware.device)
        self.network.train()
        with self._seeded(len(self.history) + 1, self.hardware.rank):
            for step, chosen in enumerate(self._shuffled(), done):
                total += self._gradients(*self._batch(chosen))
                self._update(self.job.recipe.rate_factor((step + 0.5) / steps))
                progress("Training", step + 1, steps)
        loss = total.item() / self._steps
        if not math.isfinite(loss):
            raise HarkenError(f"training {self.job.architecture} diverged; try the other recipe")
        self.hardware.share_statistics(self.network)
        held, accuracy = self.job.validation, None
        if held and self.job.recipe.patience:
            accuracy = float(np.mean(self.predict(held.windows) == held.targets))
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        return Epoch(loss, accuracy, seconds, cpu_seconds)

    def predict(self, windows: Windows) -> NDArray[np.int64]:
        """The (clips,) index of the best label for each window."""
        self.network.eval()
        with torch.no_grad(), self.hardware.autocast():
            parts = torch.split(
                torch.as_tensor(windows, device=self.hardware.device), _PREDICT_BATCH
            )
            logits = [self.network(self._normalised(part)[:, None]) for part in parts]
        return torch.cat(logits)[:, : self.job.labels].argmax(1).cpu().numpy()

    @contextmanager
    def _seeded(self, *stage: int) -> Iterator[None]:
        """Chance that a resumed run repeats, and that leaves the caller's generator alone."""
        device = self.hardware.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            seeds = np.random.SeedSequence([self.job.seed, *stage])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            yield

    def _shuffled(self) -> Tensor:
        """This worker's (steps, share) clips. The last batch is filled up from the first."""
        rng = np.random.default_rng([self.job.seed, len(self.history)])
        shape = (self._steps, self.hardware.workers, self._share)
        order = np.resize(rng.permutation(len(self.job.train)), shape)[:, self.hardware.rank]
        return torch.as_tensor(order, device=self.hardware.device)

    def _normalised(self, windows: Tensor) -> Tensor:
        return (windows - self._mean) / self._divisor

    def _batch(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 1, frames, bands) input and (batch, classes) target probabilities."""
        recipe, x, labels = self.job.recipe, self._windows[chosen], self._targets[chosen]
        if recipe.augment:
            x, emptied = augment.vary(x, self._noise, background=recipe.background)
            x, labels = (
                augment.mask(self._normalised(x)),
                labels.masked_fill(emptied, self.job.labels),
            )
        else:
            x = self._normalised(x)
        targets = functional.one_hot(labels, self.classes) * (1.0 - recipe.smoothing)
        targets += recipe.smoothing / self.classes
        if recipe.mixup:
            x, targets = augment.mix(x, targets, recipe.mixup)
        return x[:, None], targets

    def _update(self, rate_factor: float) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate_factor
            optimiser.step()

    def _fastest_gradients(self) -> Gradients:
        hardware = self.hardware
        # A user's network may branch on its data, which a graph cannot record.
        if (
            hardware.device.type != "cuda"
            or hardware.workers > 1
            or self.job.architecture.is_custom
        ):
            return Gradients(self.network, hardware)
        with self._seeded(0):
            return GraphedGradients(self.network, hardware, *self._batch(self._shuffled()[0]))

    def _finished(self) -> bool:
        recipe, done = self.job.recipe, len(self.history)
        stalled = done and recipe.patience and done - self.best_epoch >= recipe.patience
        return bool(done >= recipe.epochs or stalled)

    def _save(self, path: Path, run: str) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "best": self._best,
            "history": [astuple(epoch) for epoch in self.history],
        }
        save_checkpoint(path, run, state)

    def _resume(self, path: Path, run: str) -> None:
        if state := load_checkpoint(path, run):
            if len(state["history"]) > self.job.recipe.epochs:
                raise another_run(path)
            self.network.load_state_dict(state["network"])
            for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
            self._best = state["best"]
            self.history = [Epoch(*epoch) for epoch in state["history"]]
