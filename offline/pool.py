"""What was said about the scored windows of several people. An abstention is an error, and undecided in an AUC."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..devices.events import Bools, Floats, Ints
from ..models.card import Score
from . import metrics
from .tasks import Axis, Task

AS_RECORDED, POOLED = "as recorded", "all"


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
    """The classes' probabilities, then the axes. NaN is an abstention."""
    plain: Floats | None = None
    """The same from logistic regression."""
    sensors: frozenset[str] = frozenset()
    """What was left to the model. Empty for a condition that measures no skill."""
    thorough: bool = False
    """Whether its axes and calibration are reported too."""
    main: bool = False
    """Whether it is the one that `evaluate` leads with."""
    graph: tuple[list[str], Floats] | None = None
    """The nodes of an EEG model that were present, and the mean weights between them."""

    def rows(self, chosen: Bools) -> Trial:
        plain = None if self.plain is None else self.plain[chosen]
        return replace(self, targets=self.targets[chosen], said=self.said[chosen], plain=plain)


def grouped[Key](trials: Iterable[Trial], key: Callable[[Trial], Key]) -> dict[Key, list[Trial]]:
    groups: dict[Key, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


Measure = Callable[["Pool"], metrics.Figure]


class Pool:
    """Its lists have an entry for each person who has a window."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        filled = (trial for trial in trials if len(trial.said))
        self.trials = [_joined(own) for own in grouped(filled, lambda trial: trial.person).values()]
        self.truths: list[Ints] = [trial.targets.argmax(1) for trial in self.trials]

    def __len__(self) -> int:
        return len(self.trials)

    @property
    def task(self) -> Task:
        return self.trials[0].task

    @property
    def present(self) -> Ints:
        """The classes that some window has."""
        return np.unique(np.concatenate(self.truths))

    @property
    def labels(self) -> list[str]:
        """The names of those."""
        return [name for at, name in enumerate(self.task.classes) if at in self.present]

    @property
    def probabilities(self) -> list[Floats]:
        return [trial.said[:, : len(self.task.classes)] for trial in self.trials]

    @property
    def called(self) -> list[Ints]:
        """The most probable class, or -1."""
        return [np.where(np.isnan(rows[:, 0]), -1, rows.argmax(1)) for rows in self.probabilities]

    @property
    def hits(self) -> list[Bools]:
        return [answers == truth for answers, truth in zip(self.called, self.truths, strict=True)]

    @property
    def offered(self) -> Ints:
        """The classes among which the model chose."""
        return np.flatnonzero((np.vstack(self.probabilities) > 0).any(0))

    @property
    def guessing(self) -> float | None:
        """The balanced accuracy of a guess among those."""
        offered = self.offered
        return round(float(np.isin(self.present, offered).mean()) / len(offered), 4) if len(offered) else None

    @property
    def logistic(self) -> Pool | None:
        plain = [replace(trial, said=trial.plain, plain=None) for trial in self.trials if trial.plain is not None]
        return Pool(plain) if len(plain) == len(self) else None

    def among(self, classes: Collection[str]) -> Pool:
        return Pool(trial.rows(rows) for trial, rows in zip(self.trials, self._of(classes), strict=True))

    def column(self, axis: Axis) -> int:
        return len(self.task.classes) + list(self.task.axes).index(axis)

    def values(self, axis: Axis, classes: Collection[str]) -> list[Floats]:
        column = self.column(axis)
        return [trial.said[rows, column] for trial, rows in zip(self.trials, self._of(classes), strict=True)]

    def balanced_accuracy(self) -> metrics.Figure:
        return metrics.mean_recall(self.truths, self.hits)

    def reliability(self) -> Floats:
        sure = [rows.max(1) for rows in self.probabilities]
        return metrics.reliability(self.truths, self.hits, sure, self.task.priors)

    def calibration_error(self) -> metrics.Figure:
        return metrics.confidence_error(self.reliability())

    def coverage(self, column: int = 0) -> metrics.Figure:
        return metrics.share([~np.isnan(trial.said[:, column]) for trial in self.trials])

    def axis_auc(self, axis: Axis, high: Collection[str], low: Collection[str]) -> metrics.Figure:
        above, below = ([np.nan_to_num(values) for values in self.values(axis, end)] for end in (high, low))
        return metrics.auc(above, below)

    def axis_calibration_error(self, axis: Axis) -> metrics.Figure:
        high, low = (
            [(1 + values[~np.isnan(values)]) / 2 for values in self.values(axis, self.task.at_end(axis, end))]
            for end in (1, 0)
        )
        return metrics.calibration_error(high, low)

    def interval(self, figure: metrics.Figure) -> tuple[float, float] | None:
        return figure[1:] if len(self) >= metrics.FEWEST_FOR_INTERVAL else None

    def score(self, metric: str, measure: Measure, chance: float | None = None, axis: Axis | None = None) -> Score:
        figure, logistic, datasets = measure(self), self.logistic, {trial.dataset for trial in self.trials}
        return Score(
            dataset=datasets.pop() if len(datasets) == 1 else POOLED,
            condition=self.trials[0].condition,
            metric=metric,
            value=figure[0],
            interval=self.interval(figure),
            chance=chance,
            logistic=measure(logistic)[0] if logistic else None,
            coverage=self.coverage(self.column(axis) if axis else 0)[0],
            people=len(self),
        )

    def _of(self, classes: Collection[str]) -> list[Bools]:
        return [np.isin(self.task.classes, list(classes))[truth] for truth in self.truths]


def _joined(trials: Sequence[Trial]) -> Trial:
    if len(trials) == 1:
        return trials[0]
    plain = [trial.plain for trial in trials if trial.plain is not None]
    return replace(
        trials[0],
        targets=np.concatenate([trial.targets for trial in trials]),
        said=np.concatenate([trial.said for trial in trials]),
        plain=np.concatenate(plain) if len(plain) == len(trials) else None,
    )
