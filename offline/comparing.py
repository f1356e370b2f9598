"""Sets a new model against the present one, on windows that neither learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..devices.events import Floats, Ints
from ..models.card import Card, Header
from ..models.modalities import Modality
from ..models.model import Model
from .labelled import Block
from .labels.classes import side
from .tasks import Axis

SMALLEST_GAIN, MOST_LUCK = 0.03, 0.05
_FEWEST_UNITS = 5
"""With fewer, luck alone puts one model ahead in all of them more often than MOST_LUCK."""
_STRETCH_S = {Modality.WEARABLE: 60, Modality.EEG: 20, Modality.VOICE: 10}
_TOSSES = 10_000


@dataclass(frozen=True)
class Comparison:
    verdict: str
    """In plain words."""
    clearly_better: bool = False
    question: str | None = None
    new: float | None = None
    present: float | None = None
    """The balanced accuracies."""
    luck: float | None = None
    """How often a gain this large comes of two models that are equally good."""


class Answers(NamedTuple):
    """What a model said about each block. Copies that were trained without those people may stand in for it."""

    header: Header
    said: Sequence[Floats]

    @classmethod
    def of(cls, model: Model, blocks: Sequence[Block]) -> Answers:
        return cls(model.header, [block.said_by(model) for block in blocks])


class _Question(NamedTuple):
    text: str
    truths: list[int]
    """For each block; -1 where it does not say."""
    axis: Axis | None = None
    labels: Sequence[str] = ()

    def put_to(self, answers: Answers) -> Floats:
        """The probability of each answer, and last of the likeliest other class. All 0 for an abstention."""
        said, classes = np.vstack(answers.said), answers.header.classes
        if self.axis:
            high = (1 + said[:, len(classes) + answers.header.axes.index(self.axis)]) / 2
            return np.nan_to_num(np.column_stack((1 - high, high, 0 * high)))
        others = [at for at, name in enumerate(classes) if name not in self.labels]
        chosen = said[:, [classes.index(name) for name in self.labels]]
        return np.nan_to_num(np.column_stack((chosen, said[:, others].max(1, initial=0.0))))


def stretches(blocks: Sequence[Block], modality: Modality) -> Ints:
    """For each window, the number of the stretch of time that it ends in. None crosses a block's end."""
    keys = [
        (number, int((second - block.features.elapsed_s[0]) // _STRETCH_S[modality]))
        for number, block in enumerate(blocks)
        for second in block.features.elapsed_s.tolist()
    ]
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def compare(blocks: Sequence[Block], new: Answers, present: Answers, present_id: str, data: str) -> Comparison:
    """`data` says in words what the blocks are."""
    if not (question := _question(blocks, new.header, present.header)):
        return Comparison(
            f"It cannot be compared with {present_id}: the labels lack two classes that both models know."
        )
    counts = [len(block.features.signals) for block in blocks]
    truths, people = np.repeat(question.truths, counts), np.repeat([block.person for block in blocks], counts)
    asked = truths >= 0
    by_people = len({*people[asked]}) >= _FEWEST_UNITS
    units = np.unique(
        (people if by_people else stretches(blocks, Modality(new.header.modality)))[asked], return_inverse=True
    )[1]
    truths = truths[asked]
    weights = 1 / (np.bincount(truths)[truths] * len(np.unique(truths)))
    given = [question.put_to(answers)[asked] for answers in (new, present)]
    hits = [(rows.argmax(1) == truths) & rows.any(1) for rows in given]
    errors = [weights @ np.square(rows - np.eye(rows.shape[1])[truths]).sum(1) for rows in given]
    right_new, right_present = (round(float(weights @ hit), 4) for hit in hits)
    gains = np.bincount(units, weights * (hits[0].astype(float) - hits[1])).astype(float).round(12)
    gain, luck = right_new - right_present, _luck(gains)
    chance = 1 / len(np.unique(truths))
    noun = "people" if by_people else "stretches of time"
    outputs_new, outputs_present = (_outputs(answers.header.card) for answers in (new, present))
    doubts = {
        "The new one is worse.": gain <= -SMALLEST_GAIN and luck <= MOST_LUCK,
        "The new one is behind, though on too little data to be sure.": gain <= -SMALLEST_GAIN,
        "The new one is no better.": gain <= 0,
        "The gain is too small to count.": gain < SMALLEST_GAIN,
        f"The gain may be luck: it takes a lead in at least {_FEWEST_UNITS} {noun}, and few behind.": luck > MOST_LUCK,
        "The new one is right more often, but its probabilities are further from the truth.": errors[0] > errors[1],
        "The new one is ahead, but has not been shown to beat chance.": not outputs_new
        or right_new < chance + SMALLEST_GAIN,
    }
    doubt = next((text for text, holds in doubts.items() if holds), None)
    lost = [name for name in present.header.classes if name not in new.header.classes and not question.axis]
    lines = [
        f"Compared on {data}.",
        f"The new model told {question.text} {right_new:.0%} of the time, and the present one, {present_id}, "
        f"{right_present:.0%} (balanced accuracy). It was ahead in {(gains > 0).sum()} of {len(gains)} {noun}, and "
        f"behind in {(gains < 0).sum()}.",
        doubt or "The new one is clearly better.",
        "Stretches of one block are much alike, so another day or task may fall differently." * (not by_people),
        f"It lacks the class{'es' * (len(lost) > 1)} {', '.join(lost)}." * bool(lost),
        f"It has not shown skill in {' or '.join(sorted(outputs_present - outputs_new))}, which the fused values "
        "would then go without." * bool(outputs_present - outputs_new),
    ]
    return Comparison(
        "\n".join(filter(None, lines)), not doubt, question.text, right_new, right_present, round(luck, 4)
    )


def _luck(gains: Floats) -> float:
    """Were the two equally good, each person or stretch would favour either as by the toss of a coin."""
    signs = np.random.default_rng(0).choice(np.array((-1.0, 1.0)), (_TOSSES, np.count_nonzero(gains)))
    return np.count_nonzero(np.abs(signs @ gains[gains != 0]) >= abs(gains.sum()) - 1e-9).item() / (2 * _TOSSES)


def _question(blocks: Sequence[Block], new: Header, present: Header) -> _Question | None:
    """The classes, if both models have all of them; else an axis of both; else the classes that they share."""
    labels = sorted({block.span.label for block in blocks})
    shared = [label for label in labels if label in new.classes and label in present.classes]
    for axis in new.axes if shared != labels else ():
        truths = [{-1: 0, 1: 1}.get(side(block.span, axis) or 0, -1) for block in blocks]
        if axis in present.axes and {0, 1} <= {*truths}:
            return _Question(f"high from low {axis}", truths, axis)
    truths = [shared.index(block.span.label) if block.span.label in shared else -1 for block in blocks]
    if len(shared) < 2:
        return None
    return _Question(f"{', '.join(shared[:-1])} and {shared[-1]} apart", truths, labels=shared)


def _outputs(card: Card) -> set[str]:
    return {output for skill in card.skills for output in skill.axes}
