"""Training and scoring a wearable model, start to finish. Whoever is scored took no part in any fitting."""

from collections.abc import Sequence, Set

from ...models.model import Model
from ...models.wearable.baseline import fixed_rule
from .. import jobs
from ..holdout import SMALLEST_TRAINING_SET, require_labels
from ..pool import Trial
from ..provenance import BLANK, with_card
from ..recipes import NOBODY, Fold, Plan
from ..recording import Recording
from . import cards
from .linear import Plain, fit_calm_rule
from .scoring import scores as scores
from .settings import Settings
from .trials import run_trials
from .windows import View, gather, views

FEWEST_PEOPLE = 6
_NEEDED = ("calm", "stress")
_Fitted = tuple[Fold, Plain | None]


def require(recordings: Sequence[Recording]) -> None:
    require_labels(recordings, FEWEST_PEOPLE, _NEEDED)


def train(recordings: Sequence[Recording], plan: Plan) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out people."""
    (whole, _), *fitted = _fit_folds(recordings, make_views(recordings, plan.seed), [NOBODY, *plan.split], plan)
    card = cards.wearable(recordings, _scored(recordings, fitted, plan), len(fitted))
    return with_card(whole.content, card), [fold for fold, _ in fitted]


def cross_validate(recordings: Sequence[Recording], plan: Plan) -> list[Trial]:
    all_views = make_views(plan.ever_trained_on(recordings), plan.seed)
    return _scored(recordings, _fit_folds(recordings, all_views, plan.split, plan), plan)


def try_model(recordings: Sequence[Recording], model: Model, plan: Plan) -> list[Trial]:
    arguments = [(recording, model.content, fixed_rule(), None, plan.variations) for recording in recordings]
    return [trial for trials in jobs.run("Scoring", run_trials, arguments) for trial in trials]


def make_views(recordings: Sequence[Recording], seed: int) -> list[View]:
    found = jobs.run("Computing features", views, [(recording, seed) for recording in recordings], cached=True)
    return [view for some in found for view in some]


def _fit_folds(
    recordings: Sequence[Recording], all_views: Sequence[View], split: Sequence[Set[str]], plan: Plan
) -> list[_Fitted]:
    for held_out in split:
        require_labels([one for one in recordings if one.person not in held_out], SMALLEST_TRAINING_SET - 1, _NEEDED)
    device = jobs.torch_device(plan.device)
    arguments = [(all_views, held_out, Settings(), plan.seed, device) for held_out in split]
    return jobs.run("Training each fold", _fit_fold, arguments, device=device)


def _scored(recordings: Sequence[Recording], fitted: Sequence[_Fitted], plan: Plan) -> list[Trial]:
    tests = [
        (recording, fold.content, fold.rule, plain, plan.variations)
        for fold, plain in fitted
        for recording in recordings
        if recording.person in fold.held_out
    ]
    return [trial for some in jobs.run("Scoring held-out people", run_trials, tests) for trial in some]


def _fit_fold(all_views: Sequence[View], held_out: Set[str], settings: Settings, seed: int, device: str) -> _Fitted:
    # torch takes seconds to load, which scoring a finished model, or refusing the data, need not wait for.
    from .export import to_onnx
    from .gcn_training import fit

    training = [view for view in all_views if view.person not in held_out]
    # The model itself runs with the bundled rule.
    rule = fit_calm_rule(training) if held_out else fixed_rule()
    windows = gather(training, rule)
    fold = Fold(held_out, to_onnx(fit(windows, settings, seed, device), BLANK), rule)
    return fold, Plain.fit(windows) if held_out else None
