"""Training and scoring an EEG model, start to finish. Whoever is scored took no part in any fitting."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

import numpy as np

from ...devices.errors import MonitorError
from ...models.model import Model
from .. import jobs, scoring
from ..holdout import require_labels
from ..pool import Trial
from ..provenance import BLANK, card_of, with_card
from ..recipes import NOBODY, Fold, Plan
from ..recording import Recording
from ..scoring import scores as scores
from ..tasks import Task
from . import cards
from .labels import task_of
from .settings import Settings
from .trials import run_fusion, run_trials
from .windows import Windows, windows_of

# It loads torch, which scoring a finished model, or refusing the data, need not wait for.
if TYPE_CHECKING:
    from .plain import Plain

Weights = dict[str, float] | None
type _Fitted = tuple[Fold, Plain | None]


def require(recordings: Sequence[Recording]) -> None:
    require_labels(recordings)


def train(recordings: Sequence[Recording], plan: Plan, class_weight: Weights = None) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out people."""
    recordings, settings = [one for one in recordings if one.spans], Settings(class_weights=class_weight or {})
    task, windows = _prepare(recordings, plan.seed, settings)
    (whole, _), *fitted = _fit_folds(windows, task, settings, [NOBODY, *plan.split], plan)
    trials, folds = _scored(recordings, fitted, task, plan, with_body=False)
    return with_card(whole.content, cards.eeg(recordings, task, trials, len(folds), class_weight)), folds


def cross_validate(
    recordings: Sequence[Recording],
    plan: Plan,
    class_weight: Weights = None,
    with_body: bool = False,
    settings: Settings | None = None,
) -> list[Trial]:
    recordings, settings = (
        [one for one in recordings if one.spans],
        settings or Settings(class_weights=class_weight or {}),
    )
    task, windows = _prepare(plan.ever_trained_on(recordings), plan.seed, settings)
    return _scored(recordings, _fit_folds(windows, task, settings, plan.split, plan), task, plan, with_body)[0]


def try_model(recordings: Sequence[Recording], model: Model, plan: Plan, with_body: bool = False) -> list[Trial]:
    tests = [(recording, model.content, None, plan.variations, with_body) for recording in recordings]
    return [trial for trials in jobs.run("Scoring", run_trials, tests) for trial in trials]


def _prepare(recordings: Sequence[Recording], seed: int, settings: Settings) -> tuple[Task, Windows]:
    task = task_of(recordings)
    if unknown := [name for name in settings.class_weights if name not in task.classes]:
        raise MonitorError(f"A weight is given for {unknown[0]!r}, but the classes are: {', '.join(task.classes)}.")
    arguments = [(recording, task, len(recordings), seed) for recording in recordings]
    windows = Windows.join(jobs.run("Computing features", windows_of, arguments, cached=True))
    if missing := [name for name, total in zip(task.classes, windows.targets.sum(0), strict=True) if not total]:
        raise MonitorError(f"There are no ten seconds of good EEG in {missing[0]}. To see why, replay a recording.")
    return task, windows


def _fit_folds(
    windows: Windows, task: Task, settings: Settings, split: Sequence[Set[str]], plan: Plan
) -> list[_Fitted]:
    device = jobs.torch_device(plan.device)
    arguments = [(windows, held_out, task, settings, plan.seed, device) for held_out in split]
    return jobs.run("Training each fold", _fit_fold, arguments, device=device)


def _scored(
    recordings: Sequence[Recording], fitted: Sequence[_Fitted], task: Task, plan: Plan, with_body: bool
) -> tuple[list[Trial], list[Fold]]:
    members = [[recording for recording in recordings if recording.person in fold.held_out] for fold, _ in fitted]
    tests = [
        (recording, fold.content, plain, plan.variations, with_body)
        for some, (fold, plain) in zip(members, fitted, strict=True)
        for recording in some
    ]
    trials = [trial for trials in jobs.run("Scoring held-out people", run_trials, tests) for trial in trials]
    if not plan.variations:
        return trials, []
    folds: list[Fold] = []
    for some, (fold, _) in zip(members, fitted, strict=True):
        # Fusion weighs a model by its skill, which must not come from the people who are scored.
        skills = scoring.skills([trial for trial in trials if trial.person not in fold.held_out])
        folds.append(Fold(fold.held_out, with_card(fold.content, card_of(some, caveat="", skills=skills))))
    fusions = [(recording, fold.content, task) for some, fold in zip(members, folds, strict=True) for recording in some]
    return trials + [trial for some in jobs.run("Scoring fusion", run_fusion, fusions) for trial in some], folds


def _fit_fold(windows: Windows, held_out: Set[str], task: Task, settings: Settings, seed: int, device: str) -> _Fitted:
    from .export import to_onnx
    from .fitting import fit
    from .plain import Plain

    training = windows.rows(~np.isin(windows.people, list(held_out))) if held_out else windows
    if held_out and len(np.unique(training.targets.argmax(1))) < 2:
        raise MonitorError(f"Without {min(held_out)}, the good EEG is all of one class. Add people who have another.")
    fold = Fold(held_out, to_onnx(fit(training, task, settings, seed, device), BLANK))
    return fold, Plain.fit(training, task, settings) if held_out else None
