"""PhysioNet's wearable dataset of induced stress and structured exercise: its stress and aerobic cycling sessions."""

from pathlib import Path

from ...devices.events import Chunk, Kind, Mark
from ...models.card import Source
from ..recording import Recording, Span
from ..skipping import skip
from . import e4

SOURCE = Source(
    name="physionet-stress",
    credit="Hongn et al., Scientific Data 2025, doi:10.1038/s41597-025-04845-9",
    terms="ODC-By 1.0",
    commercial=True,
)
LAYOUT = "Wearable_Dataset/STRESS/S01"

# From which press of the button to which, counted from 1. The stress spans are the authors'; rest is inferred.
_FIRST_PROTOCOL = {"calm": [(1, 2), (4, 5), (6, 7)], "stress": [(3, 4), (5, 6), (7, 8), (9, 10), (11, 12)]}
_SECOND_PROTOCOL = {"calm": [(3, 4), (7, 8)], "stress": [(2, 3), (4, 5), (6, 7), (8, 9)]}
_SECOND_BASELINE_S = 180.0

# From the dataset's data_constraints.txt.
_REPEATS_AFTER_S = {"STRESS/S02": 1548.0}
_COVERED_SENSORS = {"STRESS/f07": (Kind.PULSE, Kind.TEMPERATURE)}


def load(root: Path) -> list[Recording]:
    """The sprint sessions (ANAEROBIC) are left out: most of their time is rest between sprints."""
    root = root / "Wearable_Dataset" if (root / "Wearable_Dataset").is_dir() else root
    folders = [folder for part in ("STRESS", "AEROBIC") for folder in sorted(root.glob(f"{part}/[Sf][0-9]*"))]
    return [_session(folder) for folder in folders if folder.is_dir()]


def _session(folder: Path) -> Recording:
    name = f"{folder.parent.name}/{folder.name}"
    events = e4.read(folder)
    chunks = [
        part
        for event in events
        if isinstance(event, Chunk) and event.stream.kind not in _COVERED_SENSORS.get(name, ())
        if (part := event.between(event.time, event.time + _REPEATS_AFTER_S.get(name, float("inf"))))
    ]
    tags_s = [event.time - chunks[0].time for event in events if isinstance(event, Mark)]
    spans = _stress_spans(folder, tags_s) if folder.parent.name == "STRESS" else _cycling_spans(tags_s)
    person = f"{SOURCE.name}/{folder.name.partition('_')[0]}"
    return Recording(SOURCE.name, person, f"{SOURCE.name}/{name}", tuple(chunks), tuple(spans))


def _stress_spans(folder: Path, tags_s: list[float]) -> list[Span]:
    first = folder.name.startswith("S")
    protocol = _FIRST_PROTOCOL if first else _SECOND_PROTOCOL
    if len(tags_s) < protocol["stress"][-1][1]:
        if not folder.name.endswith("_a"):
            skip(f"The labelling of {folder}", f"it has only {len(tags_s)} tags, too few for its protocol")
        return []
    spans = [Span(tags_s[a - 1], tags_s[b - 1], label) for label, pairs in protocol.items() for a, b in pairs]
    if not first and tags_s[0] >= _SECOND_BASELINE_S:
        spans.append(Span(tags_s[0] - _SECOND_BASELINE_S, tags_s[0], "calm"))
    return sorted(spans, key=lambda span: span.start_s)


def _cycling_spans(tags_s: list[float]) -> list[Span]:
    """The first press ends the warm-up, and the last one ends the cool-down."""
    return [Span(tags_s[0], tags_s[-1], "exercise")] if len(tags_s) > 1 else []
