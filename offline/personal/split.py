"""Divides a person's blocks at one moment: the earlier are learned from, and the later are the test."""

import math
from collections import Counter
from collections.abc import Sequence

from ...devices.errors import MonitorError
from ...models.modalities import Modality
from ..labelled import WINDOW_S, Block

FEWEST_WINDOWS = 10
"""Of a class, on either side."""
_LEARNED_SHARE = 0.6


def split(blocks: Sequence[Block], modality: Modality, classes: Sequence[str], seen_until: float) -> float:
    """The moment that leaves the most classes on both sides. It lies after all that the present model has learned.

    Within one block, neighbouring windows are alike for reasons that have nothing to do with its label.
    """

    def merit(moment: float) -> tuple[int, float]:
        earlier, later = _sides(blocks, moment)
        share = earlier.total() / max(1, earlier.total() + later.total())
        return len(_enough(earlier) & _enough(later)), -abs(share - _LEARNED_SHARE)

    best = max((block.end for block in blocks if block.end >= seen_until - 1), key=merit, default=-math.inf)
    if merit(best)[0] < 2:
        raise MonitorError(_shortfall(blocks, modality, classes, seen_until))
    return best


def _sides(blocks: Sequence[Block], moment: float) -> tuple[Counter[str], Counter[str]]:
    earlier, later = Counter[str](), Counter[str]()
    for block in blocks:
        if block.end <= moment or block.start >= moment - 1e-3:
            (earlier if block.end <= moment else later)[block.span.label] += len(block.good)
    return earlier, later


def _enough(counts: Counter[str]) -> set[str]:
    return {label for label, count in counts.items() if count >= FEWEST_WINDOWS}


def _shortfall(blocks: Sequence[Block], modality: Modality, classes: Sequence[str], seen_until: float) -> str:
    """The fewest further blocks that would do."""
    counts = Counter(block.span.label for block in blocks if len(block.good))
    pair = list(dict.fromkeys([*(label for label, _ in _sides(blocks, math.inf)[0].most_common()), *classes]))[:2]

    def needed(moment: float) -> list[str]:
        earlier, later = (_enough(side) for side in _sides(blocks, moment))
        return [label for label in pair if label not in later] if earlier >= {*pair} else pair * 3

    whole = _enough(_sides(blocks, math.inf)[0])
    afresh = [label for label in pair if label not in whole] + pair
    more = min((*(needed(block.end) for block in blocks if block.end >= seen_until - 1), afresh), key=len)
    have = ", ".join(f"{count} of {label}" for label, count in counts.items()) or "none"
    length_s = WINDOW_S[modality] + FEWEST_WINDOWS
    return (
        "Too few labels. Adapting takes two classes, each in a block to learn from and in a later one for the test"
        f"{', which the present model has not learned from' * (seen_until > 0)}. Blocks with a good signal: {have}. "
        f"Record {len(more)} more, of at least {length_s:g} s{' of speech' * (modality is Modality.VOICE)} each: "
        f"{', then '.join(more)}. This model's classes are: {', '.join(classes)}."
    )
