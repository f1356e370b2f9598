"""Training and scoring a wearable model, start to finish. Whoever is scored took no part in any fitting."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...devices.errors import MonitorError
from ...models.card import Card, Score
from ...models.model import Model
from ...models.runtime import Device
from ...models.wearable.baseline import CalmRule, fixed_rule
from .. import jobs
from ..holdout import require_labels, split_people
from ..recipes import Fold
from ..recording import Recording
from . import cards, scoring
from .export import to_onnx
from .gcn_training import Settings, fit
from .linear import Logistic, fit_calm_rule
from .trials import Trial, run_trials
from .windows import View, gather, views

log = logging.getLogger(__name__)

FEWEST_PEOPLE = 6


def train(recordings: Sequence[Recording], folds: int, seed: int, device: Device) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out people."""
    settings = Settings(seed=seed, device=jobs.torch_device(device))
    split = _split(recordings, folds)
    all_views = make_views(recordings, settings.seed)
    trials, held_out = _cross_validate(recordings, all_views, split, settings)
    card = cards.wearable(recordings, trials, len(split))
    windows = gather(all_views, fixed_rule())
    (fitted,) = jobs.run("Training on everybody", fit, [(windows, settings)])
    return to_onnx(fitted, card), held_out


def evaluate(recordings: Sequence[Recording], folds: int, seed: int, device: Device) -> list[Score]:
    settings = Settings(seed=seed, device=jobs.torch_device(device))
    split = _split(recordings, folds)
    return scoring.scores(_cross_validate(recordings, make_views(recordings, settings.seed), split, settings)[0])


def evaluate_model(recordings: Sequence[Recording], model: Model) -> list[Score]:
    arguments = [(recording, model.path, fixed_rule(), None) for recording in recordings]
    found = scoring.scores([trial for trials in jobs.run("Scoring", run_trials, arguments) for trial in trials])
    if not found:
        raise MonitorError("These recordings have no labelled minute to score.")
    return found


def make_views(recordings: Sequence[Recording], seed: int) -> list[View]:
    found = jobs.run("Computing features", views, [(recording, seed) for recording in recordings])
    return [view for some in found for view in some]


def _split(recordings: Sequence[Recording], folds: int) -> list[set[str]]:
    require_labels(recordings, FEWEST_PEOPLE, ("calm", "stress"))
    return split_people({recording.person for recording in recordings if recording.spans}, folds)


def _cross_validate(
    recordings: Sequence[Recording], all_views: Sequence[View], split: Sequence[set[str]], settings: Settings
) -> tuple[list[Trial], list[Fold]]:
    log.info("Training on %s.", "the GPU" if settings.device == "cuda" else "the CPU")
    arguments = [([view for view in all_views if view.person not in held_out], settings) for held_out in split]
    fitted = jobs.run("Training each fold", _fit_fold, arguments, parallel=settings.device == "cpu")
    with tempfile.TemporaryDirectory() as folder:
        tests: list[tuple[Recording, Path, CalmRule, Logistic]] = []
        for fold, (held_out, (model, rule, logistic)) in enumerate(zip(split, fitted, strict=True)):
            file = Path(folder, f"{fold}.onnx")
            file.write_bytes(model)
            tests += [(recording, file, rule, logistic) for recording in recordings if recording.person in held_out]
        trials = [trial for some in jobs.run("Scoring held-out people", run_trials, tests) for trial in some]
    return trials, [Fold(held_out, *made[:2]) for held_out, made in zip(split, fitted, strict=True)]


def _fit_fold(training: Sequence[View], settings: Settings) -> tuple[bytes, CalmRule, Logistic]:
    rule = fit_calm_rule(training)
    windows = gather(training, rule)
    return to_onnx(fit(windows, settings), Card(caveat="", terms="")), rule, Logistic.fit(windows)
