"""Divides people into the groups that are held out in turn. All of a person's recordings stay on one side."""

import logging
from collections.abc import Mapping, Sequence

from ..devices.errors import MonitorError
from .holdout import SMALLEST_TRAINING_SET
from .recording import Recording

log = logging.getLogger(__name__)

PEOPLE, DATASET, ORDER = "people", "dataset", "order"


def split_recordings(recordings: Sequence[Recording], folds: int | str) -> list[set[str]]:
    """Into so many folds, or by PEOPLE, by DATASET, or by the ORDER in which their conditions first came."""
    labelled = [recording for recording in recordings if recording.spans]
    if folds != ORDER:
        return split_people({recording.person: recording.dataset for recording in labelled}, folds)
    orders: dict[str, dict[str, None]] = {}
    for recording in labelled:
        spans = sorted((span for span in recording.spans if span.scored), key=lambda span: span.start_s)
        orders.setdefault(recording.person, {}).update(dict.fromkeys(span.label for span in spans))
    return split_people({person: ", ".join(order) for person, order in orders.items()}, ORDER)


def split_people(groups: Mapping[str, str], folds: int | str) -> list[set[str]]:
    """`groups` has each person's dataset or order. Dealing people out in turn spreads each dataset evenly."""
    people = sorted(groups)
    if folds in (DATASET, ORDER):
        by_name = {name: {person for person in people if groups[person] == name} for name in sorted({*groups.values()})}
        if len(by_name) < 2:
            raise MonitorError(f"--folds {folds} needs two of them, and all of these people have the same {folds}.")
        log.info("Folds: %s.", "; ".join(f"{len(some)} people with {name}" for name, some in by_name.items()))
        split = list(by_name.values())
    else:
        count = len(people) if folds == PEOPLE else min(int(folds), len(people))
        split = [set(people[fold::count]) for fold in range(count)]
    if (left := len(people) - max(map(len, split), default=0)) < SMALLEST_TRAINING_SET:
        raise MonitorError(
            f"Of {len(people)} people, --folds {folds} leaves {left} to train on, and it takes "
            f"{SMALLEST_TRAINING_SET}. Add people, or use more folds."
        )
    return split


def folds_of(text: str) -> int | str:
    word = text.strip().lower()
    if word in (PEOPLE, DATASET, ORDER):
        return word
    if not (word.isdecimal() and len(word) < 9 and int(word) >= 2):
        raise MonitorError(f"Folds are a number from 2 up, or {PEOPLE}, {DATASET} or {ORDER}, and not {text!r}.")
    return int(word)
