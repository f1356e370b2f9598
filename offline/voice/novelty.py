"""How unlike the training speech a window is. The model is less sure of speech from a strange microphone or room."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...devices.events import Floats, Ints
from ..calibration import log_softmax
from .elm import Layer, Singles

FLOOR = 0.01
_DIRECTIONS, _MOST_WINDOWS = 16, 4000
_POWERS, _LEVELS = np.linspace(0, 1, 11), np.geomspace(1, 20, 50)


@dataclass(frozen=True)
class Novelty:
    """The mean square of the standard scores that is left outside their main directions."""

    layer: Layer
    directions: Singles
    """(features, directions)"""

    @classmethod
    def fit(cls, layer: Layer, values: Singles) -> Novelty:
        from sklearn.utils import extmath

        lib: Any = extmath
        standard = layer.standard(values[:: 1 + len(values) // _MOST_WINDOWS])
        count = min(_DIRECTIONS, len(standard) // 4 + 1)
        return cls(layer, lib.randomized_svd(standard, count, n_iter=2, random_state=0)[2].T)

    def __call__(self, values: Singles) -> Floats:
        parts = (self.layer.standard(some) for some in np.array_split(values, 1 + len(values) // _MOST_WINDOWS))
        left = [np.square(standard).sum(1) - np.square(standard @ self.directions).sum(1) for standard in parts]
        return np.concatenate(left).astype(float) / values.shape[1] + FLOOR


@dataclass(frozen=True)
class Temperature:
    """`level` times the novelty to this `power`, and never below 1: sharpening would rest on too few people."""

    level: float = 1.0
    power: float = 0.0

    @classmethod
    def fit(cls, logits: Floats, labels: Ints, weights: Floats, novelty: Floats) -> Temperature:
        """The one that makes the labels most likely."""
        rows = np.arange(len(labels))
        return max(
            (cls(level, power) for power in _POWERS.tolist() for level in _LEVELS.tolist()),
            key=lambda one: float(weights @ log_softmax(logits / one(novelty)[:, None])[rows, labels]),
        )

    def __call__(self, novelty: Floats) -> Floats:
        return np.maximum(1.0, self.level * novelty**self.power)
