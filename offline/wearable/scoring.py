"""From trials to the scores on a card. A window without an estimate is an error in a share, and 0 in an AUC."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...devices.events import Bools, Floats
from ...models.card import Score, Skill
from ...models.model import AXES
from .. import metrics
from .labels import ACTIVITIES, CLASSES, LABELS, PROTOCOL_CLASSES
from .trials import AS_RECORDED, CONDITIONS, STRAP, Outcome, Trial

POOLED = "all"
_UNSTRESSED = ("calm", "amusement")


@dataclass(frozen=True)
class Metric:
    groups: tuple[tuple[str, ...], ...]
    """The true classes that it compares. It is reported where there are windows of each group."""
    compute: Callable[[Sequence[Outcome]], metrics.Figure]
    chance: float | None = None


def _among(outcome: Outcome, classes: tuple[str, ...]) -> Bools:
    return np.isin(outcome.labels, [LABELS.index(name) for name in classes])


def _axis(people: Sequence[Outcome], axis: str, classes: tuple[str, ...]) -> list[Floats]:
    return [outcome.axes[_among(outcome, classes), AXES.index(axis)] for outcome in people]


def _auc(axis: str, high: tuple[str, ...], low: tuple[str, ...]) -> Metric:
    def compute(people: Sequence[Outcome]) -> metrics.Figure:
        above, below = ([np.nan_to_num(values) for values in _axis(people, axis, end)] for end in (high, low))
        return metrics.auc(above, below)

    return Metric((high, low), compute, 0.5)


def _called(truth: str, called: str) -> Metric:
    def compute(people: Sequence[Outcome]) -> metrics.Figure:
        return metrics.share([outcome.called[_among(outcome, (truth,))] == CLASSES.index(called) for outcome in people])

    return Metric(((truth,),), compute, 1 / len(PROTOCOL_CLASSES))


def _calibration(people: Sequence[Outcome]) -> metrics.Figure:
    high, low = (
        [(1 + values[~np.isnan(values)]) / 2 for values in _axis(people, "arousal", (end,))]
        for end in ("stress", "calm")
    )
    return metrics.calibration_error(high, low)


METRICS = {
    "arousal AUC": _auc("arousal", ("stress", "excitement"), (*_UNSTRESSED, "sadness")),
    "valence AUC": _auc("valence", (*_UNSTRESSED, "excitement"), ("stress", "sadness")),
    "valence AUC, amusement against calm": _auc("valence", ("amusement",), ("calm",)),
    "arousal calibration error": Metric((("stress",), ("calm",)), _calibration),
    **{f"{name} recognised": _called(name, name) for name in CLASSES},
    **{f"{name} called stress": _called(name, "stress") for name in ("calm", "exercise", *ACTIVITIES)},
}


def scores(trials: Sequence[Trial]) -> list[Score]:
    """For each dataset, and for all pooled: every metric as recorded, and the main one under each other condition."""
    datasets = list(dict.fromkeys(trial.dataset for trial in trials))
    found: list[Score | None] = []
    for dataset in [*datasets, POOLED] if len(datasets) > 1 else datasets:
        for name, condition in CONDITIONS.items():
            chosen = [trial for trial in trials if trial.condition == name and dataset in (trial.dataset, POOLED)]
            main = "arousal AUC" if condition.sensors else "stress recognised"
            found += [
                _score(chosen, dataset, name, metric)
                for metric in (METRICS if name in (AS_RECORDED, STRAP) else [main])
            ]
    return [score for score in found if score]


def skills(trials: Sequence[Trial]) -> list[Skill]:
    """2 AUC - 1 for each set of sensors, where the whole interval lies above chance."""
    found: list[Skill] = []
    for name, condition in CONDITIONS.items():
        chosen = [trial for trial in trials if trial.condition == name]
        by_axis = {axis: score for axis in AXES if (score := _score(chosen, POOLED, name, f"{axis} AUC"))}
        if by_axis:
            axes = {
                axis: round(2 * score.value - 1, 3)
                for axis, score in by_axis.items()
                if score.interval and score.interval[0] > 0.5
            }
            found.append(Skill(sensors=list(condition.sensors), axes=axes))
    return found


def _score(trials: Sequence[Trial], dataset: str, condition: str, name: str) -> Score | None:
    metric = METRICS[name]
    classes = tuple(name for group in metric.groups for name in group)
    # Setting one dataset's amusement against another's calm would measure the difference between their rooms.
    complete = [{t.dataset for t in trials if _among(t.model, group).any()} for group in metric.groups]
    datasets = complete[0].intersection(*complete)
    trials = [trial for trial in trials if trial.dataset in datasets and _among(trial.model, classes).any()]
    if not trials:
        return None
    people = _by_person([(trial.person, trial.model) for trial in trials])
    value, low, high = metric.compute(people)
    plain = _by_person([(trial.person, trial.logistic) for trial in trials if trial.logistic])
    comparable = all(any(_among(outcome, group).any() for outcome in plain) for group in metric.groups)
    answered = [outcome.called >= 0 if len(metric.groups) == 1 else ~np.isnan(outcome.axes[:, 0]) for outcome in people]
    return Score(
        dataset=dataset,
        condition=condition,
        metric=name,
        value=value,
        interval=(low, high) if len(people) >= metrics.FEWEST_FOR_INTERVAL else None,
        chance=metric.chance,
        logistic=metric.compute(plain)[0] if comparable else None,
        coverage=metrics.share([given[_among(one, classes)] for given, one in zip(answered, people, strict=True)])[0],
        people=len(people),
    )


def _by_person(outcomes: Sequence[tuple[str, Outcome]]) -> list[Outcome]:
    grouped: dict[str, list[Outcome]] = defaultdict(list)
    for person, outcome in outcomes:
        grouped[person].append(outcome)
    return [
        Outcome(
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.called for part in parts]),
            np.concatenate([part.axes for part in parts]),
        )
        for parts in grouped.values()
    ]
