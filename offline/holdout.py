"""Keeps the people who are scored apart from those who are trained on, and records on a card who they were."""

from collections.abc import Collection, Sequence
from typing import Any

from ..devices.errors import MonitorError
from ..models.card import Card
from ..models.model import Model
from .datasets import DATASETS
from .recording import Recording

_SMALLEST_TRAINING_SET = 4


def split_people(people: Collection[str], folds: int) -> list[set[str]]:
    """People dealt out in turn, which spreads each dataset evenly over the folds."""
    ordered = sorted(people)
    split = [set(ordered[fold::folds]) for fold in range(min(folds, len(ordered)))]
    if len(ordered) <= _SMALLEST_TRAINING_SET:
        raise MonitorError(f"Training needs {_SMALLEST_TRAINING_SET + 1} people, and these data have {len(ordered)}.")
    if len(ordered) - len(split[0]) < _SMALLEST_TRAINING_SET:
        raise MonitorError(f"With {len(ordered)} people, {folds} folds leave too few to train on. Raise --folds.")
    return split


def refuse_seen(recordings: Sequence[Recording], model: Model) -> None:
    trained_on = set(model.header.card.fingerprints)
    if seen := [recording.name for recording in recordings if recording.fingerprints() & trained_on]:
        raise MonitorError(
            f"{model.id} was trained on the people in {len(seen)} of these recordings, such as {seen[0]}. "
            "Give it other people, or leave out --model to score the recipe on held-out folds."
        )


def card_of(recordings: Sequence[Recording], **fields: Any) -> Card:
    """A card with these `fields`, and with the sources, terms, devices and fingerprints of its training data."""
    known = {dataset.SOURCE.name: dataset.SOURCE for some in DATASETS.values() for dataset in some}
    sources = [
        known[name].model_copy(update={"people": len({r.person for r in recordings if r.dataset == name})})
        for name in dict.fromkeys(recording.dataset for recording in recordings)
        if name in known
    ]
    restricted = [source.name for source in sources if not source.commercial]
    of_data = {
        "terms": f"non-commercial use only, because of {', '.join(restricted)}" if restricted else "credit its sources",
        "sources": sources,
        "devices": sorted({chunk.stream.device for recording in recordings for chunk in recording.chunks}),
        "fingerprints": sorted({mark for recording in recordings for mark in recording.fingerprints()}),
    }
    return Card.model_validate(of_data | fields)
