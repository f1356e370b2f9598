"""Logistic regression on the same front end, on one window of each clip, and without a baseline."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...devices.events import Floats
from ...models.estimate import EMOTIONS
from ..logistic import Logistic
from ..tasks import Task
from .clips import Clip
from .elm import Layer, Singles

PENALTY = 2e-5
"""For each feature."""


@dataclass(frozen=True)
class Plain:
    layer: Layer
    logistic: Logistic

    @classmethod
    def fit(cls, clips: Sequence[Clip], layer: Layer, acted: tuple[str, ...]) -> Plain:
        rng, counts = np.random.default_rng(0), Counter(clip.label for clip in clips)
        windows = [(clip.label, np.vstack((clip.clean.values, clip.varied))) for clip in clips]
        labels, values = zip(*((label, rng.choice(rows)) for label, rows in windows if len(rows)), strict=True)
        scaled, weights = layer.standard(np.array(values)), np.array([1 / counts[label] for label in labels])
        indices = np.array([acted.index(label) for label in labels])
        return cls(layer, Logistic.fit(Task(acted, {}), scaled, indices, weights, PENALTY * scaled.shape[1]))

    def acted(self, values: Singles) -> Floats:
        return self.logistic.predict(self.layer.standard(values))

    def emotions(self, values: Singles) -> Floats:
        """In the model's columns: its emotions, then the axes."""
        task = Task(tuple(name for name in self.logistic.task.classes if name in EMOTIONS))
        shares = self.acted(values)[:, : len(task.classes)]
        return task.with_axes(shares / shares.sum(1, keepdims=True))
