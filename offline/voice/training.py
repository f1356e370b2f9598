"""Training and scoring a voice model, start to finish. Whoever is scored took no part in any fitting."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...models.card import Card, Score
from ...models.model import Model
from ...models.runtime import Device
from ...models.voice.opening import FRONT_ENDS, front_end_of
from .. import jobs, scoring
from ..holdout import FEWEST_PEOPLE, require_labels, split_people
from ..logistic import Logistic
from ..recipes import Fold
from ..recording import Recording
from ..scoring import Trial
from ..tasks import Task
from . import cards
from .clips import Clip, hear
from .elm import Layer, Singles
from .export import to_onnx
from .fitting import FURTHER, Settings, fit
from .trials import Plain, as_recorded, run_trials

_PLAIN_PENALTY = 2e-5
"""For each feature."""


def train(
    recordings: Sequence[Recording],
    folds: int,
    seed: int,
    device: Device,
    front_end: str = "whisper",
    whisper_folder: Path | None = None,
) -> tuple[bytes, list[Fold]]:
    """A model file trained on everybody. Its card holds the scores of the same recipe on held-out speakers."""
    names, settings = FRONT_ENDS[front_end], Settings(seed=seed)
    clips = _clips(recordings, folds, seed, device, front_end, whisper_folder)
    trials, held_out = _cross_validate(clips, names, folds, settings)
    card = cards.voice([recording for recording in recordings if recording.spans], trials, folds)
    (fitted,) = jobs.run("Training on everybody", fit, [(clips, settings)])
    return to_onnx(fitted, names, card), held_out


def evaluate(
    recordings: Sequence[Recording],
    folds: int,
    seed: int,
    device: Device,
    front_end: str = "whisper",
    whisper_folder: Path | None = None,
) -> list[Score]:
    clips = _clips(recordings, folds, seed, device, front_end, whisper_folder)
    return scoring.scores(_cross_validate(clips, FRONT_ENDS[front_end], folds, Settings(seed=seed))[0], cards.RECALL)


def evaluate_model(recordings: Sequence[Recording], model: Model, whisper_folder: Path | None = None) -> list[Score]:
    clips = hear(recordings, front_end_of(model), whisper_folder, 0, training=False)
    if not clips:
        raise MonitorError(f"These recordings have no speech in {' or '.join(model.header.classes)} to score.")
    recorded = as_recorded([recording for recording in recordings if recording.heard], model)
    return scoring.scores(recorded + _scored(_tests(clips, clips, model.path, None, False)), cards.RECALL)


def _clips(
    recordings: Sequence[Recording], folds: int, seed: int, device: Device, front_end: str, folder: Path | None
) -> list[Clip]:
    if device is Device.CUDA:
        raise MonitorError("The voice model is solved on the CPU, in seconds. Leave out --device.")
    require_labels(recordings, needed=("neutral",))
    split_people({recording.person for recording in recordings if recording.spans}, folds)
    clips = hear(recordings, front_end, folder, seed)
    spoken = {clip.person for clip in clips if clip.label not in ("neutral", *FURTHER) and len(clip.clean.values)}
    if (more := FEWEST_PEOPLE - len(spoken)) > 0:
        raise MonitorError(f"Only {len(spoken)} people have clear speech in an emotion. Training needs {more} more.")
    return clips


def _cross_validate(
    clips: Sequence[Clip], names: tuple[str, ...], folds: int, settings: Settings
) -> tuple[list[Trial], list[Fold]]:
    """Folds of speakers, and then each corpus with a model of the others."""
    people = {clip.person: clip.dataset for clip in clips}
    split = split_people(people, folds)
    corpora = [{person for person in people if people[person] == name} for name in sorted(set(people.values()))]
    held_out = split + [corpus for corpus in corpora if len(people) - len(corpus) > folds]
    arguments = [([clip for clip in clips if clip.person not in some], names, settings) for some in held_out]
    fitted = jobs.run("Training each fold", _fit_fold, arguments)
    with tempfile.TemporaryDirectory() as folder:
        tests: list[tuple[object, ...]] = []
        for fold, (model, plain) in enumerate(fitted):
            (file := Path(folder, f"{fold}.onnx")).write_bytes(model)
            scored = [clip for clip in clips if clip.person in held_out[fold]]
            tests += _tests(scored, clips, file, plain, fold >= len(split))
        return _scored(tests), [Fold(some, model) for some, (model, _) in zip(split, fitted, strict=False)]


def _tests(
    scored: Sequence[Clip], clips: Sequence[Clip], file: Path, plain: Plain | None, unseen: bool
) -> list[tuple[object, ...]]:
    """The arguments of `run_trials` for each speaker."""
    return [
        (
            [clip for clip in scored if clip.person == person],
            file,
            plain,
            sorted({clip.label for clip in clips if clip.dataset == dataset}),
            unseen,
        )
        for dataset, person in sorted({(clip.dataset, clip.person) for clip in scored})
    ]


def _scored(tests: Sequence[tuple[object, ...]]) -> list[Trial]:
    return [trial for trials in jobs.run("Scoring held-out speakers", run_trials, tests) for trial in trials]


def _fit_fold(clips: Sequence[Clip], names: tuple[str, ...], settings: Settings) -> tuple[bytes, Plain]:
    fitted = fit(clips, settings)
    task = Task(fitted.emotions)
    rng, counts = np.random.default_rng(0), Counter(clip.label for clip in clips)
    windows = [
        (clip.label, np.vstack((clip.clean.values, clip.varied))) for clip in clips if clip.label in task.classes
    ]
    labels, values = zip(*((label, rng.choice(rows)) for label, rows in windows if len(rows)), strict=True)
    logistic = Logistic.fit(
        task,
        fitted.layer.standard(np.array(values)),
        np.array([task.classes.index(label) for label in labels]),
        np.array([1 / counts[label] for label in labels]),
        _PLAIN_PENALTY * len(names),
    )
    return to_onnx(fitted, names, Card(caveat="", terms="")), partial(_plain, fitted.layer, logistic)


def _plain(layer: Layer, logistic: Logistic, values: Singles) -> Floats:
    return logistic.predict(layer.standard(values))
