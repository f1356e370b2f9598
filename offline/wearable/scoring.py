"""From what a wearable model said to the scores on its card."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...models.card import Score, Skill
from .. import metrics
from ..pool import AS_RECORDED, POOLED, Measure, Pool, Trial, grouped
from ..scoring import above_chance
from ..tasks import WRIST, Axis
from .labels import ACTIVITIES, CLASSES, LABELS, PROTOCOL_CLASSES
from .trials import CONDITIONS, STRAP

_UNSTRESSED = ("calm", "amusement")


@dataclass(frozen=True)
class Metric:
    groups: tuple[tuple[str, ...], ...]
    """The true classes that it compares. It is reported where there are windows of each group."""
    measure: Measure
    chance: float | None = None
    axis: Axis | None = None


def _auc(axis: Axis, high: tuple[str, ...], low: tuple[str, ...]) -> Metric:
    return Metric((high, low), partial(Pool.axis_auc, axis=axis, high=high, low=low), 0.5, axis)


def _called(truth: str, called: str) -> Metric:
    def measure(pool: Pool) -> metrics.Figure:
        return metrics.share([answers == LABELS.index(called) for answers in pool.called])

    return Metric(((truth,),), measure, 1 / len(PROTOCOL_CLASSES))


def _calibration(axis: Axis) -> Metric:
    ends = tuple(tuple(name for name, high in WRIST[axis].items() if high == end) for end in (1, 0))
    return Metric(ends, partial(Pool.axis_calibration_error, axis=axis), axis=axis)


METRICS = {
    "arousal AUC": _auc("arousal", ("stress", "excitement"), (*_UNSTRESSED, "sadness")),
    "valence AUC": _auc("valence", (*_UNSTRESSED, "excitement"), ("stress", "sadness")),
    "valence AUC, amusement against calm": _auc("valence", ("amusement",), ("calm",)),
    "calibration error": Metric((("stress",), CLASSES), Pool.calibration_error),
    **{f"{axis} calibration error": _calibration(axis) for axis in WRIST},
    **{f"{name} recognised": _called(name, name) for name in CLASSES},
    **{f"{name} called stress": _called(name, "stress") for name in ("calm", "exercise", *ACTIVITIES)},
}


def scores(trials: Sequence[Trial]) -> list[Score]:
    """For each dataset, and for all pooled: every metric as recorded, and the main one under each other condition."""
    datasets = grouped(trials, lambda trial: trial.dataset)
    found: list[Score] = []
    for dataset, some in (datasets | {POOLED: list(trials)} if len(datasets) > 1 else datasets).items():
        for name, condition in CONDITIONS.items():
            chosen = [trial for trial in some if trial.condition == name]
            main = "arousal AUC" if condition.sensors else "stress recognised"
            made = (_score(chosen, metric) for metric in (METRICS if name in (AS_RECORDED, STRAP) else [main]))
            found += [score.model_copy(update={"dataset": dataset}) for score in made if score]
    return found


def skills(trials: Sequence[Trial]) -> list[Skill]:
    """2 AUC - 1 for each set of sensors, where the whole interval lies above chance."""
    found: list[Skill] = []
    for name, condition in CONDITIONS.items():
        chosen = [trial for trial in trials if trial.condition == name]
        if by_axis := {str(axis): score for axis in WRIST if (score := _score(chosen, f"{axis} AUC"))}:
            found.append(Skill(sensors=list(condition.sensors), axes=above_chance(by_axis, None)))
    return found


def _score(trials: Sequence[Trial], name: str) -> Score | None:
    metric = METRICS[name]
    # Setting one dataset's amusement against another's calm would measure the difference between their rooms.
    pools = [Pool(some) for some in grouped(trials, lambda trial: trial.dataset).values()]
    complete = [trial for pool in pools if pool and all(map(pool.among, metric.groups)) for trial in pool.trials]
    if not complete:
        return None
    pool = Pool(complete).among([name for group in metric.groups for name in group])
    return pool.score(name, metric.measure, metric.chance, metric.axis)
