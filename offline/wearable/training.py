"""Training and scoring a wearable model, start to finish. Whoever is scored took no part in any fitting."""

from collections.abc import Sequence

from ...models.card import Card
from ...models.model import Model
from ...models.wearable.baseline import CalmRule, fixed_rule
from .. import jobs
from ..holdout import SMALLEST_TRAINING_SET, require_labels
from ..pool import Trial
from ..recipes import Fold, Plan
from ..recording import Recording
from . import cards
from .linear import Plain, fit_calm_rule
from .scoring import scores as scores
from .settings import Settings
from .trials import run_trials
from .windows import View, Windows, gather, views

FEWEST_PEOPLE = 6
_NEEDED = ("calm", "stress")


def require(recordings: Sequence[Recording]) -> None:
    require_labels(recordings, FEWEST_PEOPLE, _NEEDED)


def train(recordings: Sequence[Recording], plan: Plan) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out people."""
    all_views = make_views(recordings, plan.seed)
    trials, folds = _cross_validate(recordings, all_views, plan)
    card, device = cards.wearable(recordings, trials, len(folds)), jobs.torch_device(plan.device)
    (content,) = jobs.run("Training on everybody", _fit, [(all_views, card, Settings(), plan.seed, device)])
    return content, folds


def cross_validate(recordings: Sequence[Recording], plan: Plan) -> list[Trial]:
    return _cross_validate(recordings, make_views(plan.ever_trained_on(recordings), plan.seed), plan)[0]


def try_model(recordings: Sequence[Recording], model: Model, plan: Plan) -> list[Trial]:
    arguments = [(recording, model.content, fixed_rule(), None, plan.variations) for recording in recordings]
    return [trial for trials in jobs.run("Scoring", run_trials, arguments) for trial in trials]


def make_views(recordings: Sequence[Recording], seed: int) -> list[View]:
    found = jobs.run("Computing features", views, [(recording, seed) for recording in recordings], cached=True)
    return [view for some in found for view in some]


def _cross_validate(
    recordings: Sequence[Recording], all_views: Sequence[View], plan: Plan
) -> tuple[list[Trial], list[Fold]]:
    for held_out in plan.split:
        require_labels([one for one in recordings if one.person not in held_out], SMALLEST_TRAINING_SET - 1, _NEEDED)
    device = jobs.torch_device(plan.device)
    arguments = [(all_views, held_out, Settings(), plan.seed, device) for held_out in plan.split]
    fitted = list(zip(plan.split, jobs.run("Training each fold", _fit_fold, arguments, device=device), strict=True))
    tests = [(one, *made, plan.variations) for held_out, made in fitted for one in recordings if one.person in held_out]
    trials = [trial for some in jobs.run("Scoring held-out people", run_trials, tests) for trial in some]
    return trials, [Fold(held_out, *made[:2]) for held_out, made in fitted]


def _fit(all_views: Sequence[View], card: Card, settings: Settings, seed: int, device: str) -> bytes:
    return _trained(gather(all_views, fixed_rule()), card, settings, seed, device)


def _trained(windows: Windows, card: Card, settings: Settings, seed: int, device: str) -> bytes:
    """torch takes seconds to load, which scoring a finished model, or refusing the data, need not wait for."""
    from .export import to_onnx
    from .gcn_training import fit

    return to_onnx(fit(windows, settings, seed, device), card)


def _fit_fold(
    all_views: Sequence[View], held_out: set[str], settings: Settings, seed: int, device: str
) -> tuple[bytes, CalmRule, Plain]:
    training = [view for view in all_views if view.person not in held_out]
    rule = fit_calm_rule(training)
    windows = gather(training, rule)
    return _trained(windows, Card(caveat="", terms=""), settings, seed, device), rule, Plain.fit(windows)
