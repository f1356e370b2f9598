"""Turns a model's scores on held-out people into probabilities that mean what they say."""

import numpy as np

from ..devices.events import Floats

_TEMPERATURES = np.geomspace(1, 20, 70)
"""None is below 1: sharpening would rest on too few people."""


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def temperature(logits: Floats, targets: Floats, weights: Floats) -> float:
    """The divisor of `logits` (windows, classes) that makes the class shares `targets` most likely."""
    fits = [weights @ (targets * log_softmax(logits / value)).sum(1) for value in _TEMPERATURES]
    return float(_TEMPERATURES[np.argmax(fits)])
