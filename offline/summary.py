"""The figures that `evaluate` leads with, each beside its interval, chance and logistic regression."""

from typing import Any

import numpy as np

from ..devices.events import Ints
from . import metrics
from .pool import Measure, Pool, grouped

NO_ESTIMATE = "no estimate"


def _auc(pool: Pool) -> metrics.Figure:
    """The mean of each class against the rest."""
    rows = [np.nan_to_num(some, nan=1 / max(1, len(pool.offered))) for some in pool.probabilities]
    pairs = list(zip(rows, pool.truths, strict=True))
    return metrics.mean_auc(
        [
            ([some[truth == at, at] for some, truth in pairs], [some[truth != at, at] for some, truth in pairs])
            for at in pool.present
        ]
    )


MEASURES: dict[str, Measure] = {
    "accuracy": lambda pool: metrics.share(pool.hits),
    "balanced_accuracy": Pool.balanced_accuracy,
    "macro_f1": lambda pool: metrics.f1(pool.truths, pool.called),
    "auc": _auc,
    "calibration_error": Pool.calibration_error,
    "coverage": Pool.coverage,
}


def figures_of(pool: Pool) -> dict[str, Any]:
    """A figure that these windows cannot give is None."""
    counts, logistic = np.bincount(np.concatenate(pool.truths)), pool.logistic
    undefined = ["auc"] * (len(pool.present) < 2) + ["calibration_error"] * (not pool.coverage()[0])
    figures = {name: measure(pool) for name, measure in MEASURES.items() if name not in undefined}
    # Accuracy by always naming the commonest class, and F1 by guessing each as often as it occurs.
    chance = {
        "accuracy": round(float(counts.max() / counts.sum()), 4),
        "balanced_accuracy": pool.guessing,
        "macro_f1": round(1 / len(pool.present), 4),
        "auc": 0.5,
    }
    return {
        **{name: figures[name][0] if name in figures else None for name in MEASURES},
        "people": len(pool),
        "windows": int(counts.sum()),
        "intervals": {name: pool.interval(figures[name]) if name in figures else None for name in MEASURES},
        "chance": {name: chance.get(name) for name in MEASURES},
        "logistic": {
            name: measure(logistic)[0] if logistic and name in figures else None for name, measure in MEASURES.items()
        },
    }


def confusion_of(pool: Pool) -> dict[str, dict[str, int]]:
    """For each true class, how often each answer was given."""
    truths, called, classes = np.concatenate(pool.truths), np.concatenate(pool.called), pool.task.classes
    answers: Ints = np.concatenate((np.union1d(pool.present, pool.offered), [-1]))
    return {
        classes[truth]: {(*classes, NO_ESTIMATE)[at]: int(((truths == truth) & (called == at)).sum()) for at in answers}
        for truth in pool.present
    }


def summary_of(pool: Pool) -> dict[str, Any]:
    datasets = grouped(pool.trials, lambda trial: trial.dataset)
    weights, sure, right = pool.reliability().sum(1).tolist()
    return figures_of(pool) | {
        "datasets": {name: figures_of(Pool(some)) for name, some in datasets.items()} if len(datasets) > 1 else {},
        "confusion": confusion_of(pool),
        "reliability": [
            {"share": round(mass / sum(weights), 4), "probability": round(a / mass, 4), "right": round(b / mass, 4)}
            for mass, a, b in zip(weights, sure, right, strict=True)
            if mass
        ],
        "per_person": [_of_person(Pool([trial])) for trial in pool.trials],
    }


def _of_person(own: Pool) -> dict[str, Any]:
    logistic = own.logistic
    return {
        "person": own.trials[0].person,
        "windows": len(own.truths[0]),
        **{name: MEASURES[name](own)[0] for name in ("accuracy", "balanced_accuracy", "coverage")},
        "logistic_balanced_accuracy": logistic.balanced_accuracy()[0] if logistic else None,
    }
