"""Which classes a set of recordings is labelled with, and which of them each window has."""

from collections.abc import Sequence

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...models.eeg.nodes import WINDOW_S
from ...models.estimate import EMOTIONS, QUADRANTS
from ..recording import Recording
from ..tasks import HIGH, Task

REST = "rest"


def task_of(recordings: Sequence[Recording]) -> Task:
    """Emotions, quadrants, or two classes at the ends of one axis. Among the first two, `rest` is unlabelled."""
    found = {name for recording in recordings for span in recording.spans for name in span.shares or [span.label]}
    for names in (EMOTIONS, QUADRANTS):
        if found - {REST} <= set(names) and len(found - {REST}) > 1:
            return Task(tuple(name for name in names if name in found))
    for ends in HIGH.values():
        pair = found & ends.keys() if found - {REST} <= ends.keys() else set[str]()
        if sorted(ends[name] for name in pair) == [0, 1]:
            return Task(tuple(sorted(pair, key=ends.__getitem__)))
    raise MonitorError(
        f"EEG cannot be trained on the labels {', '.join(sorted(found)) or '(none)'}. Use the seven emotions, the "
        f"quadrants {', '.join(QUADRANTS)}, or low_arousal and high_arousal, or low_valence and high_valence."
    )


def targets_at(recording: Recording, task: Task, elapsed_s: Floats, scored_only: bool = False) -> Floats:
    """Class shares (windows, classes). All 0 for a window that is not inside one span, or is in the baseline."""
    targets = np.zeros((len(elapsed_s), len(task.classes)))
    for span in recording.spans:
        shares = np.array(span.shares_of(task.classes))
        if not (np.isfinite(shares).all() and (shares >= 0).all()):
            raise MonitorError(f"{recording.name} has a negative or missing class share at {span.start_s:g} s.")
        if shares.any() and (span.scored or not scored_only):
            targets[(elapsed_s >= span.start_s + WINDOW_S) & (elapsed_s <= span.end_s)] = shares / shares.sum()
    if rest := recording.baseline:
        targets[(elapsed_s > rest.from_s) & (elapsed_s < rest.to_s + WINDOW_S)] = 0.0
    return targets
