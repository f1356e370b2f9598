"""The tasks of `evaluate`: each puts one question to a model's classes or axes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..devices.errors import MonitorError
from ..devices.events import Floats
from ..models.modalities import Modality
from .pool import Pool, Trial
from .tasks import Axis, Task
from .wearable.labels import ACTIVITIES

_Groups = Mapping[str, Sequence[str]]
"""Each answer, and the classes that count as it."""

CLASSES, CORPUS = "classes", "corpus"
_GROUPS: dict[str, _Groups] = {
    "stress": {"no stress": ("calm", "amusement", "excitement", "sadness"), "stress": ("stress",)},
    "affect": {name: (name,) for name in ("calm", "stress", "amusement")},
}
_ALSO = {"exercise": ACTIVITIES}
_AXES: dict[str, Axis] = {"arousal": "arousal", "valence": "valence"}
TASKS = {
    Modality.WEARABLE: (*_GROUPS, *_AXES, CLASSES),
    Modality.EEG: (CLASSES, *_AXES, "quadrants", "emotions"),
    Modality.VOICE: ("emotions", CORPUS, *_AXES),
}
"""The first is the default."""


def task_for(modality: Modality, task: str | None) -> str:
    if (name := (task or TASKS[modality][0]).strip().lower()) not in TASKS[modality]:
        raise MonitorError(f"There is no {modality} task {task!r}. The tasks are: {', '.join(TASKS[modality])}.")
    return name


def has_stress(pool: Pool) -> bool:
    """Whether there are windows of both answers."""
    return all(map(pool.among, _GROUPS["stress"].values()))


def posed(trials: Sequence[Trial], name: str) -> Pool:
    """The trials with the task's answers as their classes, without the windows that it does not ask about."""
    if not (pool := Pool(trials)):
        raise MonitorError("No labelled span here is long enough to hold a window, so there is nothing to score.")
    task, labels = pool.task, pool.labels
    groups: _Groups = _GROUPS.get(name) or {
        label: (label, *_ALSO.get(label, ())) for label in task.classes if label not in ACTIVITIES
    }
    if (axis := _AXES.get(name)) and axis not in task.axes:
        raise MonitorError(f"The classes {', '.join(task.classes)} do not have both ends of {axis}.")
    if axis:
        groups = {f"{word} {axis}": task.at_end(axis, end) for end, word in enumerate(("low", "high"))}
    lacking = [answer for answer, classes in groups.items() if not {*classes} & {*labels}]
    if lacking and (axis or name in _GROUPS):
        raise MonitorError(
            f"The task {name} needs windows of {' or '.join(lacking)} too. Those scored here are {', '.join(labels)}."
        )
    members = np.array([np.isin(task.classes, classes) for classes in groups.values()], float).T

    def of_classes(said: Floats) -> Floats:
        """Where another class is the most probable, such as exercise, the model has given no answer."""
        classes = said[:, : len(task.classes)]
        shares = np.where(members[classes.argmax(1)].any(1, keepdims=True), classes @ members, np.nan)
        return shares / shares.sum(1, keepdims=True)

    def of_axis(said: Floats) -> Floats:
        return (1 + said[:, [pool.column(_AXES[name])]] * (-1, 1)) / 2

    # An axis assumes that its ends are equally common.
    priors = dict(zip(task.classes, task.priors.tolist(), strict=True))
    shares = {
        answer: 1.0 if axis else sum(priors[one] for one in some if one == some[0] or one in {*labels} - {*ACTIVITIES})
        for answer, some in groups.items()
    }
    asked = pool.among([label for classes in groups.values() for label in classes])
    question = Task(tuple(groups), {}, shares)
    return Pool(_answering(trial, question, members, of_axis if axis else of_classes) for trial in asked.trials)


def _answering(trial: Trial, question: Task, members: Floats, answer: Callable[[Floats], Floats]) -> Trial:
    plain = None if trial.plain is None else answer(trial.plain)
    return replace(trial, task=question, targets=members[trial.targets.argmax(1)], said=answer(trial.said), plain=plain)
