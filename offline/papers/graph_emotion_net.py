"""Wierciński et al. (Sensors 2022): the six experiments."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...models.eeg.nodes import BODY
from ...models.estimate import EMOTIONS
from .. import datasets, figures, metrics, questions
from ..eeg import training, variations
from ..eeg.labels import task_of
from ..eeg.settings import Settings
from ..evaluating import report_unscored
from ..folds import split_recordings
from ..pool import Pool, Trial
from ..recipes import Plan
from ..recording import Recording
from ..skipping import skip
from ..summary import confusion_of
from .results import Folds, Part, Request, Results, Table, Word, beside, only, row

Outputs = Annotated[Literal["quadrants", "emotions"], Word]
_ACCURACIES = ("accuracy", "balanced_accuracy", "macro_f1", "auc", "valence_accuracy", "arousal_accuracy")
_LIKENESSES = (
    "cosine",
    "consistent",
    "semi_consistent",
    "inconsistent",
    "logistic_cosine",
    "constant_cosine",
    "windows",
)


class Protocol(Part):
    folds: Folds
    ratings: Annotated[Literal["self", "external", "facereader"], Word]
    settings: Settings


class Experiment(Part):
    name: str
    outputs: Outputs
    body: bool = False
    """With the heart and the skin as further nodes."""
    emotion_weight: Annotated[float, Field(gt=0, le=1000)] = 1.0
    """How much more than neutral each other emotion counts."""


class Recipe(Part):
    protocols: dict[Outputs, Protocol]
    experiments: Annotated[list[Experiment], Field(min_length=1)]
    consistent: Annotated[float, Field(ge=0, le=1)]
    semi_consistent: Annotated[float, Field(ge=0, le=1)]


def run(recipe: Recipe, request: Request) -> Results:
    if lacking := [one for one in recipe.experiments if one.outputs not in recipe.protocols]:
        raise MonitorError(f"The recipe has no protocol for the {lacking[0].outputs} of {lacking[0].name}.")
    results, wanted = Results(), only(request.task, list(recipe.protocols))
    for outputs, protocol in recipe.protocols.items():
        experiments = [one for one in recipe.experiments if one.outputs == outputs and outputs in wanted]
        try:
            recordings = _loaded(request, outputs, protocol) if experiments else []
        except MonitorError as error:
            # Most data have labels for only one half. Hours of the other half's results must not go with it.
            if not results.tables:
                raise
            skip(", ".join(one.name for one in experiments), str(error).rstrip("."))
            continue
        for experiment in experiments:
            trials = _trials(recordings, experiment, protocol, request)
            report_unscored({recording.person for recording in recordings}, pool := Pool(trials))
            counts = confusion_of(questions.posed(trials, outputs))
            results.tables.append(
                _likenesses(recipe, experiment, pool) if outputs == "emotions" else _accuracies(experiment, pool)
            )
            results.drawings[f"confusion-{recipe.experiments.index(experiment) + 1}"] = figures.confusion(
                counts, experiment.name
            )
    return results


def _loaded(request: Request, outputs: str, protocol: Protocol) -> list[Recording]:
    """Where the labels do not fill the quadrants, the ends of one axis stand in for them."""
    reading = replace(request.reading, ratings=protocol.ratings)
    recordings = datasets.load(request.data, "eeg", reading, EMOTIONS if outputs == "emotions" else None)
    if outputs == "emotions" and len({span.label for one in recordings for span in one.spans}) < 2:
        raise MonitorError("These data are not labelled with emotions.")
    training.require(recordings)
    return recordings


def _trials(recordings: list[Recording], experiment: Experiment, protocol: Protocol, request: Request) -> list[Trial]:
    recordings = recordings if experiment.body else [variations.alone(recording) for recording in recordings]
    weights = {name: experiment.emotion_weight for name in task_of(recordings).classes if name in EMOTIONS[1:]}
    settings = protocol.settings.model_copy(update={"class_weights": weights | protocol.settings.class_weights})
    plan = Plan(split_recordings(recordings, request.folds or protocol.folds), request.seed, request.device)
    found = training.cross_validate(recordings, plan, with_body=experiment.body, settings=settings)
    return [trial for trial in found if trial.main]


def _accuracies(experiment: Experiment, pool: Pool) -> Table:
    """An axis is right where the most probable class lies on its labelled side."""
    rows: list[dict[str, Any]] = []
    for name, some in ((experiment.name, pool), ("logistic regression", pool.logistic)):
        assert some
        rows.append(row(name, some))
        for axis, high in some.task.axes.items():
            pairs = zip(some.called, some.truths, strict=True)
            figure = metrics.share([(called >= 0) & (high[called] == high[truth]) for called, truth in pairs])
            rows[-1][f"{axis}_accuracy"], rows[-1]["intervals"][f"{axis}_accuracy"] = figure[0], some.interval(figure)
    title = f"{experiment.name}: {', '.join(pool.task.classes)}; {_of(pool)}"
    return Table(title, [key for key in _ACCURACIES if key in rows[0]], [*rows, beside(rows[0], "chance", "chance")])


def _likenesses(recipe: Recipe, experiment: Experiment, pool: Pool) -> Table:
    """Most faces are neutral, so a vector that never changes scores high. It is the mean of the other people's."""
    sums = {trial.person: trial.targets.sum(0) for trial in pool.trials}
    total = np.sum(list(sums.values()), 0)
    rows: list[dict[str, Any]] = []
    for name, some in (*((name, pool.among([name])) for name in pool.labels), ("all", pool)):
        cosines = [_cosines(trial.targets, trial.said) for trial in some.trials]
        found = {
            "cosine": cosines,
            "consistent": [own >= recipe.consistent for own in cosines],
            "semi_consistent": [(own >= recipe.semi_consistent) & (own < recipe.consistent) for own in cosines],
            "inconsistent": [own < recipe.semi_consistent for own in cosines],
            "logistic_cosine": [_cosines(one.targets, one.plain) for one in some.trials if one.plain is not None],
            "constant_cosine": [_cosines(one.targets, (total - sums[one.person])[None]) for one in some.trials],
        }
        means = {key: metrics.share(values) for key, values in found.items()}
        counts = {"name": name, "people": len(some), "windows": sum(map(len, cosines))}
        intervals = {key: some.interval(figure) for key, figure in means.items()}
        rows.append(counts | {key: figure[0] for key, figure in means.items()} | {"intervals": intervals})
    return Table(f"{experiment.name}: by the dominant emotion; {_of(pool)}", _LIKENESSES, rows)


def _cosines(targets: Floats, said: Floats) -> Floats:
    """0 for an abstention."""
    shares = np.nan_to_num(said[:, : targets.shape[1]])
    return (targets * shares).sum(1) / (np.linalg.norm(targets, axis=1) * np.linalg.norm(shares, axis=1)).clip(1e-12)


def _of(pool: Pool) -> str:
    """An experiment's name is the paper's, and these data may lack some of its sensors."""
    nodes = {node for trial in pool.trials if trial.graph for node in trial.graph[0]}
    return f"{len(pool)} people, with {' and '.join(('EEG', *(name for name in BODY if name in nodes)))}"
