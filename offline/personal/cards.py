"""Writes the card of a model that was adapted to one person."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...devices import home
from ...devices.events import Floats
from ...models.card import Card, Personal, Score, Skill
from ...models.features import Status
from ...models.modalities import Modality
from .. import metrics
from ..comparing import stretches
from ..labelled import Block
from ..labels.classes import side
from ..pool import AS_RECORDED
from ..provenance import card_of
from ..recipes import SHARING
from ..recording import Recording
from ..scoring import BALANCED, above_chance
from ..tasks import Task
from .draft import Draft

_LIMIT = (
    "It was adapted to one person, and is for them alone. Its scores rest on a few of their later blocks, which allow "
    "no interval: another day or task may fall quite differently."
)


def personal(
    draft: Draft,
    recordings: Sequence[Recording],
    until: float,
    learned: str,
    later: Sequence[Block],
    said: Sequence[Floats],
) -> Card:
    """`said` is what it said about each of the `later` blocks."""
    general, scores = draft.general_card, _scores(draft, later, np.vstack(said))
    own = card_of(recordings, f"adapted to one person; {general.caveat}")
    adapted = Personal(
        person=home.alias(recordings[0].person.partition("/")[2]),
        until=until,
        general=draft.general_id,
        fingerprints=own.fingerprints,
    )
    sharing = [SHARING] * (draft.header.modality == Modality.WEARABLE)
    return Card(
        caveat=own.caveat,
        limits=list(dict.fromkeys([_LIMIT, *own.limits, *general.limits, *sharing])),
        terms="; ".join(dict.fromkeys(filter(None, (*general.terms.split("; "), own.terms)))),
        sources=[*general.sources, *own.sources],
        devices=own.devices,
        method=(
            f"Adapted from {draft.general_id} on the person's earlier blocks ({learned}). Scored on each second's "
            "unsmoothed value whose window lies inside one of their later blocks, from which it has not learned."
        ),
        scores=[score.model_copy(update={"interval": None}) for score in scores.values()],
        skills=_skills(scores, general, later, Task(tuple(draft.header.classes)).vector),
        fingerprints=general.fingerprints,
        personal=adapted,
    )


def _scores(draft: Draft, blocks: Sequence[Block], said: Floats) -> dict[str, Score]:
    """Under `classes`, and under each axis of which the blocks have both ends.

    The intervals are over stretches of time. They decide what has beaten chance, and are too narrow to be shown.
    """
    classes, counts = draft.header.classes, [len(block.features.signals) for block in blocks]
    units = stretches(blocks, Modality(draft.header.modality))
    members = np.split(np.arange(len(units)), np.flatnonzero(np.diff(units)) + 1)
    truths, answered = np.repeat([classes.index(block.span.label) for block in blocks], counts), ~np.isnan(said[:, 0])
    hits = (said[:, : len(classes)].argmax(1) == truths) & answered
    recall = metrics.mean_recall([truths[rows] for rows in members], [hits[rows] for rows in members])
    # It has been taught which classes this person has, so chance is a guess among those.
    figures = {"classes": (BALANCED, 1 / len(np.unique(truths)), recall)}
    for column, axis in enumerate(draft.header.axes, len(classes)):
        sides, values = (
            np.repeat([side(block.span, axis) or 0 for block in blocks], counts),
            np.nan_to_num(said[:, column]),
        )
        if {-1, 1} <= {*sides.tolist()}:
            ends = ([values[rows[sides[rows] == end]] for rows in members] for end in (1, -1))
            figures[axis] = (f"{axis} AUC", 0.5, metrics.auc(*ends))
    return {
        output: Score(
            dataset="this person's later blocks",
            condition=AS_RECORDED,
            metric=name,
            value=value,
            interval=(low, high) if len(members) >= metrics.FEWEST_FOR_INTERVAL else None,
            chance=round(chance, 4),
            logistic=None,
            coverage=round(float(answered.mean()), 4),
            people=1,
        )
        for output, (name, chance, (value, low, high)) in figures.items()
    }


def _skills(scores: dict[str, Score], general: Card, blocks: Sequence[Block], vector: str | None) -> list[Skill]:
    """Only outputs that beat chance on the later blocks. A few blocks never earn more than many people did.

    Drift alone puts one block of each class in the right order half of the time, so the skill shrinks by that chance.
    """
    counts = [count for _, count in Counter(block.span.label for block in blocks).most_common(2)]
    trust = 1 - 1 / math.comb(sum(counts), counts[0])
    shown = above_chance(scores, vector)

    def capped(skills: Sequence[Skill]) -> dict[str, float]:
        most = {output: max((skill.axes.get(output, 0.0) for skill in skills), default=0.0) for output in shown}
        return {output: round(trust * min(value, most[output]), 3) for output, value in shown.items() if most[output]}

    tested = Counter(one.sensors for block in blocks for one in block.features.signals if one.status is Status.OK)
    own = Skill(sensors=sorted(tested.most_common(1)[0][0]), axes=capped(general.skills))
    return [own, *(Skill(sensors=skill.sensors, axes=capped([skill])) for skill in general.skills)]
