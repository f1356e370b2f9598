"""Records on a card what its model was trained on, and puts the card into the file."""

from collections.abc import Sequence
from typing import Any

import onnx

from ..devices.simulator import script
from ..models.card import HEADER_KEY, Card, Header
from .datasets import DATASETS, sessions
from .recording import FACEREADER, Recording

BLANK = Card(caveat="", terms="")
"""For a model that has not been scored yet."""
_SIMULATED = "trained on simulated signals"


def card_of(recordings: Sequence[Recording], caveat: str, **fields: Any) -> Card:
    """A card with these `fields`, and with the sources, terms, devices and fingerprints of its training data."""
    known = {dataset.SOURCE.name: dataset.SOURCE for some in (*DATASETS.values(), [sessions]) for dataset in some}
    sources = [
        known[name].model_copy(update={"people": len({r.person for r in recordings if r.dataset == name})})
        for name in dict.fromkeys(recording.dataset for recording in recordings)
        if name in known
    ]
    restricted = [source.name for source in sources if not source.commercial]
    devices = {chunk.stream.device for recording in recordings for chunk in recording.chunks}
    own = [source.name == sessions.SOURCE.name for source in sources]
    terms = {
        f"non-commercial use only, because of {', '.join(restricted)}": restricted,
        "credit its sources": not restricted and not all(own),
        sessions.SOURCE.terms: any(own),
    }
    of_data = {
        "caveat": f"{_SIMULATED}; {caveat}" if script.DEVICE in devices and _SIMULATED not in caveat else caveat,
        "terms": "; ".join(text for text, holds in terms.items() if holds),
        "sources": sources,
        "devices": sorted(devices - {script.DEVICE}),
        "fingerprints": sorted({mark for recording in recordings for mark in recording.fingerprints()}),
        "limits": [*_of_labels(recordings), *fields.pop("limits", ())],
    }
    return Card.model_validate(of_data | fields)


def with_card(content: bytes, card: Card) -> bytes:
    """The same model file with another card."""
    proto: Any = onnx.load_from_string(content)
    entry = next(entry for entry in proto.metadata_props if entry.key == HEADER_KEY)
    entry.value = Header.model_validate_json(entry.value).model_copy(update={"card": card}).model_dump_json()
    return proto.SerializeToString()


def _of_labels(recordings: Sequence[Recording]) -> list[str]:
    spans = [span for recording in recordings for span in recording.spans if span.origin]
    limits = {
        "Its sessions are labelled by conditions, ratings or label files. A rating counts by its side of the scale's "
        "middle, and not by its size.": spans,
        "Some labels are FaceReader's: another model's reading of the face, not the person's report.": any(
            span.origin.startswith(FACEREADER) for span in spans
        ),
    }
    return [limit for limit, holds in limits.items() if holds]
