"""The linear parts of training: weights, scaling, feature selection, the calm rule and the plain baseline."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ...devices.events import Bools, Floats, Ints
from ...models.wearable import baseline
from .labels import AXES, CLASSES
from .windows import VARIATIONS, View, Windows, stack

PRIORS = np.array(
    [{"amusement": 0.08, "exercise": 0.1, "excitement": 0.2, "sadness": 0.2}.get(name, 0.4) for name in CLASSES]
)
"""The class shares that probabilities assume. Amusement is kept rare: at the wrist it looks much like calm."""
CLIP = 4.0
CALM_ADMITTED = 0.96
_CALM, _AMUSEMENT, _SADNESS = (CLASSES.index(name) for name in ("calm", "amusement", "sadness"))


def balance(windows: Windows) -> Floats:
    """Weights that sum to 1: classes by PRIORS, their variations by share, then datasets and people alike."""
    labelled = windows.labels >= 0
    keys = np.column_stack((windows.labels, windows.variations, windows.datasets, windows.people))[labelled]
    cells, cell_of, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    shares = np.ones(len(cells))
    # From the inside out: each group is scaled to 1, and then to its share of the group above it.
    for depth, share in ((3, 1.0), (2, np.array(list(VARIATIONS.values()))[cells[:, 1]]), (1, PRIORS[cells[:, 0]])):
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
    def fit(cls, values: Floats, weights: Floats) -> "Scaler":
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
    rng = np.random.default_rng(seed)
    kept: Bools = np.array([name.startswith("has_") for name in baseline.NAMES])
    for variation in np.unique(windows.variations[weights > 0]):
        share = weights * (windows.variations == variation)
        rows = rng.choice(len(share), 2000, p=share / share.sum())
        if len(np.unique(windows.labels[rows])) > 1:
            svm: Any = LinearSVC(C=strength, penalty="l1", tol=1e-2, max_iter=10_000, random_state=seed)
            kept |= (svm.fit(scaled[rows], windows.labels[rows]).coef_ != 0).any(0)
    return np.flatnonzero(kept)


def fit_logistic(scaled: Floats, labels: Ints | Bools, weights: Floats) -> Any:
    used = weights > 0
    model: Any = LogisticRegression(C=50.0, max_iter=500, tol=1e-5)
    return model.fit(scaled[used], labels[used], sample_weight=weights[used] / weights.sum())


@dataclass(frozen=True)
class Logistic:
    """The plain baseline beside each score: the same windows, features and weights as the GCN."""

    scaler: Scaler
    model: Any

    @classmethod
    def fit(cls, windows: Windows) -> "Logistic":
        weights = balance(windows)
        scaler = Scaler.fit(windows.values, weights)
        return cls(scaler, fit_logistic(scaler(windows.values), windows.labels, weights))

    def predict(self, values: Floats) -> tuple[Ints, Floats]:
        """The most probable class (windows,), and AXES at equal priors (windows, 2)."""
        classes: Ints = self.model.classes_
        probabilities = self.model.predict_proba(self.scaler(values))
        axes: list[Floats] = []
        for ends in AXES.values():
            end_of = np.array([ends.get(name, -1) for name in CLASSES])[classes]
            low, high = (probabilities @ (end_of == end) / (PRIORS[classes] @ (end_of == end)) for end in (0, 1))
            axes.append((high - low) / (high + low))
        return classes[probabilities.argmax(1)], np.column_stack(axes)


def fit_calm_rule(views: Sequence[View]) -> baseline.CalmRule:
    """Logistic regression of stress and exercise against the rest, cut where it admits most calm windows."""
    windows = stack(views, [view.features.values for view in views])
    weights, absolute = balance(windows), windows.values[:, baseline.ABSOLUTE_COLUMNS]
    scaler = Scaler.fit(absolute, weights)
    model = fit_logistic(scaler(absolute), ~np.isin(windows.labels, (_CALM, _AMUSEMENT, _SADNESS)), weights)
    slopes = model.coef_[0] / scaler.scale
    calm = windows.labels == _CALM
    scores = np.nansum((absolute[calm] - scaler.centre) * slopes, 1)
    threshold = np.quantile(scores, CALM_ADMITTED, weights=weights[calm], method="inverted_cdf")
    with warnings.catch_warnings(action="ignore"):  # A sensor may be missing throughout.
        population: Floats = np.nanmedian(windows.values[calm][:, baseline.RELATIVE_COLUMNS], 0)
    population[: len(baseline.PERSONAL)] = np.nan
    return baseline.CalmRule(scaler.centre, slopes, float(threshold), population)
