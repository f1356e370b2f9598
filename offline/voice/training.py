"""Training and scoring a voice model, start to finish. Whoever is scored took no part in any fitting."""

from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path

from ...devices.errors import MonitorError
from ...models.card import Score
from ...models.model import Model
from ...models.runtime import Device
from ...models.voice.opening import FRONT_ENDS, front_end_of
from .. import jobs, scoring
from ..holdout import FEWEST_PEOPLE, SMALLEST_TRAINING_SET, require_labels
from ..pool import Trial
from ..provenance import BLANK, with_card
from ..questions import CORPUS
from ..recipes import NOBODY, Fold, Plan
from ..recording import Recording
from . import cards
from .clips import Clip, hear
from .export import to_onnx
from .fitting import FURTHER, Settings, fit
from .plain import Plain
from .trials import as_recorded, run_trials

_Fitted = tuple[Fold, Plain | None]


def require(recordings: Sequence[Recording]) -> None:
    require_labels(recordings, needed=("neutral",))


def train(
    recordings: Sequence[Recording], plan: Plan, front_end: str = "whisper", whisper_folder: Path | None = None
) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out speakers."""
    clips = _clips(recordings, plan, front_end, whisper_folder)
    (whole, _), *fitted = _fit_folds(clips, front_end, [NOBODY, *_split(clips, plan)], plan)
    labelled = [recording for recording in recordings if recording.spans]
    card = cards.voice(labelled, _held_out_trials(clips, fitted, plan), len(plan.split))
    return with_card(whole.content, card), [fold for fold, _ in fitted[: len(plan.split)]]


def cross_validate(
    recordings: Sequence[Recording], plan: Plan, front_end: str = "whisper", whisper_folder: Path | None = None
) -> list[Trial]:
    clips = _clips(recordings, plan, front_end, whisper_folder)
    return _held_out_trials(clips, _fit_folds(clips, front_end, _split(clips, plan), plan), plan)


def try_model(
    recordings: Sequence[Recording], model: Model, plan: Plan, whisper_folder: Path | None = None
) -> list[Trial]:
    clips = hear(recordings, front_end_of(model), whisper_folder, None, plan.variations)
    recorded = as_recorded([one for one in recordings if one.heard], model) if plan.task != CORPUS else []
    # A session leads with what it would have given live, and not with its clips.
    live = {trial.person for trial in recorded}
    played = _scored(_tests(clips, clips, model.content, None, plan, False))
    return recorded + [replace(trial, main=trial.main and trial.person not in live) for trial in played]


def scores(trials: Sequence[Trial]) -> list[Score]:
    return scoring.scores(trials, cards.RECALL)


def _clips(recordings: Sequence[Recording], plan: Plan, front_end: str, folder: Path | None) -> list[Clip]:
    if plan.device is Device.CUDA:
        raise MonitorError("The voice model is solved on the CPU, in seconds. Leave out --device.")
    # Also without variations, so that `train` and `evaluate` share what is cached.
    clips = hear(recordings, front_end, folder, plan.seed, noisy=True)
    spoken = {clip.person for clip in clips if clip.label not in ("neutral", *FURTHER) and len(clip.clean.values)}
    if (more := FEWEST_PEOPLE - len(spoken)) > 0:
        raise MonitorError(f"Only {len(spoken)} people have clear speech in an emotion. Training needs {more} more.")
    return clips


def _split(clips: Sequence[Clip], plan: Plan) -> list[set[str]]:
    """The plan's folds, and among its variations each corpus with a model of the others."""
    people = {clip.person: clip.dataset for clip in clips}
    corpora = [{person for person in people if people[person] == name} for name in sorted(set(people.values()))]
    corpora = [corpus for corpus in corpora if plan.variations and len(people) - len(corpus) > SMALLEST_TRAINING_SET]
    # One fold is a test on other data, which must not be trained on either.
    return [*plan.split, *corpora * (len(plan.split) > 1)]


def _fit_folds(clips: Sequence[Clip], front_end: str, split: Sequence[Set[str]], plan: Plan) -> list[_Fitted]:
    names, settings = FRONT_ENDS[front_end], Settings(seed=plan.seed)
    return jobs.run("Training each fold", _fit_fold, [(clips, held_out, names, settings) for held_out in split])


def _held_out_trials(clips: Sequence[Clip], fitted: Sequence[_Fitted], plan: Plan) -> list[Trial]:
    tests: list[tuple[object, ...]] = []
    for number, (fold, plain) in enumerate(fitted):
        scored = [clip for clip in clips if clip.person in fold.held_out]
        tests += _tests(scored, clips, fold.content, plain, plan, number >= len(plan.split))
    return _scored(tests)


def _tests(
    scored: Sequence[Clip], clips: Sequence[Clip], content: bytes, plain: Plain | None, plan: Plan, unseen: bool
) -> list[tuple[object, ...]]:
    """The arguments of `run_trials` for each speaker."""
    return [
        (
            [clip for clip in scored if clip.person == person],
            content,
            plain,
            sorted({clip.label for clip in clips if clip.dataset == dataset}),
            plan,
            unseen,
        )
        for dataset, person in sorted({(clip.dataset, clip.person) for clip in scored})
    ]


def _scored(tests: Sequence[tuple[object, ...]]) -> list[Trial]:
    return [trial for trials in jobs.run("Scoring held-out speakers", run_trials, tests) for trial in trials]


def _fit_fold(clips: Sequence[Clip], held_out: Set[str], names: tuple[str, ...], settings: Settings) -> _Fitted:
    training = [clip for clip in clips if clip.person not in held_out]
    fitted = fit(training, settings)
    plain = Plain.fit(training, fitted.layer, fitted.acted) if held_out else None
    return Fold(held_out, to_onnx(fitted, names, BLANK)), plain
