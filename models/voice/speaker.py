"""The voice's baseline: how far this speaker, microphone and room shift the scores that a model gives.

A window's scores are taken to be its emotion's mean, plus that offset, plus noise of variance 1. The offset and the
speaker's mix of emotions are found together, by expectation and maximisation. So lasting anger is explained as anger,
where a plain running mean would come to call it normal.
"""

import numpy as np

from ...devices.events import Floats
from ..card import Voices

SLOTS = 360
_INDEPENDENT = 0.5
"""Windows overlap, so each counts for this much."""
_MOST = 30.0
"""However many windows there are, they count as no more: a speaker's emotions each have an offset of their own too."""
_EVENNESS = 0.1
"""How far the mix of emotions is pulled towards equal shares."""
_FREEDOM = 8.0
"""Of the offset's prior, a Student's t: a strange microphone shifts the scores far more than a strange speaker."""


def feature_names(count: int) -> tuple[str, ...]:
    """Those that follow the front end's."""
    return tuple(f"speaker.{part}.{at}" for part in ("offset", "variance") for at in range(count))


class Speaker:
    def __init__(self, voices: Voices) -> None:
        self._means, self._spreads = np.array(list(voices.means.values())), np.array(voices.spreads)
        self._scores, self._weights = np.zeros((SLOTS, len(self._spreads))), np.zeros(SLOTS)
        self.offset, self.variance = np.zeros(len(self._spreads)), self._spreads
        self._shares = np.ones(len(self._means))
        self._recorded = 0.0, self.offset
        self.heard = 0

    def add(self, scores: Floats, weight: float) -> None:
        """A window of an unknown emotion."""
        self._scores[self.heard % SLOTS], self._weights[self.heard % SLOTS] = scores, weight
        self.heard += 1
        history, weights = self._scores[: self.heard], self._weights[: self.heard]
        total, pulls = weights.sum(), self._means / (1 + self.variance)
        logits = (history - self.offset) @ pulls.T - 0.5 * (pulls * self._means).sum(1)
        odds = np.exp(logits - logits.max(1, keepdims=True)) * self._shares
        shares = (weights / (total * odds.sum(1))) @ odds
        self._shares = shares + _EVENNESS
        self._settle(_worth(total), weights @ history / total - shares @ self._means)

    def record(self, scores: Floats, weights: Floats) -> None:
        """Windows of neutral speech, in place of all that has been heard."""
        self._recorded = _worth(weights.sum()), weights @ scores / weights.sum() - self._means[0]
        self._shares, self.heard = np.ones(len(self._means)), 0
        for _ in range(5):
            self._settle(0.0, self.offset)

    def _settle(self, worth: float, residual: Floats) -> None:
        strangeness = (_FREEDOM + (self.offset**2 + self.variance) @ (1 / self._spreads)) / (_FREEDOM + len(residual))
        recorded_worth, recorded = self._recorded
        self.variance = 1 / (worth + recorded_worth + 1 / (strangeness * self._spreads))
        self.offset = self.variance * (worth * residual + recorded_worth * recorded)


def _worth(windows: float) -> float:
    return 1 / (1 / (_INDEPENDENT * windows) + 1 / _MOST)
