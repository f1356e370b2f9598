"""The extreme learning machine: one wide random layer beside direct links, solved in closed form from sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from ...devices.events import Floats, Ints

Singles = NDArray[np.float32]

CLIP = 6.0
_INPUTS = 512
"""The random layer sees the first so many features. The others have direct links only."""
_AT_ONCE = 2048


@dataclass(frozen=True)
class Layer:
    """All that comes before the output weights."""

    centre: Singles
    scale: Singles
    signs: NDArray[np.int8]
    """(inputs, width)"""
    gain: float
    bias: Singles
    height: float
    """Of the random units against the direct links."""

    @classmethod
    def fit(cls, values: Singles, width: int, gain: float, height: float, seed: int) -> Layer:
        rng, inputs = np.random.default_rng(seed), min(_INPUTS, values.shape[1])
        signs = rng.choice(np.array((-1, 1), np.int8), (inputs, width))
        deviation = values.std(0)
        scale = np.divide(1, np.where(deviation > 1e-6, deviation, np.inf), dtype=np.float32)
        return cls(values.mean(0), scale, signs, gain / inputs**0.5, rng.normal(size=width).astype(np.float32), height)

    def standard(self, values: Singles) -> Singles:
        return ((values - self.centre) * self.scale).clip(-CLIP, CLIP)

    def __call__(self, values: Singles) -> Singles:
        """The standard scores, the random units, and a constant that is too large to feel the penalty."""
        standard = self.standard(values)
        hidden = np.tanh(standard[:, : len(self.signs)] @ self.signs.astype(np.float32) * self.gain + self.bias)
        return np.hstack((standard, hidden * self.height, np.full((len(values), 1), 10)), dtype=np.float32)

    def through(self, weights: Floats, values: Singles) -> Floats:
        return np.concatenate([self(values[at : at + _AT_ONCE]) @ weights for at in range(0, len(values), _AT_ONCE)])


@dataclass(frozen=True)
class Sums:
    """HᵀH and HᵀT. Those of two sets of windows add up to those of both."""

    gram: Singles
    moments: Singles

    @classmethod
    def of(cls, layer: Layer, values: Singles, labels: Ints, weights: Floats, classes: int) -> Sums:
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        rows = layer(values) * roots
        return cls(rows.T @ rows, rows.T @ (np.eye(classes, dtype=np.float32)[labels] * roots))

    @classmethod
    def total(cls, parts: Sequence[Sums]) -> Sums:
        gram, moments = parts[0].gram.copy(), parts[0].moments.copy()
        for part in parts[1:]:
            gram += part.gram
            moments += part.moments
        return cls(gram, moments)

    def solve(self, penalty: float) -> Floats:
        """The output weights (HᵀH + penalty I)⁻¹ HᵀT. It uses up the sums."""
        linalg: Any = scipy.linalg
        self.gram[np.diag_indices_from(self.gram)] += penalty
        factor = linalg.cho_factor(self.gram.T, overwrite_a=True, check_finite=False)
        return linalg.cho_solve(factor, self.moments, check_finite=False).astype(float)
