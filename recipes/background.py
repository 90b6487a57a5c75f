"""Learn an encoder's projection, and its centroids of ordinary speech and other sound."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray

from harken.features.mel import Frames
from harken.methods.fewshot.convert import layers_graph
from harken.methods.fewshot.encoder import STREAMED, WHOLE, Floats, shared_encoder
from harken.methods.fewshot.frontend import RATE, clip_mel
from harken.methods.fewshot.sizes import CHEAP_SIZE, Size
from harken.methods.fewshot.sounds import summarise
from harken.methods.fewshot.weights import Weights
from recipes.alignments import SILENCE, Aligned
from recipes.examples import Spoiler, examples

EXAMPLES = 7000
NOISES = 400
DIMENSIONS = 256
SHRINKAGE = 0.3
SPEECH_CENTROIDS, QUIET_CENTROIDS, OTHER_SOUNDS = 896, 128, 96


def learn_background(
    size: Size, weights: Weights, aligned: list[Aligned], spoiler: Spoiler
) -> dict[str, NDArray[Any]]:
    encoder = shared_encoder(np.frombuffer(layers_graph(size, weights), np.uint8))
    layers, states, summaries = [], [], []
    material = [*islice(examples(aligned, spoiler), EXAMPLES), *_noises(spoiler)]
    for number, (mel, said) in enumerate(material):
        windows = STREAMED if size.name == CHEAP_SIZE and number % 2 else WHOLE
        heard, moments = encoder.encode(
            mel, windows, phase=number % 15 if windows is STREAMED else 0
        )
        layers.append(heard.values[::2].copy())
        states.append(said[::2])
        summaries += [summarise(moments)] if number % 8 == 0 or number >= EXAMPLES else []
    x, y = np.concatenate(layers), np.concatenate(states).astype(int)
    mostly_speech = (y != SILENCE) | (np.arange(len(y)) % 10 == 0)
    mean, projection = discriminants(x[mostly_speech], y[mostly_speech])
    vectors = (x - mean) @ projection
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    quiet = k_means(vectors[y == SILENCE], QUIET_CENTROIDS)
    return {
        "mean": mean,
        "projection": projection.astype(np.float16),
        "centroids": np.concatenate(
            [quiet, k_means(vectors[y != SILENCE], SPEECH_CENTROIDS)]
        ).astype(np.float16),
        "quiet_count": np.array([QUIET_CENTROIDS]),
        "other_sounds": k_means(np.array(summaries), OTHER_SOUNDS).astype(np.float16),
    }


def _noises(spoiler: Spoiler) -> Iterator[tuple[Frames, NDArray[np.int16]]]:
    """Noise, music and digital silence with no word in them."""
    for number in range(NOISES):
        noise = spoiler.background(int(RATE * spoiler.rng.uniform(1, 2)))
        if number % 5 == 0:
            noise[spoiler.rng.integers(len(noise)) * (number % 20 > 0) :] = 0
        mel = clip_mel(noise)
        yield mel, np.full(len(mel) // 2, SILENCE, np.int16)


def class_means(x: Floats, y: NDArray[Any], classes: int) -> tuple[Floats, NDArray[Any]]:
    counts = np.bincount(y, minlength=classes)
    members = scipy.sparse.csr_matrix(
        (np.ones(len(y), np.float32), (y, np.arange(len(y)))), (classes, len(y))
    )
    return (members @ x / np.maximum(counts, 1)[:, None]).astype(np.float32), counts


def discriminants(x: Floats, y: NDArray[Any]) -> tuple[Floats, Floats]:
    """The mean, and the directions in which phone states differ most for their inner spread."""
    mean = x.mean(axis=0, dtype=np.float64).astype(np.float32)
    x = x - mean
    means, counts = class_means(x, y, y.max() + 1)
    between = (means.T * counts) @ means / len(x)
    within = x.T @ x / len(x) - between
    within += SHRINKAGE * np.trace(within) / len(within) * np.eye(len(within))
    return mean, scipy.linalg.eigh(between, within)[1][:, ::-1][:, :DIMENSIONS].astype(np.float32)


def k_means(x: Floats, count: int) -> Floats:
    centroids = x[np.random.default_rng(0).choice(len(x), count, replace=False)]
    for _ in range(10):
        nearest = (x @ centroids.T - 0.5 * np.square(centroids).sum(axis=1)).argmax(axis=1)
        means, counts = class_means(x, nearest, count)
        centroids = np.where(counts[:, None] > 0, means, centroids)
    return centroids
