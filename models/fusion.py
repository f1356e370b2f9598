"""From the modalities' own values to the smoothed ones at the top of an estimate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .card import Card
from .estimate import DIGITS

SMOOTHING_S = 3.0
UNTESTED_DEVICE = 0.7
_UNTESTED_SENSORS = 0.5


class Vote(NamedTuple):
    """A modality's value on one axis, and its weight from 0 to 1: held-out skill times signal quality."""

    value: float
    weight: float


class Fused(NamedTuple):
    time: float = -math.inf
    arousal: float | None = None
    valence: float | None = None
    confidence: float = 0.0


def fuse(state: Fused, time: float, arousal: Sequence[Vote], valence: Sequence[Vote]) -> Fused:
    """The next state. An axis without votes is unknown at once, and starts afresh when they return."""
    kept = math.exp((state.time - time) / SMOOTHING_S)
    return Fused(
        time,
        _smooth(state.arousal, arousal, kept),
        _smooth(state.valence, valence, kept),
        max([vote.weight for vote in arousal or valence], default=0.0),
    )


def _smooth(before: float | None, votes: Sequence[Vote], kept: float) -> float | None:
    total = weights = 0.0
    for value, weight in votes:
        total += value * weight
        weights += weight
    if not weights:
        return None
    return total / weights if before is None else kept * before + (1 - kept) * total / weights


def quadrants(arousal: float, valence: float) -> dict[str, float]:
    """The product of the two axes' probabilities."""
    aroused, pleasant = (1 + arousal) / 2, (1 + valence) / 2
    return {
        "hvha": round(pleasant * aroused, DIGITS),
        "hvla": round(pleasant * (1 - aroused), DIGITS),
        "lvha": round((1 - pleasant) * aroused, DIGITS),
        "lvla": round((1 - pleasant) * (1 - aroused), DIGITS),
    }


def skill(card: Card, axis: str, sensors: frozenset[str]) -> float:
    """The card's skill with the largest tested set of sensors that are all present. 0 keeps an axis out."""
    covered = [entry for entry in card.skills if sensors.issuperset(entry.sensors)]
    if covered:
        return max(covered, key=lambda entry: len(entry.sensors)).axes.get(axis, 0.0)
    return _UNTESTED_SENSORS * min((entry.axes.get(axis, 0.0) for entry in card.skills), default=0.0)
