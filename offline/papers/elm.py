"""Drakopoulos et al. (2022): the confusion heatmap, by a random split of the clips and by speaker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ...devices.errors import MonitorError
from ...devices.events import Bools, Floats, Ints
from ...models.estimate import EMOTIONS
from ...models.runtime import Device
from .. import datasets, figures, jobs
from ..calibration import log_softmax
from ..evaluating import report_unscored
from ..folds import PEOPLE
from ..logistic import Logistic
from ..pool import AS_RECORDED, Pool, Trial
from ..summary import confusion_of
from ..tasks import Task
from ..voice import plain
from ..voice.clips import hear
from ..voice.elm import Layer, Singles, Sums
from ..voice.fitting import FURTHER
from ..voice.trials import fullest
from .results import Folds, Part, Request, Results, Table, Word, beside, row

_COLUMNS = ("accuracy", "balanced_accuracy", "macro_f1", "coverage")
_RANDOM, _SPEAKER = "random split, with each speaker on both sides", "by speaker"


class Recipe(Part):
    front_end: Annotated[Literal["attributes", "whisper"], Word]
    width: Annotated[int, Field(ge=1, le=16_384)]
    gain: Annotated[float, Field(gt=0, le=100)]
    penalty: Annotated[float, Field(gt=0, le=10**6)]
    direct_links: bool
    random_folds: Annotated[int, Field(ge=2, le=100)]
    folds: Folds


def run(recipe: Recipe, request: Request) -> Results:
    folds = request.folds or recipe.folds
    if request.task or request.device is Device.CUDA or not (folds == PEOPLE or isinstance(folds, int)):
        raise MonitorError("This experiment has no --task, runs on the CPU, and takes people or a number as --folds.")
    reading = replace(request.reading, front_end=recipe.front_end)
    recordings = datasets.load(request.data, "voice", reading)
    clips = hear(recordings, recipe.front_end, reading.whisper_folder, None)
    task = Task(tuple(name for name in (*EMOTIONS, *FURTHER) if any(clip.label == name for clip in clips)), {})
    people, speakers = np.unique([clip.person for clip in clips], return_inverse=True)
    if len(people) < 2 or len(task.classes) < 2:
        raise MonitorError("This experiment needs two speakers and two emotions, at least.")
    values = np.vstack([fullest(clip.clean, clip.clean.values) for clip in clips], dtype=np.float32)
    labels = np.array([task.classes.index(clip.label) for clip in clips])
    splits = {
        _RANDOM: np.random.default_rng(request.seed).permutation(len(clips)) % recipe.random_folds,
        _SPEAKER: speakers % folds if isinstance(folds, int) else speakers,
    }
    results, rows = Results(), list[dict[str, object]]()
    for name, groups in splits.items():
        held_out = [groups == group for group in np.unique(groups)]
        arguments = [(recipe, task, values, labels, rows, request.seed) for rows in held_out]
        said = np.empty((2, len(clips), len(task.classes)))
        for chosen, given in zip(held_out, jobs.run("Training each fold", _fold, arguments), strict=True):
            said[:, chosen] = given
        pool = Pool(
            Trial(clip.dataset, clip.person, AS_RECORDED, task, np.eye(len(task.classes))[labels[[at]]], *said[:, [at]])
            for at, clip in enumerate(clips)
        )
        report_unscored({recording.person for recording in recordings}, pool)
        # Its scores are no probabilities.
        rows.append(row(name, pool, confusion=confusion_of(pool), calibration_error=None))
        rows.append(beside(rows[-1], "logistic", "  logistic regression"))
        results.drawings[f"confusion-{'random' if name == _RANDOM else 'speaker'}"] = figures.confusion(
            confusion_of(pool), name
        )
    title = f"{len(clips)} clips of {len(people)} speakers. Only the split by speaker says how it does on new people."
    results.tables.append(Table(title, _COLUMNS, [*rows, beside(rows[0], "chance", "chance")]))
    return results


def _fold(recipe: Recipe, task: Task, values: Singles, labels: Ints, held_out: Bools, seed: int) -> Sequence[Floats]:
    """What the ELM and logistic regression say. A clip in which no speech was found is an abstention."""
    heard = ~np.isnan(values[:, 0])
    known, labels = values[heard & ~held_out], labels[heard & ~held_out]
    if len(np.unique(labels)) < 2:
        raise MonitorError("A fold has speech in fewer than two emotions to train on. Add clips.")
    weights = len(labels) / len(np.unique(labels)) / np.bincount(labels)[labels]
    layer = Layer.fit(known, recipe.width, recipe.gain, 1.0, seed)
    sums, count = (
        Sums.of(layer, known, labels, weights, len(task.classes)),
        0 if recipe.direct_links else known.shape[1],
    )
    solved = Sums(sums.gram[count:, count:].copy(), sums.moments[count:]).solve(recipe.penalty)
    tested = np.nan_to_num(values[held_out])
    scores = layer.through(np.pad(solved, ((count, 0), (0, 0))), tested)
    logistic = Logistic.fit(task, layer.standard(known), labels, weights, plain.PENALTY * known.shape[1])
    given = np.exp(log_softmax(scores)), logistic.predict(layer.standard(tested))
    return [np.where(heard[held_out, None], said, np.nan) for said in given]
