"""FaceReader's logs. What they say is a model's reading of the face, not the person's own report."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...devices.errors import MonitorError
from ...models.estimate import EMOTIONS
from ...models.feelings import standard_label
from ..recording import FACEREADER, Span
from .tables import LabelFile

STRETCH_S = 20.0
_FEWEST_FOUND = 0.5


def spans_in(file: LabelFile, zero_s: float) -> Iterator[Span]:
    """`zero_s` is where in the session the video starts."""
    emotions = {name: standard_label(name) for name in file.columns if standard_label(name) in EMOTIONS}
    state = next((name for name in file.columns if name in ("dominant_expression", "label")), None)
    if len(emotions) > 1:
        return _detailed(file, emotions, zero_s)
    if state is None:
        raise MonitorError(f"{file.path} has neither the expressions' columns nor Dominant Expression. Export those.")
    return _states(file, state, zero_s)


def _detailed(file: LabelFile, emotions: dict[str, str], zero_s: float) -> Iterator[Span]:
    """The mean shares over each stretch in which a face was found for half of the frames."""
    frames: dict[int, list[list[float] | None]] = defaultdict(list)
    cells, last_s = file.cells, 0.0
    for line, row in file.rows():
        last_s = file.seconds(line, row.get("video_time", ""))
        texts = [row.get(name, "missing") for name in emotions]
        found = not any(text[0].isalpha() for text in texts)
        values = [cells.known_number(line, text) for text in texts] if found else None
        if values and not 0 <= min(values) <= max(values) <= 1.001:
            raise cells.error(line, "an expression's value is not from 0 to 1. Use the log as it was exported.")
        frames[int(last_s // STRETCH_S)].append(values if values and sum(values) else None)
    for number, some in sorted(frames.items()):
        table = np.array([values for values in some if values])
        if len(table) >= _FEWEST_FOUND * len(some):
            # Its rows do not sum to 1.
            means = (table / table.sum(1, keepdims=True)).mean(0).round(4).tolist()
            shares: dict[str, float] = dict(zip(emotions.values(), means, strict=True))
            start_s, end_s = number * STRETCH_S, min((number + 1) * STRETCH_S, last_s)
            label = max(shares, key=shares.__getitem__)
            yield Span(
                zero_s + start_s, zero_s + end_s, label, shares=shares, name=label, origin=FACEREADER + file.path.name
            )


def _states(file: LabelFile, column: str, zero_s: float) -> Iterator[Span]:
    """Each holds until the next row."""
    rows = (
        (zero_s + file.seconds(line, row.get("video_time", "")), standard_label(row.get(column, "")))
        for line, row in file.rows()
    )
    for (start_s, label), (end_s, _) in pairwise(rows):
        if label in EMOTIONS:
            yield Span(start_s, end_s, label, name=label, origin=FACEREADER + file.path.name)
