"""Ziogas et al. (ICASSP 2025): Table I, and the two ablations of Figure 2."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from ...devices.errors import MonitorError
from .. import datasets, figures, jobs, metrics
from ..datasets import k_emophone
from ..evaluating import report_unscored
from ..folds import split_people, split_recordings
from ..optimising import Share
from ..pool import Pool
from ..tasks import Axis
from ..wearable import few_labels
from ..wearable.settings import Augmentation, Settings
from ..wearable.windows import View
from .results import Folds, Part, Request, Results, Table, Word, only, row

LabelShare = Annotated[float, Field(gt=0, le=1)]
_COLUMNS = ("accuracy", "gain", "balanced_accuracy", "macro_f1", "f1_low", "f1_high", "auc")


class Target(Part):
    label_share: LabelShare
    labelled_people: Annotated[int, Field(ge=1)]
    unlabelled_people: Annotated[int, Field(ge=0)]
    probabilities: dict[Augmentation, Share]


class Objective(Part):
    name: str
    label_share: LabelShare | None = None
    """In place of the target's."""
    by_time: bool = False
    """Whether that share is of everybody's labelled time, and not of the people."""
    unlabelled: bool = True
    pseudo_labels: bool = False
    augmentation: Annotated[Augmentation, Word] | None = None
    edges: bool = True
    bundled: bool = False
    """With the bundled model's settings, in place of all the recipe's."""


class Recipe(Part):
    folds: Folds
    validation_people: Annotated[int, Field(ge=1)]
    settings: Settings
    targets: Annotated[dict[Axis, Target], Field(min_length=1)]
    objectives: Annotated[list[Objective], Field(min_length=1)]
    label_shares: tuple[LabelShare, ...] = ()
    """Each objective is run with each of these."""
    probabilities: tuple[Share, ...] = ()
    """Or with each of these for its augmentation."""


class _Variant(NamedTuple):
    objective: Objective
    axis: Axis
    label_share: float
    probability: float | None
    people: tuple[int, int] = (0, 0)
    """How many are labelled in the first fold, and how many more validate. A share has two at least."""


def run(recipe: Recipe, request: Request) -> Results:
    if recipe.label_shares and recipe.probabilities:
        raise MonitorError("A recipe sweeps label_shares or probabilities, and not both.")
    if ignored := recipe.settings.model_fields_set & {"labelled_people", "unlabelled_people", "augmentations", "edges"}:
        raise MonitorError(f"{min(ignored)} is set for each of the targets or objectives. Take it out of settings.")
    axes: list[Axis] = [axis for axis in recipe.targets if axis in only(request.task, list(recipe.targets))]
    variants = [
        _Variant(objective, axis, share, probability)
        for axis in axes
        for objective in recipe.objectives
        for share in recipe.label_shares or [objective.label_share or recipe.targets[axis].label_share]
        for probability in recipe.probabilities or [None]
    ]
    members: dict[tuple[Axis, float, int, bool], list[int]] = {}
    for at, variant in enumerate(variants):
        validating = 0 if variant.objective.bundled else recipe.validation_people
        members.setdefault((variant.axis, variant.label_share, validating, variant.objective.by_time), []).append(at)
    groups = [few_labels.Group(*key, [_settings(recipe, variants[at]) for at in some]) for key, some in members.items()]
    views, split = _views(request, request.folds or recipe.folds)
    done = few_labels.cross_validate(views, groups, split, request.seed, jobs.torch_device(request.device))
    pools = {
        at: pool for some, own in zip(members.values(), done, strict=True) for at, pool in zip(some, own, strict=True)
    }
    drawn = [few_labels.draw(views, split[0], group, request.seed) for group in groups]
    people = {
        at: (len(told), len(validating))
        for some, (validating, told) in zip(members.values(), drawn, strict=True)
        for at in some
    }
    results = Results()
    for axis in axes:
        own = [
            (variant._replace(people=people[at]), pools[at])
            for at, variant in enumerate(variants)
            if variant.axis == axis
        ]
        report_unscored({view.person for view in views}, own[0][1])
        _report(results, recipe, axis, own, len(split))
    return results


