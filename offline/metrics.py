"""Scores pooled over people, each with a 95% interval from resampling those people."""

from collections.abc import Sequence

import numpy as np

from ..devices.events import Bools, Floats, Ints

Figure = tuple[float, float, float]
"""A value, and the ends of its interval."""

FEWEST_FOR_INTERVAL = 4
_RESAMPLES = 1000
_BINS = 10


def auc(high: Sequence[Floats], low: Sequence[Floats]) -> Figure:
    """The chance that a value of `high` is above one of `low`, ties counting half. Each has an array per person."""
    ordered = [np.sort(values) for values in low]
    wins = np.array(
        [
            [(below.searchsorted(values, "left") + below.searchsorted(values, "right")).sum() / 2 for below in ordered]
            for values in high
        ]
    )
    draws = _draws(len(high))
    pairs = (draws @ [len(values) for values in high]) * (draws @ [len(values) for values in low])
    return _figure(((draws @ wins) * draws).sum(1), pairs)


def share(hits: Sequence[Bools]) -> Figure:
    draws = _draws(len(hits))
    return _figure(draws @ [person.sum() for person in hits], draws @ [len(person) for person in hits])


def calibration_error(high: Sequence[Floats], low: Sequence[Floats]) -> Figure:
    """The mean gap between P(high) and how often it was so, over ten bins, with both ends given equal weight."""
    draws = _draws(len(high))
    gaps = np.zeros((len(draws), _BINS))
    for truth, people in ((1.0, high), (0.0, low)):
        sums = [np.histogram(values, _BINS, (0.0, 1.0), weights=values - truth)[0] for values in people]
        gaps += (draws @ np.array(sums)) / (draws @ [len(values) for values in people]).clip(1)[:, None]
    return _figure(np.abs(gaps).sum(1), np.full(len(draws), 2.0))


def mean_recall(truths: Sequence[Ints], hits: Sequence[Bools]) -> Figure:
    """Balanced accuracy, or unweighted average recall: over the classes that occur."""
    draws, counts = _draws(len(truths)), _by_class(truths)
    windows, right = draws @ counts, draws @ _by_class(truths, hits)
    return _figure((right / windows.clip(1)).sum(1), (windows > 0).sum(1))


def confidence_error(truths: Sequence[Ints], hits: Sequence[Bools], confidences: Sequence[Floats]) -> Figure:
    """The mean gap between the highest probability and how often that class was right, over ten bins.

    Classes get equal weight, and abstentions (NaN) none.
    """
    weights, draws = 1 / _by_class(truths).sum(0).clip(1), _draws(len(truths))
    gaps, totals = np.zeros((len(truths), _BINS)), np.zeros(len(truths))
    for person, (truth, hit, confidence) in enumerate(zip(truths, hits, confidences, strict=True)):
        given = ~np.isnan(confidence)
        weight, sure = weights[truth[given]], confidence[given]
        gaps[person], totals[person] = (
            np.histogram(sure, _BINS, (0, 1), weights=weight * (sure - hit[given]))[0],
            weight.sum(),
        )
    return _figure(np.abs(draws @ gaps).sum(1), (draws @ totals).clip(1e-12))


def _by_class(truths: Sequence[Ints], counted: Sequence[Bools] | None = None) -> Floats:
    """(people, classes)"""
    classes = 1 + max(truth.max(initial=0) for truth in truths)
    return np.array(
        [np.bincount(truth, counted[at] if counted else None, classes) for at, truth in enumerate(truths)], float
    )


def _draws(people: int) -> Floats:
    """How often each person counts: once in the first row, and at random in the others."""
    resampled = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), _RESAMPLES)
    return np.vstack((np.ones(people), resampled), dtype=np.float64)


def _figure(numerators: Floats, denominators: Floats) -> Figure:
    values = numerators[denominators > 0] / denominators[denominators > 0]
    low, high = np.quantile(values[1:], (0.025, 0.975))
    return round(float(values[0]), 4), round(float(low), 4), round(float(high), 4)
