"""From what an EEG or voice model said to the scores on its card. An abstention is an error, and 0 in an AUC."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ..devices.events import Bools, Floats
from ..models.card import Score, Skill
from . import metrics
from .tasks import Task

_Key = TypeVar("_Key")
BALANCED = "balanced accuracy"


@dataclass(frozen=True)
class Trial:
    """What was said about each scored window or clip of one person."""

    dataset: str
    person: str
    condition: str
    task: Task
    targets: Floats
    """Class shares: (rows, classes)."""
    said: Floats
    """The classes' probabilities, then the axes. A row of NaN is an abstention."""
    plain: Floats | None = None
    """The same from logistic regression."""
    sensors: frozenset[str] = frozenset()
    """What was left to the model. Empty for a condition that measures no skill."""
    thorough: bool = False
    """Whether its axes and calibration are reported too."""


def scores(trials: Sequence[Trial], accuracy: str = BALANCED) -> list[Score]:
    """`accuracy` is the field's own name for the mean recall over classes."""
    found: list[Score] = []
    for of_dataset in _grouped(trials, lambda trial: trial.dataset):
        for some in _grouped(of_dataset, lambda trial: trial.condition):
            by_output = _scores(some, accuracy)
            found += by_output.values() if some[0].thorough else [by_output["classes"]]
    return found


def skills(trials: Sequence[Trial]) -> list[Skill]:
    """From chance at 0 to perfect at 1, for each set of sensors and each output whose interval lies above chance."""
    return [
        Skill(sensors=sorted(some[0].sensors), axes=above_chance(_scores(some, BALANCED), some[0].task.vector))
        for some in _grouped((trial for trial in trials if trial.sensors), lambda trial: trial.sensors)
    ]


def above_chance(scores: Mapping[str, Score], vector: str | None) -> dict[str, float]:
    """The skill of each output whose interval lies above chance. `vector` is the one that the classes feed."""
    return {
        output: round((score.value - score.chance) / (1 - score.chance), 3)
        for name, score in scores.items()
        if (output := vector if name == "classes" else name) and score.chance and score.interval
        if score.interval[0] > score.chance
    }


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], _Key]) -> list[list[Trial]]:
    groups: dict[_Key, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return list(groups.values())


def _scores(trials: Sequence[Trial], accuracy: str) -> dict[str, Score]:
    people = [_joined(own) for own in _grouped(trials, lambda trial: trial.person)]
    task, truths = people[0].task, [person.targets.argmax(1) for person in people]
    count, present = len(task.classes), np.unique(np.concatenate(truths))

    offered = np.flatnonzero((np.vstack([person.said for person in people])[:, :count] > 0).any(0))
    guessing = round(float(np.isin(present, offered).mean()) / len(offered), 4) if len(offered) else None

    def hits(said: Sequence[Floats]) -> list[Bools]:
        pairs = zip(said, truths, strict=True)
        return [(rows[:, :count].argmax(1) == truth) & ~np.isnan(rows[:, 0]) for rows, truth in pairs]

    def auc(column: int, high: Floats) -> Callable[[Sequence[Floats]], metrics.Figure]:
        return lambda said: metrics.auc(
            *(
                [np.nan_to_num(rows[high[truth] == end, column]) for rows, truth in zip(said, truths, strict=True)]
                for end in (1, 0)
            )
        )

    def calibration(said: Sequence[Floats]) -> metrics.Figure:
        return metrics.confidence_error(truths, hits(said), [rows[:, :count].max(1) for rows in said])

    computed: dict[str, tuple[str, float | None, Callable[[Sequence[Floats]], metrics.Figure]]] = {
        "classes": (accuracy, guessing, lambda said: metrics.mean_recall(truths, hits(said)))
    }
    if len(present) == 1:
        computed["classes"] = (f"{task.classes[present[0]]} recognised", *computed["classes"][1:])
    for column, (axis, high) in enumerate(task.axes.items(), count):
        if {0, 1} <= set(high[present].tolist()):
            computed[axis] = (f"{axis} AUC", 0.5, auc(column, high))
    computed["calibration"] = ("calibration error", None, calibration)
    plain = [person.plain for person in people if person.plain is not None]
    coverage = metrics.share([~np.isnan(person.said[:, 0]) for person in people])[0]
    found: dict[str, Score] = {}
    for output, (name, chance, compute) in computed.items():
        value, low, high = compute([person.said for person in people])
        found[output] = Score(
            dataset=people[0].dataset,
            condition=people[0].condition,
            metric=name,
            value=value,
            interval=(low, high) if len(people) >= metrics.FEWEST_FOR_INTERVAL else None,
            chance=chance,
            logistic=compute(plain)[0] if len(plain) == len(people) else None,
            coverage=coverage,
            people=len(people),
        )
    return found


def _joined(trials: Sequence[Trial]) -> Trial:
    plain = [trial.plain for trial in trials if trial.plain is not None]
    return replace(
        trials[0],
        targets=np.concatenate([trial.targets for trial in trials]),
        said=np.concatenate([trial.said for trial in trials]),
        plain=np.concatenate(plain) if len(plain) == len(trials) else None,
    )
