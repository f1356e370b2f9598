"""Training and scoring an EEG model, start to finish. Whoever is scored took no part in any fitting."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...devices.errors import MonitorError
from ...models.card import Score
from ...models.model import Model
from ...models.runtime import Device
from .. import jobs, scoring
from ..holdout import card_of, require_labels, split_people
from ..recipes import Fold
from ..recording import Recording
from ..scoring import Trial
from ..tasks import Task
from . import cards
from .export import to_onnx
from .fitting import Fitted, Settings, fit
from .labels import task_of
from .plain import Plain
from .trials import run_fusion, run_trials
from .windows import Windows, windows_of

log = logging.getLogger(__name__)

Weights = Mapping[str, float] | None


def train(
    recordings: Sequence[Recording], folds: int, seed: int, device: Device, class_weight: Weights = None
) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out people."""
    recordings = _labelled(recordings)
    split, task, windows, settings = _prepare(recordings, folds, seed, device, class_weight)
    trials, held_out = _cross_validate(recordings, split, windows, task, settings)
    card = cards.eeg(recordings, task, trials, folds, class_weight)
    (fitted,) = jobs.run("Training on everybody", fit, [(windows, task, settings)])
    return to_onnx(fitted, card), held_out


def evaluate(
    recordings: Sequence[Recording], folds: int, seed: int, device: Device, class_weight: Weights = None
) -> list[Score]:
    recordings = _labelled(recordings)
    split, task, windows, settings = _prepare(recordings, folds, seed, device, class_weight)
    return scoring.scores(_cross_validate(recordings, split, windows, task, settings)[0])


def evaluate_model(recordings: Sequence[Recording], model: Model) -> list[Score]:
    task = Task(tuple(model.header.classes))
    tests = [(recording, model.path, task, None) for recording in recordings]
    if found := scoring.scores([trial for trials in jobs.run("Scoring", run_trials, tests) for trial in trials]):
        return found
    raise MonitorError(f"These recordings have no ten seconds of {' or '.join(task.classes)} to score.")


def _labelled(recordings: Sequence[Recording]) -> list[Recording]:
    require_labels(recordings)
    return [recording for recording in recordings if recording.spans]


def _prepare(
    recordings: Sequence[Recording], folds: int, seed: int, device: Device, class_weight: Weights
) -> tuple[list[set[str]], Task, Windows, Settings]:
    task = task_of(recordings)
    settings = Settings(seed=seed, device=jobs.torch_device(device), class_weights=class_weight)
    if unknown := [name for name in class_weight or () if name not in task.classes]:
        raise MonitorError(f"--class-weight names {unknown[0]!r}, but the classes are: {', '.join(task.classes)}.")
    split = split_people({recording.person for recording in recordings}, folds)
    arguments = [(recording, task, len(recordings), seed) for recording in recordings]
    windows = Windows.join(jobs.run("Computing features", windows_of, arguments))
    if missing := [name for name, total in zip(task.classes, windows.targets.sum(0), strict=True) if not total]:
        raise MonitorError(f"There are no ten seconds of good EEG in {missing[0]}. To see why, replay a recording.")
    return split, task, windows, settings


def _cross_validate(
    recordings: Sequence[Recording], split: Sequence[set[str]], windows: Windows, task: Task, settings: Settings
) -> tuple[list[Trial], list[Fold]]:
    log.info("Training on %s.", "the GPU" if settings.device == "cuda" else "the CPU")
    arguments = [(windows, held_out, task, settings) for held_out in split]
    fitted = jobs.run("Training each fold", _fit_fold, arguments, parallel=settings.device == "cpu")
    members = [[recording for recording in recordings if recording.person in held_out] for held_out in split]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{fold}.onnx") for fold in range(len(split))]
        tests: list[tuple[Recording, Path, Task, Plain]] = []
        for file, some, (model, plain) in zip(files, members, fitted, strict=True):
            file.write_bytes(to_onnx(model, card_of(some, caveat="")))
            tests += [(recording, file, task, plain) for recording in some]
        trials = [trial for trials in jobs.run("Scoring held-out people", run_trials, tests) for trial in trials]
        # Fusion weighs a model by its skill, which must not come from the people who are scored.
        for file, some, held_out, (model, _) in zip(files, members, split, fitted, strict=True):
            skills = scoring.skills([trial for trial in trials if trial.person not in held_out])
            file.write_bytes(to_onnx(model, card_of(some, caveat="", skills=skills)))
        fused = jobs.run("Scoring fusion", run_fusion, [test[:3] for test in tests])
        folds = [Fold(held_out, file.read_bytes()) for held_out, file in zip(split, files, strict=True)]
    return trials + [trial for some in fused for trial in some], folds


def _fit_fold(windows: Windows, held_out: set[str], task: Task, settings: Settings) -> tuple[Fitted, Plain]:
    training = windows.rows(~np.isin(windows.people, list(held_out)))
    return fit(training, task, settings), Plain.fit(training, task)
