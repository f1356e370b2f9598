"""Puts ticks among recorded or simulated events, as the live loop does among live ones."""

import math
import time
from collections.abc import Iterable, Iterator

import numpy as np

from .events import Chunk, Event, Mark, Tick

BLOCK_S = 256.0
"""How much signal is handed over at once when nothing paces it. Ring buffers hold more than this."""


def with_ticks(
    events: Iterable[Chunk | Mark], rate_hz: float = 1.0, duration_s: float = math.inf, block_s: float = BLOCK_S
) -> Iterator[Event]:
    """Cut `events`, which come in the order of their first samples, into blocks that each end in their ticks.

    Ticks fall at whole multiples of the period after the first sample, up to the last sample or `duration_s`.
    """
    upcoming = iter(events)
    waiting = next(upcoming, None)
    while isinstance(waiting, Mark):
        yield waiting
        waiting = next(upcoming, None)
    if waiting is None:
        return
    origin = start = signal_end = waiting.time
    open_chunks: list[Chunk] = []
    per_block, done = max(1, int(block_s * rate_hz)), 0
    while True:
        elapsed = np.arange(done + 1, done + per_block + 1) / rate_hz
        end = origin + elapsed[-1]
        while waiting is not None and waiting.time < end:
            if isinstance(waiting, Mark):
                yield waiting
            else:
                open_chunks.append(waiting)
                period_s = 1 / waiting.stream.rate_hz if waiting.stream.rate_hz else 0.0
                signal_end = max(signal_end, waiting.times[-1] + period_s)
            waiting = next(upcoming, None)
        for chunk in open_chunks:
            if part := chunk.between(start, end):
                yield part
        open_chunks = [chunk for chunk in open_chunks if chunk.times[-1] >= end]
        last_s = duration_s if waiting is not None else min(duration_s, signal_end - origin)
        due = elapsed[elapsed <= last_s + 1e-6]
        if len(due):
            yield Tick(origin + due, origin)
        if len(due) < per_block:
            return
        start, done = end, done + per_block


def paced(events: Iterable[Event], speed: float) -> Iterator[Event]:
    """Hold each tick back until it is due at `speed` times real time."""
    began = None
    for event in events:
        began = began or time.monotonic()
        if isinstance(event, Tick) and event.origin is not None:
            time.sleep(max(0.0, began + (event.times[-1] - event.origin) / speed - time.monotonic()))
        yield event
