"""One simulated person with a wristband, a headset and a microphone."""

import heapq
from collections.abc import Iterator

from ..events import Chunk, Mark
from . import eeg, voice, wrist


def simulate(start: float, seed: int = 0, only_wrist: bool = False) -> Iterator[Chunk | Mark]:
    """Without end, in the order in which the events start."""
    # Pieces of a length of their own, so that a crowd takes little memory and is not all simulated in one second.
    band = wrist.simulate(start, seed, 30 + seed % 30)
    if only_wrist:
        return band
    return heapq.merge(band, eeg.simulate(start, seed), voice.simulate(start, seed), key=lambda event: event.time)
