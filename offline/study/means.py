"""Means and differences with 95% intervals from Student's t: over people, or within one person over time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.special

from ...devices.events import Floats

_SHORTEST_BATCH_S, _FEWEST_BATCHES = 20, 4


@dataclass(frozen=True)
class Mean:
    value: float
    error: float = math.nan
    """The standard one; NaN where there is too little to tell."""
    freedom: float = math.nan

    @property
    def interval(self) -> tuple[float, float] | None:
        half = float(quantile(self.freedom)) * self.error
        return None if math.isnan(half) else (self.value - half, self.value + half)

    def __sub__(self, other: Mean) -> Mean:
        """Of independent ones, with Welch's degrees of freedom."""
        variance = self.error**2 + other.error**2
        parts = self.error**4 / self.freedom + other.error**4 / other.freedom
        return Mean(self.value - other.value, variance**0.5, variance**2 / parts if parts else 1.0)


def quantile(freedom: float | Floats) -> Any:
    lib: Any = scipy.special
    return lib.stdtrit(freedom, 0.975)


def known_mean(stretches: Iterable[Floats]) -> float | None:
    values = np.concatenate([np.empty(0), *stretches])
    return float(np.nanmean(values)) if np.isfinite(values).any() else None


def over_units(values: Sequence[float]) -> Mean:
    """Each counts alike."""
    if (count := len(values)) < 2:
        return Mean(values[0])
    return Mean(float(np.mean(values)), float(np.std(values, ddof=1)) / count**0.5, count - 1)


def over_time(blocks: Sequence[Floats], window_s: float) -> Mean | None:
    """Each block has a value for each second.

    Windows overlap, and a body drifts. So the units are batches of a window's length, and they count for as many
    independent ones as their correlation with the next allows.
    """
    if (mean := known_mean(blocks)) is None:
        return None
    size = int(max(_SHORTEST_BATCH_S, window_s))
    batches = (known_mean([part]) for one in blocks for part in np.array_split(one, max(1, len(one) // size)))
    deviations = np.array([value - mean for value in batches if value is not None])
    if (count := len(deviations)) < _FEWEST_BATCHES:
        return Mean(mean)
    squares = float(deviations @ deviations)
    found = max(0.0, float(deviations[1:] @ deviations[:-1]) / (squares or 1.0))
    # Measured around their own mean, few batches seem less alike than they are.
    alike = min(1.0, found + (1 + 4 * found) / count)
    independent = max(2.0, count * (1 - alike) / (1 + alike))
    return Mean(mean, (squares / count / (independent - 1)) ** 0.5, independent - 1)
