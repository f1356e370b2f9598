"""From what an EEG or voice model said to the scores on its card."""

from collections.abc import Mapping, Sequence
from functools import partial

from ..models.card import Score, Skill
from .pool import Pool, Trial, grouped
from .tasks import Axis

BALANCED = "balanced accuracy"


def scores(trials: Sequence[Trial], accuracy: str = BALANCED) -> list[Score]:
    """`accuracy` is the field's own name for the mean recall over classes. Thorough rows are also given pooled."""
    found: list[Score] = []
    for of_dataset in grouped(trials, lambda trial: trial.dataset).values():
        for some in grouped(of_dataset, lambda trial: trial.condition).values():
            found += _scores(Pool(some), accuracy, some[0].thorough).values()
    for some in grouped((trial for trial in trials if trial.thorough), lambda trial: trial.condition).values():
        if len({trial.dataset for trial in some}) > 1:
            found += _scores(Pool(some), accuracy, True).values()
    return found


def skills(trials: Sequence[Trial]) -> list[Skill]:
    """From chance at 0 to perfect at 1, for each set of sensors and each output whose interval lies above chance."""
    return [
        Skill(sensors=sorted(sensors), axes=above_chance(_scores(Pool(some), BALANCED, True), some[0].task.vector))
        for sensors, some in grouped((trial for trial in trials if trial.sensors), lambda trial: trial.sensors).items()
    ]


def above_chance(scores: Mapping[str, Score], vector: str | None) -> dict[str, float]:
    """The skill of each output whose interval lies above chance. `vector` is the one that the classes feed."""
    return {
        output: round((score.value - score.chance) / (1 - score.chance), 3)
        for name, score in scores.items()
        if (output := vector if name == "classes" else name) and score.chance and score.interval
        if score.interval[0] > score.chance
    }


def _scores(pool: Pool, accuracy: str, thorough: bool) -> dict[str, Score]:
    task, present = pool.task, set(pool.labels)
    name = accuracy if len(present) > 1 else f"{min(present)} recognised"
    found = {"classes": pool.score(name, Pool.balanced_accuracy, pool.guessing)}
    if not thorough:
        return found
    axes: list[Axis] = [
        axis for axis in task.axes if all(present.intersection(task.at_end(axis, end)) for end in (0, 1))
    ]
    for axis in axes:
        measure = partial(Pool.axis_auc, axis=axis, high=task.at_end(axis, 1), low=task.at_end(axis, 0))
        found[axis] = pool.score(f"{axis} AUC", measure, 0.5)
    found["calibration"] = pool.score("calibration error", Pool.calibration_error)
    for axis in axes:
        measure = partial(Pool.axis_calibration_error, axis=axis)
        found[f"{axis} calibration"] = pool.score(f"{axis} calibration error", measure)
    return found
