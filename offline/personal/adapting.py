"""Adapts a model on a person's earlier blocks, and tests it on their later ones."""

import math
from collections import Counter
from collections.abc import Sequence

from ...models.modalities import Modality
from ...models.model import Model
from ...models.wearable.baseline import CalmRule
from ..comparing import Answers, Comparison, compare
from ..labelled import Block, blocks_of
from ..recording import Recording
from . import cards
from .draft import Draft
from .learning import LEARN, Lesson
from .split import split


def adapt(recordings: Sequence[Recording], present: Model, rule: CalmRule | None = None) -> tuple[Model, Comparison]:
    """The model that is returned is the very one that was tested: it has not learned from the later blocks."""
    blocks = blocks_of(recordings, present, rule)
    until = split(blocks, present.modality, present.header.classes, _seen_until(recordings, present))
    earlier = [block for block in blocks if block.end <= until and len(block.good)]
    draft = Draft(present)
    LEARN[present.modality](draft, Lesson.of(earlier, draft))
    tested = draft.sealed(draft.general_card)
    # A voice's baseline is made of the model's own scores.
    own = blocks_of(recordings, tested) if present.modality is Modality.VOICE else blocks
    later, own = ([block for block in some if block.start >= until - 1e-3] for some in (blocks, own))
    said = Answers.of(tested, own).said
    new = draft.sealed(cards.personal(draft, recordings, until, _listed(earlier), later, said))
    data = f"their later blocks ({_listed(later)}), which neither model has learned from"
    return new, compare(later, Answers(new.header, said), Answers.of(present, later), present.id, data)


def _seen_until(recordings: Sequence[Recording], model: Model) -> float:
    """The time up to which the model has learned from this person."""
    card = model.header.card
    ends = [one.origin + one.duration_s for one in recordings if one.samples_fingerprint() in card.fingerprints]
    if card.personal and any(one.fingerprints() & {*card.personal.fingerprints} for one in recordings):
        ends.append(card.personal.until)
    return max(ends, default=-math.inf)


def _listed(blocks: Sequence[Block]) -> str:
    counts = ", ".join(f"{count} of {label}" for label, count in Counter(block.span.label for block in blocks).items())
    return f"{counts}; {sum(block.span.length_s for block in blocks) / 60:.0f} min"
