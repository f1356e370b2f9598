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
    return mean_auc([(high, low)])


def mean_auc(contrasts: Sequence[tuple[Sequence[Floats], Sequence[Floats]]]) -> Figure:
    """Over several pairs of `high` and `low`, such as each class and the rest."""
    draws = _draws(len(contrasts[0][0]))
    totals, counts = np.zeros(len(draws)), np.zeros(len(draws))
    for high, low in contrasts:
        above, owners = np.concatenate(high), np.repeat(np.arange(len(high)), [len(values) for values in high])
        ranks = (below.searchsorted(above, "left") + below.searchsorted(above, "right") for below in map(np.sort, low))
        wins = np.column_stack([np.bincount(owners, twice / 2, len(high)) for twice in ranks])
        pairs = (draws @ [len(values) for values in high]) * (draws @ [len(values) for values in low])
        totals += ((draws @ wins) * draws).sum(1) / pairs.clip(1)
        counts += pairs > 0
    return _figure(totals, counts)


def share(hits: Sequence[Bools | Floats]) -> Figure:
    """Or the mean of any values."""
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


def f1(truths: Sequence[Ints], called: Sequence[Ints], among: Sequence[int] | None = None) -> Figure:
    """The mean over the classes that occur, or `among` those. An abstention, -1, is missed and accuses no class."""
    draws, width = _draws(len(truths)), 1 + max(int(truth.max(initial=0)) for truth in truths)
    hits = [truth == answer for truth, answer in zip(truths, called, strict=True)]
    windows, right = draws @ _by_class(truths), draws @ _by_class(truths, hits)
    calls = draws @ np.array([np.bincount(answers[answers >= 0], minlength=width)[:width] for answers in called])
    counted = (windows > 0) & np.isin(np.arange(width), range(width) if among is None else among)
    return _figure((2 * right / (windows + calls).clip(1) * counted).sum(1), counted.sum(1))


def reliability(truths: Sequence[Ints], hits: Sequence[Bools], confidences: Sequence[Floats], priors: Floats) -> Floats:
    """Of each person, in ten bins of the highest probability: the weight, and its products with that and with a hit.

    Classes are weighted by their `priors`, and abstentions (NaN) left out. The shape is (3, people, bins).
    """
    counts = _by_class(truths).sum(0)
    weights, sums = priors[: len(counts)] / counts.clip(1), np.zeros((3, len(truths), _BINS))
    for person, (truth, hit, confidence) in enumerate(zip(truths, hits, confidences, strict=True)):
        given = ~np.isnan(confidence)
        weight, sure = weights[truth[given]], confidence[given].clip(0, 1)
        for at, factor in enumerate((1.0, sure, hit[given])):
            sums[at, person] = np.histogram(sure, _BINS, (0, 1), weights=weight * factor)[0]
    return sums


def confidence_error(sums: Floats) -> Figure:
    """The mean gap between the highest probability and how often that class was right, from `reliability`."""
    draws = _draws(sums.shape[1])
    return _figure(np.abs(draws @ (sums[1] - sums[2])).sum(1), (draws @ sums[0].sum(1)).clip(1e-12))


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