def _views(request: Request, folds: int | str) -> tuple[list[View], list[set[str]]]:
    if len(request.data) == 1 and k_emophone.is_at(request.data[0]):
        views = k_emophone.views(request.data[0])
        return views, split_people({view.person: view.dataset for view in views}, folds)
    recordings = datasets.load(request.data, "wearable", request.reading)
    split = split_recordings(recordings, folds)
    return few_labels.whole_views(recordings), split


def _settings(recipe: Recipe, variant: _Variant) -> Settings:
    objective, target, name = variant.objective, recipe.targets[variant.axis], variant.objective.augmentation
    if objective.bundled:
        return Settings(edges=objective.edges)
    probability = target.probabilities.get(name) if name and variant.probability is None else variant.probability
    if name and probability is None:
        raise MonitorError(f"The recipe gives no probability of {name} for {variant.axis}.")
    changes = {
        "labelled_people": target.labelled_people,
        "unlabelled_people": target.unlabelled_people * objective.unlabelled,
        "unlabelled_nodes": recipe.settings.unlabelled_nodes * objective.unlabelled,
        "entropy_weight": recipe.settings.entropy_weight * objective.pseudo_labels,
        "augmentations": {name: probability} if name else {},
        "edges": objective.edges,
    }
    return recipe.settings.model_copy(update=changes)


def _report(results: Results, recipe: Recipe, axis: Axis, done: Sequence[tuple[_Variant, Pool]], folds: int) -> None:
    first, rows = done[0][1], list[dict[str, Any]]()
    plain: dict[str, dict[str, Any]] = {}
    for variant, pool in done:
        share, sweep = (
            f"{variant.label_share:.0%} of {'the time' if variant.objective.by_time else 'people'}"
            + (" ({} + {})".format(*variant.people) if variant.people[1] else f" ({variant.people[0]})"),
            "" if variant.probability is None else f", p {variant.probability:g}",
        )
        keys = {
            "objective": variant.objective.name,
            "label_share": variant.label_share,
            "probability": variant.probability,
            **dict(zip(("labelled_people", "validation_people"), variant.people, strict=True)),
        }
        rows.append(_row(f"{variant.objective.name}, {share}{sweep}", pool, first) | keys)
        name = f"logistic regression{', as for bundled' * variant.objective.bundled}, {share}"
        if name not in plain and (logistic := pool.logistic):
            plain[name] = _row(name, logistic, first) | keys | {"objective": "logistic regression", "probability": None}
    title = (
        f"High against low {axis}: {len(first)} people in {folds} folds. The gain in accuracy is over the first row. "
        "In brackets are the labelled people of a fold, and those who validate."
    )
    results.tables.append(Table(title, _COLUMNS, [*rows, *plain.values(), {"name": "chance", **rows[0]["chance"]}]))
    if key := "label_share" if recipe.label_shares else "probability" if recipe.probabilities else None:
        lines: dict[str, list[Any]] = {}
        for one in (one for one in (*rows, *plain.values()) if one[key] is not None):
            lines.setdefault(one["objective"], []).append((one[key], one["accuracy"], one["intervals"]["accuracy"]))
        results.drawings[f"{key}-{axis}"] = figures.lines(lines, key.replace("_", " "), "accuracy", axis)


def _row(name: str, pool: Pool, first: Pool) -> dict[str, Any]:
    """With the paper's own columns too: the mean and deviation over people."""
    more = {
        "gain": metrics.share([own.astype(float) - other for own, other in zip(pool.hits, first.hits, strict=True)]),
        **{
            f"f1_{end}": metrics.f1(pool.truths, pool.called, [at])
            for at, end in enumerate(("low", "high"))
            if at in pool.present
        },
    }
    people = np.array(
        [
            [hits.mean(), metrics.f1([truth], [called])[0]]
            for hits, truth, called in zip(pool.hits, pool.truths, pool.called, strict=True)
        ]
    )
    spread = {
        key: {"mean": round(float(some.mean()), 4), "sd": round(float(some.std()), 4)}
        for key, some in zip(("accuracy", "macro_f1"), people.T, strict=True)
    }
    found = row(name, pool, **{key: figure[0] for key, figure in more.items()}, by_person=spread)
    found["intervals"] |= {key: pool.interval(figure) for key, figure in more.items()}
    return found
