"""The GCN as its paper trains it: high against low on one axis, with the labels of only some people."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats, Ints
from ...models.wearable import windows as wrist
from ...models.wearable.baseline import Baseline
from .. import jobs
from ..pool import AS_RECORDED, Pool, Trial
from ..recording import Recording
from ..skipping import skip
from ..tasks import WRIST, Axis, Task
from .gcn_training import Training, fit
from .labels import CLASSES, MAIN_WINDOW_S, labels_at
from .linear import Plain, fit_calm_rule
from .settings import Settings
from .windows import View, Windows, extract, stack

_FEWEST_LABELLED = 2


@dataclass(frozen=True)
class Group:
    """Variants that are given the same labels."""

    axis: Axis
    label_share: float
    """Of the training people."""
    validation_people: int
    """Further ones, whose labels choose the step at which training stops. With none it is calibrated instead."""
    by_time: bool
    """Whether the share is one stretch of each of everybody's spans, in place of some people's."""
    variants: Sequence[Settings]


def whole_views(recordings: Sequence[Recording]) -> list[View]:
    """Each recording as it is, with a window every ten seconds."""
    for short in (recording for recording in recordings if recording.duration_s <= MAIN_WINDOW_S):
        skip(short.name, "it is shorter than a window")
    arguments = [(recording,) for recording in recordings if recording.duration_s > MAIN_WINDOW_S]
    return jobs.run("Computing features", _whole_view, arguments, cached=True)


def cross_validate(
    views: Sequence[View], groups: Sequence[Group], split: Sequence[set[str]], seed: int, device: str
) -> list[list[Pool]]:
    """For each variant of each group."""
    arguments = [(views, held_out, group, seed, device) for group in groups for held_out in split]
    done = iter(jobs.run("Training each fold", _fold, arguments, device=device))
    by_group = [zip(*(next(done) for _ in split), strict=True) for _ in groups]
    return [[Pool(trial for fold in folds for trial in fold) for folds in variants] for variants in by_group]


def sides(view: View, axis: Axis) -> Ints:
    """1 for high, 0 for low, and -1 for a window that is neither."""
    return np.array([*(WRIST[axis].get(name, -1) for name in CLASSES), -1], np.int64)[view.labels]


def _whole_view(recording: Recording) -> View:
    features = extract(recording)
    labels, scored = (labels_at(recording, features.elapsed_s, scored_only) for scored_only in (False, True))
    return View(recording.person, recording.dataset, "whole", features, labels, scored=scored >= 0)


def _fold(views: Sequence[View], held_out: set[str], group: Group, seed: int, device: str) -> list[list[Trial]]:
    validating, labelled = draw(views, held_out, group, seed)
    if group.by_time:
        views = [_thinned(view, group.label_share, seed) if view.person in labelled else view for view in views]
    if views[0].features.names == wrist.NAMES:
        # The calm rule learns from labels too, so it gets no others than the network.
        rule = fit_calm_rule([view for view in views if view.person in validating | labelled])
        views = [replace(view, features=Baseline(rule).apply(view.features)) for view in views]
    task = Task((f"low_{group.axis}", f"high_{group.axis}"), {})

    def windows(people: set[str], told: set[str]) -> Windows:
        some = [view for view in views if view.person in people]
        labels = [np.where(view.person in told, sides(view, group.axis), -1)[view.good] for view in some]
        return replace(stack(some, [view.features for view in some]), task=task, labels=np.concatenate(labels))

    training = windows({view.person for view in views} - held_out - validating, labelled)
    validation = windows(validating, validating) if validating else None
    plain = Plain.fit(windows(validating | labelled, validating | labelled))
    found: list[list[Trial]] = []
    for settings in group.variants:
        if validation:
            fitted = Training(training, settings, seed, device).run(validation.of(validation.labels >= 0))
        else:
            fitted = fit(training, settings, seed, device)
        found.append([])
        for view in (view for view in views if view.person in held_out):
            truths = sides(view, group.axis)
            if (rows := (truths >= 0) & (True if view.scored is None else view.scored)).any():
                values, good = view.features.values[rows], view.good[rows, None]
                said: list[Floats] = [np.where(good, model.predict(values), np.nan) for model in (fitted, plain)]
                found[-1].append(
                    Trial(
                        view.dataset,
                        view.person,
                        AS_RECORDED,
                        task,
                        np.eye(2)[truths[rows]],
                        said[0],
                        said[1],
                        main=True,
                    )
                )
    return found


def draw(views: Sequence[View], held_out: set[str], group: Group, seed: int) -> tuple[set[str], set[str]]:
    """Those who validate, and those who are labelled. A smaller share's are among a larger one's."""
    ends: dict[str, set[int]] = {}
    for view in views:
        if view.person not in held_out:
            ends.setdefault(view.person, set()).update(sides(view, group.axis)[view.good].tolist())
    rng = np.random.default_rng([seed, zlib.crc32(min(held_out).encode())])
    people: list[str] = rng.permutation(sorted(person for person in ends if ends[person] - {-1})).tolist()
    both = [person for person in people if ends[person] >= {0, 1}]
    if len(both) < (needed := group.validation_people + 2 * _FEWEST_LABELLED):
        raise MonitorError(
            f"A fold has {len(both)} people with both high and low {group.axis} to train on, and needs {needed}."
        )
    share = 1.0 if group.by_time else group.label_share
    # Whoever has both ends comes first, so that no share is left with one.
    first = both[: group.validation_people + _FEWEST_LABELLED]
    training = [*first, *(person for person in people if person not in first)][group.validation_people :]
    return {*first[: group.validation_people]}, {*training[: max(_FEWEST_LABELLED, round(share * len(training)))]}


def _thinned(view: View, share: float, seed: int) -> View:
    """Where labels come one at a time, as answers do, each is kept with that chance."""
    rng, labels = np.random.default_rng([seed, zlib.crc32(view.person.encode())]), np.full(len(view.labels), -1)
    for rows in np.split(np.arange(len(labels)), np.flatnonzero(np.diff(view.labels)) + 1):
        count = int(share * len(rows) + rng.random())
        kept = rows[rng.integers(len(rows) - count + 1) :][:count]
        labels[kept] = view.labels[kept]
    return replace(view, labels=labels)
