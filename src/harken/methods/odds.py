"""Between scores, log odds and probabilities."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def softmax(logits: NDArray[np.floating[Any]]) -> NDArray[np.float32]:
    """The (labels,) probabilities of (labels,) log scores."""
    odds = np.exp(logits - logits.max())
    return np.asarray(odds / odds.sum(), np.float32)


def logit(confidence: float) -> float:
    """The log odds of a confidence, which may be 0 or 1."""
    return math.log(max(confidence, 1e-30)) - math.log(max(1 - confidence, 1e-30))


def logistic(odds: float) -> float:
    """The confidence that these log odds stand for."""
    return 0.5 + 0.5 * math.tanh(odds / 2)
