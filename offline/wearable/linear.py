"""The linear parts of training: weights, scaling, feature selection, the calm rule and the plain baseline."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...devices.events import Bools, Floats, Ints
from ...models.wearable import baseline
from ..logistic import Logistic
from .windows import VARIATIONS, View, Windows, stack

CLIP = 4.0
CALM_ADMITTED = 0.96
_PENALTY = 0.02
_UNAROUSED = ("calm", "amusement", "sadness")


def balance(windows: Windows) -> Floats:
    """Weights that sum to 1: classes by their priors, their variations by share, then datasets and people alike."""
    labelled = windows.labels >= 0
    keys = np.column_stack((windows.labels, windows.variations, windows.datasets, windows.people))[labelled]
    cells, cell_of, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    shares = np.ones(len(cells))
    # From the inside out: each group is scaled to 1, and then to its share of the group above it.
    of_variation, of_class = np.array(list(VARIATIONS.values()))[cells[:, 1]], windows.task.priors[cells[:, 0]]
    for depth, share in ((3, 1.0), (2, of_variation), (1, of_class)):
        group_of = np.unique(cells[:, :depth], axis=0, return_inverse=True)[1]
        shares *= share / np.bincount(group_of, shares)[group_of]
    weights = np.zeros(len(labelled))
    weights[labelled] = (shares / sizes)[cell_of]
    return weights / weights.sum()


@dataclass(frozen=True)
class Scaler:
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, values: Floats, weights: Floats) -> Scaler:
        known = ~np.isnan(values) * weights[:, None]
        total = known.sum(0) + 1e-12
        centre = np.nansum(values * known, 0) / total
        scale = np.sqrt(np.nansum((values - centre) ** 2 * known, 0) / total)
        return cls(centre, np.where(scale > 1e-6, scale, 1.0))

    def __call__(self, values: Floats) -> Floats:
        """Standard scores, with a missing feature at the centre."""
        return np.nan_to_num((values - self.centre) / self.scale).clip(-CLIP, CLIP)


def select_features(scaled: Floats, windows: Windows, weights: Floats, strength: float, seed: int) -> Ints:
    """The columns that an L1 linear SVM keeps for any class in any variation, and those that say what is missing."""
    from sklearn.svm import LinearSVC

    rng = np.random.default_rng(seed)
    kept: Bools = np.array([name.startswith("has_") for name in windows.names])
    for variation in np.unique(windows.variations[weights > 0]):
        share = weights * (windows.variations == variation)
        rows = rng.choice(len(share), 2000, p=share / share.sum())
        if len(np.unique(windows.labels[rows])) > 1:
            svm: Any = LinearSVC(C=strength, penalty="l1", tol=1e-2, max_iter=10_000, random_state=seed)
            kept |= (svm.fit(scaled[rows], windows.labels[rows]).coef_ != 0).any(0)
    return np.flatnonzero(kept | (not kept.any()))


@dataclass(frozen=True)
class Plain:
    """The baseline beside each score: logistic regression on the same windows, features and weights as the GCN."""

    scaler: Scaler
    logistic: Logistic

    @classmethod
    def fit(cls, windows: Windows) -> Plain:
        windows = windows.of(windows.labels >= 0)
        weights = balance(windows)
        scaler = Scaler.fit(windows.values, weights)
        return cls(scaler, Logistic.fit(windows.task, scaler(windows.values), windows.labels, weights, _PENALTY))

    def predict(self, values: Floats) -> Floats:
        return self.logistic.predict(self.scaler(values))


def fit_direct(scaled: Floats, windows: Windows, weights: Floats) -> Floats:
    """Logistic regressions, for the classes and for each axis: (features + 1, classes + axes), with the bias last."""

    def fitted(rows: Bools, labels: Ints, shares: Floats, count: int) -> Floats:
        """The logits of `count` labels. One that no window has gets one that never wins."""
        found = np.zeros((scaled.shape[1] + 1, count))
        found[-1] = np.where(np.isin(range(count), labels[rows]), 0.0, -20.0)
        if len(np.unique(labels[rows])) > 1:
            model = Logistic.fit(windows.task, scaled[rows], labels[rows], shares[rows], _PENALTY).model
            solved: Floats = np.vstack((model.coef_.T, model.intercept_))
            found[:, model.classes_] = solved if solved.shape[1] > 1 else solved * (-0.5, 0.5)
        return found

    columns = [fitted(weights > 0, windows.labels, weights, len(windows.task.classes))]
    for high in windows.task.axes.values():
        ends = np.nan_to_num(high, nan=-1).astype(np.int64)[windows.labels]
        rows = (weights > 0) & (ends >= 0)
        totals = np.bincount(ends[rows], weights[rows], 2).clip(1e-12)
        columns.append(np.diff(fitted(rows, ends, weights / totals[ends], 2)))
    return np.hstack(columns)


def fit_calm_rule(views: Sequence[View]) -> baseline.CalmRule:
    """Logistic regression of stress and exercise against the rest, cut where it admits most calm windows."""
    from sklearn.linear_model import LogisticRegression

    windows = stack(views, [view.features for view in views])
    windows = windows.of(windows.labels >= 0)
    weights, absolute = balance(windows), windows.values[:, baseline.ABSOLUTE_COLUMNS]
    scaler, names = Scaler.fit(absolute, weights), np.array(windows.task.classes)[windows.labels]
    model: Any = LogisticRegression(alpha=_PENALTY, max_iter=500, tol=1e-5)
    slopes = model.fit(scaler(absolute), ~np.isin(names, _UNAROUSED), sample_weight=weights).coef_[0] / scaler.scale
    calm = names == "calm"
    scores = np.nansum((absolute[calm] - scaler.centre) * slopes, 1)
    threshold = np.quantile(scores, CALM_ADMITTED, weights=weights[calm], method="inverted_cdf")
    with warnings.catch_warnings(action="ignore"):  # A sensor may be missing throughout.
        population: Floats = np.nanmedian(windows.values[calm][:, baseline.RELATIVE_COLUMNS], 0)
    population[: len(baseline.PERSONAL)] = np.nan
    return baseline.CalmRule(scaler.centre, slopes, float(threshold), population)
