"""Which of a model's classes a labelled or rated span counts for."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...models.estimate import EMOTIONS, QUADRANTS
from ...models.modalities import Modality
from ..eeg.labels import task_of
from ..recording import WINDOW_S, Recording, Span, without
from ..skipping import skip
from ..tasks import HIGH, WRIST, Axis
from ..wearable.labels import ACTIVITIES, CLASSES

log = logging.getLogger(__name__)

_BY_SIDES = {
    (1, -1): ("stress",),
    (1, 0): ("stress",),
    (1, 1): ("excitement", "amusement"),
    (-1, 1): ("calm",),
    (-1, 0): ("calm",),
    (-1, -1): ("sadness", "calm"),
}
"""By the signs of arousal and valence: the first of these that the model has."""
_TOUCHING_S = 1.0


def in_classes(
    sessions: Sequence[Recording], public: Sequence[Recording], modality: Modality, classes: Sequence[str] | None
) -> list[Recording]:
    """Both, with rated spans as blocks of `classes`, or of those that suit them. It says what is left out."""
    spans = [span for recording in sessions for span in recording.spans]
    if modality is Modality.EEG:
        classes = classes or _eeg_classes(spans, public)
        public = [replace(one, spans=classified(one.spans, modality, classes)) for one in public]
    classes = classes or (CLASSES if modality is Modality.WEARABLE else EMOTIONS)
    taken_as = {(span.label or "a rating", class_of(span, modality, classes)) for span in spans}
    if renamed := sorted(f"{label} as {name}" for label, name in taken_as if name and name != label):
        log.info("Counting %s.", ", ".join(renamed))
    unfit = Counter(span.label or "a rating" for span in spans if not class_of(span, modality, classes))
    for label, count in sorted(unfit.items()):
        skip(f"The label {label!r}, of {count} of the {len(spans)} spans,", f"it is none of {', '.join(classes)}")
    found, shortest_s = list(public), WINDOW_S[modality] + 1
    for recording in sessions:
        blocks = classified(recording.spans, modality, classes)
        kept = tuple(block for block in blocks if block.length_s >= shortest_s)
        if short := len(blocks) - len(kept):
            log.warning("%s: %d spans under %g s hold no window, and are left out.", recording.name, short, shortest_s)
        if not kept:
            log.warning("%s has no labels that can be used. For a session, see: wer-monitor label", recording.name)
        found.append(replace(recording, spans=kept))
    return found


def side(span: Span, axis: Axis) -> int | None:
    """1 for high, -1 for low, 0 for the middle. A rating says it, or else the label."""
    if (rated := getattr(span, axis)) is not None:
        return int(np.sign(rated))
    high = HIGH[axis].get(span.label, WRIST[axis].get(span.label))
    return None if high is None else round(2 * high - 1)


def class_of(span: Span, modality: Modality, classes: Sequence[str]) -> str | None:
    if span.label in classes:
        return span.label
    if modality is Modality.WEARABLE:
        by_sides = _BY_SIDES.get((side(span, "arousal") or 0, side(span, "valence") or 0), ())
        fitting = ("exercise",) if span.label in ACTIVITIES else by_sides
    elif {*classes} <= {*EMOTIONS}:
        fitting = ("neutral",) * (span.label in ("calm", "rest"))
    else:
        fitting = [
            name
            for name in classes
            if all(side(span, axis) == 2 * ends[name] - 1 for axis, ends in HIGH.items() if name in ends)
        ]
    return next((name for name in fitting if name in classes), None)


def classified(spans: Iterable[Span], modality: Modality, classes: Sequence[str]) -> tuple[Span, ...]:
    """In order of time, without overlaps. Spans that touch and say the same are one, which is called a block."""
    taken: list[Span] = []
    for span in spans:
        if name := class_of(span, modality, classes):
            soft = modality is Modality.EEG and name == span.label
            sides = {axis: side(span, axis) for axis in HIGH}
            taken += without(replace(span, label=name, shares=span.shares if soft else None, **sides), taken)
    blocks: list[Span] = []
    for span in sorted(taken, key=lambda span: span.start_s):
        last = blocks[-1] if blocks else None
        if last and span.start_s - last.end_s < _TOUCHING_S and _meaning(last) == _meaning(span):
            sides = {axis: getattr(span, axis) if getattr(span, axis) == getattr(last, axis) else 0 for axis in HIGH}
            blocks[-1] = replace(last, end_s=span.end_s, **sides)
        else:
            blocks.append(span)
    return tuple(blocks)


def _eeg_classes(spans: Sequence[Span], public: Sequence[Recording]) -> tuple[str, ...]:
    """Those of the public data, or else the finest that the labels fill: emotions, quadrants, or an axis's ends."""
    if public:
        task = task_of(public)
        return task.classes if task.vector else tuple(f"{end}_{next(iter(task.axes))}" for end in ("low", "high"))
    emotions = [span for span in spans if span.label in EMOTIONS]
    if len({span.label for span in emotions}) > 1 and _total_s(emotions) >= _total_s(spans) / 2:
        return EMOTIONS
    for classes in (QUADRANTS, ("low_arousal", "high_arousal"), ("low_valence", "high_valence")):
        if {class_of(span, Modality.EEG, classes) for span in spans} >= {*classes}:
            return classes
    return "low_arousal", "high_arousal"


def _meaning(span: Span) -> tuple[object, ...]:
    return span.label, span.shares, span.scored


def _total_s(spans: Iterable[Span]) -> float:
    return sum(span.length_s for span in spans)
