"""From the modalities' own values to the smoothed ones at the top of an estimate.

Values are averaged, not multiplied as evidence: modalities can share a heart, and no average is surer than its surest
member.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .card import Card

SMOOTHING_S = 3.0
FASTEST_PER_S = 0.25
"""How far an axis that modalities share may move in a second, so that one that comes or goes makes no jump."""
UNTESTED_DEVICE = 0.7
_UNTESTED_SENSORS = 0.5


class Vote(NamedTuple):
    """What a modality says about one output, and its weight from 0 to 1: held-out skill times signal quality."""

    output: str
    values: list[float]
    """One value from -1 to 1 for an axis; probabilities for `emotions` and `quadrants`."""
    weight: float
    modality: str = ""


class Fused(NamedTuple):
    time: float = -math.inf
    outputs: Mapping[str, list[float]] = {}
    confidence: float = 0.0
    voters: Mapping[str, frozenset[str]] = {}
    """The modalities that have had a say in each output since it was last unknown."""


def fuse(state: Fused, time: float, votes: Iterable[Vote]) -> Fused:
    """The next state. An output without votes is unknown at once, and starts afresh when they return."""
    ballots: dict[str, list[Vote]] = {}
    strongest = 0.0
    for vote in votes:
        if vote.weight > 0:
            ballots.setdefault(vote.output, []).append(vote)
            strongest = max(strongest, vote.weight)
    passed_s = time - state.time
    gain, limit = 1 - math.exp(-passed_s / SMOOTHING_S), FASTEST_PER_S * passed_s
    outputs: dict[str, list[float]] = {}
    voters: dict[str, frozenset[str]] = {}
    discord = 0.0
    for output, cast in ballots.items():
        target = cast[0].values
        if len(cast) > 1:
            target, spread = _pool(cast)
            discord = max(discord, spread)
        before = state.outputs.get(output)
        voters[output] = state.voters.get(output, frozenset()).union([vote.modality for vote in cast])
        if before is None:
            outputs[output] = target
        elif len(before) == 1 and len(voters[output]) > 1:
            outputs[output] = [before[0] + max(-limit, min(limit, gain * (target[0] - before[0])))]
        else:
            outputs[output] = [old + gain * (new - old) for old, new in zip(before, target, strict=True)]
    return Fused(time, outputs, strongest * (1 - min(1.0, discord)), voters)


def without(state: Fused, modality: str) -> Fused:
    """Forgets each output in which the modality has had a say."""
    voters = {output: some for output, some in state.voters.items() if modality not in some}
    return state._replace(outputs={output: state.outputs[output] for output in voters}, voters=voters)


def _pool(votes: list[Vote]) -> tuple[list[float], float]:
    """The weighted mean, and the votes' mean distance from it: 1 for two equal votes that are sure of opposites."""
    total = sum(vote.weight for vote in votes)
    mean = [sum(vote.weight * vote.values[at] for vote in votes) / total for at in range(len(votes[0].values))]
    distance = sum(
        vote.weight * abs(own - common) for vote in votes for own, common in zip(vote.values, mean, strict=True)
    )
    return mean, distance / total


def quadrants(outputs: Mapping[str, list[float]]) -> list[float] | None:
    """In the order of `QUADRANTS`: as models predict them, or else the product of the two axes' probabilities."""
    if "quadrants" in outputs or "arousal" not in outputs or "valence" not in outputs:
        return outputs.get("quadrants")
    aroused, pleasant = (1 + outputs["arousal"][0]) / 2, (1 + outputs["valence"][0]) / 2
    return [pleasant * aroused, pleasant * (1 - aroused), (1 - pleasant) * aroused, (1 - pleasant) * (1 - aroused)]


def skill(card: Card, output: str, sensors: frozenset[str]) -> float:
    """The card's skill with the largest tested set of sensors that are all present. 0 keeps an output out."""
    covered = [entry for entry in card.skills if sensors.issuperset(entry.sensors)]
    if covered:
        return max(covered, key=lambda entry: len(entry.sensors)).axes.get(output, 0.0)
    return _UNTESTED_SENSORS * min((entry.axes.get(output, 0.0) for entry in card.skills), default=0.0)
