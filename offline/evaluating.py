"""`evaluate`: from folders to the figures of a recipe, or of a finished model, on people it never saw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..devices.errors import MonitorError
from ..models.card import Score
from ..models.estimate import EMOTIONS, QUADRANTS
from ..models.modalities import Modality
from ..models.model import AXES, Model
from . import datasets, holdout, jobs, questions, recipes, skipping
from .datasets import k_emophone
from .datasets.sessions import Reading
from .eeg.labels import task_of
from .folds import PEOPLE, split_people, split_recordings
from .pool import Pool, Trial
from .recipes import Plan
from .recording import Recording
from .tasks import HIGH, Task


@dataclass(frozen=True)
class Evaluation:
    task: str
    method: str
    pool: Pool
    """The main condition, with the task's answers as its classes."""
    scores: Sequence[Score] = ()
    """The rows of a card."""

    @property
    def condition(self) -> str:
        return "; ".join(dict.fromkeys(trial.condition for trial in self.pool.trials))


def of_recipe(
    modality: Modality, data: Sequence[Path], reading: Reading, folds: int | str, plan: Plan, own: dict[str, Any]
) -> Evaluation:
    if modality is Modality.WEARABLE and len(data) == 1 and k_emophone.is_at(data[0]):
        return _of_k_emophone(data[0], folds, plan)
    recipe, task = recipes.of(modality), questions.task_for(modality, plan.task)
    recordings = _loaded(modality, data, reading, task)
    recipe.require(recordings)
    plan = replace(plan, split=split_recordings(recordings, folds), task=task)
    return _concluded(
        modality, recordings, recipe.cross_validate(recordings, plan, **own), task, _method(plan.split, folds)
    )


def across(
    modality: Modality, data: Sequence[Path], test: Sequence[Path], reading: Reading, plan: Plan, own: dict[str, Any]
) -> Evaluation:
    recipe, task = recipes.of(modality), questions.task_for(modality, plan.task)
    training = _loaded(modality, data, reading, task)
    recipe.require(training)
    classes = task_of(training).classes if modality is Modality.EEG else None
    tested = datasets.load(test, modality, _for_task(reading, task), classes)
    holdout.require_apart(training, tested)
    plan = replace(plan, split=[{recording.person for recording in tested}], task=task)
    trials = recipe.cross_validate([*training, *tested], plan, **own)
    names = ", ".join(dict.fromkeys(recording.dataset for recording in training))
    people = len({recording.person for recording in training if recording.spans})
    return _concluded(modality, tested, trials, task, f"trained on {people} other people, of {names}")


def of_model(model: Model, data: Sequence[Path], reading: Reading, plan: Plan, own: dict[str, Any]) -> Evaluation:
    task, vector = questions.task_for(model.modality, plan.task), Task(tuple(model.header.classes)).vector
    if task in AXES and task not in model.header.axes:
        raise MonitorError(
            f"{model.id} gives no {task}. It gives: {', '.join((*model.header.classes, *model.header.axes))}."
        )
    if model.modality is Modality.EEG and task in ("quadrants", "emotions") and task != vector:
        raise MonitorError(f"{model.id} gives no {task}. Its classes are: {', '.join(model.header.classes)}.")
    reading = _for_task(reading.for_model(model), vector or task)
    recordings = holdout.refusing_seen(datasets.load(data, model.modality, reading, model.header.classes), model)
    trials = recipes.of(model.modality).try_model(recordings, model, replace(plan, task=task), **own)
    if not plan.task and task == "stress" and not questions.has_stress(Pool(trials)):
        task = questions.CLASSES
    method = "later blocks than it was adapted on" if model.header.card.personal else "people it was not trained on"
    return _concluded(model.modality, recordings, trials, task, f"{model.id}, on {method}")


def _for_task(reading: Reading, task: str) -> Reading:
    """AMIGOS has emotions from FaceReader alone."""
    return replace(reading, ratings="facereader") if task == "emotions" else reading


def _loaded(modality: Modality, data: Sequence[Path], reading: Reading, task: str) -> list[Recording]:
    """An EEG model is trained on the task's classes. The others always learn all of theirs."""
    of_task = {"quadrants": QUADRANTS, "emotions": EMOTIONS, **{axis: (f"low_{axis}", f"high_{axis}") for axis in HIGH}}
    classes = of_task.get(task) if modality is Modality.EEG else None
    return datasets.load(data, modality, _for_task(reading, task), classes)


def _concluded(
    modality: Modality, recordings: Sequence[Recording], trials: Sequence[Trial], task: str, method: str
) -> Evaluation:
    main = [trial for trial in trials if trial.main]
    pool = questions.posed(main, task)
    report_unscored({recording.person for recording in recordings}, pool)
    return Evaluation(task, method, pool, recipes.of(modality).scores(trials))


def report_unscored(people: Collection[str], pool: Pool) -> None:
    for person in sorted({*people} - {trial.person for trial in pool.trials}):
        skipping.skip(person, "no window or clip of theirs has a label that is scored here")


def _of_k_emophone(root: Path, folds: int | str, plan: Plan) -> Evaluation:
    from .wearable import few_labels
    from .wearable.settings import Settings

    axis = (plan.task or "arousal").strip().lower()
    if axis not in AXES or plan.variations:
        raise MonitorError("K-EmoPhone has the tasks arousal and valence, and no --variations.")
    views = k_emophone.views(root)
    split = split_people({view.person: view.dataset for view in views}, folds)
    group = few_labels.Group(axis, 1.0, 0, False, [Settings()])
    ((pool,),) = few_labels.cross_validate(views, [group], split, plan.seed, jobs.torch_device(plan.device))
    return Evaluation(axis, _method(split, folds), pool)


def _method(split: Sequence[set[str]], folds: int | str) -> str:
    if folds == PEOPLE or all(len(held_out) == 1 for held_out in split):
        return "each person left out in turn"
    return f"{len(split)} folds by person" if isinstance(folds, int) else f"each {folds} left out in turn"
