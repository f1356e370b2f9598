"""One simulated person with a wristband, a headset and a microphone."""

import heapq
from collections.abc import Iterator

from ..events import Chunk, Mark
from . import eeg, voice, wrist


def simulate(start: float, seed: int = 0) -> Iterator[Chunk | Mark]:
    """Without end, in the order in which the events start."""
    return heapq.merge(*(part.simulate(start, seed) for part in (wrist, eeg, voice)), key=lambda event: event.time)
