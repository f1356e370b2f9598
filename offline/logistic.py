"""The plain baseline beside each score. scikit-learn is slow to load, so all modules import it only where they fit."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..devices.events import Floats, Ints
from .tasks import Task


@dataclass(frozen=True)
class Logistic:
    task: Task
    model: Any

    @classmethod
    def fit(cls, task: Task, scaled: NDArray[np.floating], labels: Ints, weights: Floats, penalty: float) -> Logistic:
        """`penalty` is set against the mean loss."""
        from sklearn.linear_model import LogisticRegression

        model: Any = LogisticRegression(alpha=penalty, max_iter=100)
        with warnings.catch_warnings(action="ignore"):  # It may stop at max_iter, which bounds its time.
            return cls(task, model.fit(scaled, labels, sample_weight=weights / weights.sum()))

    def predict(self, scaled: NDArray[np.floating]) -> Floats:
        """(windows, classes + axes)"""
        probabilities = np.full((len(scaled), len(self.task.classes)), 1e-12)
        if len(scaled):
            probabilities[:, self.model.classes_] += self.model.predict_proba(scaled)
        return self.task.with_axes(probabilities)
