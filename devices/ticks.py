"""Puts ticks among recorded or simulated events, as the live loop does among live ones."""

import math
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from .events import Chunk, Event, Floats, Kind, Mark, Tick

BLOCK_S = 256.0
"""How much signal is handed over at once when nothing paces it. Ring buffers hold more than this."""
SOUND_BLOCK_S = 16.0
"""The same while there is sound, of which a full block would take 65 MB in each buffer that it passes."""


def with_ticks(
    events: Iterable[Chunk | Mark], rate_hz: float = 1.0, duration_s: float = math.inf, block_s: float = BLOCK_S
) -> Iterator[Event]:
    """Cut `events`, which come in the order of their first samples, into blocks that each end in their ticks.

    Ticks fall at whole multiples of the period after the first sample, up to the last sample or `duration_s`.
    Sound lasts until the next whole second, so that a short clip is heard to its end.
    """
    upcoming = iter(events)
    waiting = next(upcoming, None)
    while isinstance(waiting, Mark):
        yield waiting
        waiting = next(upcoming, None)
    if waiting is None:
        return
    origin = start = waiting.time
    signal_s = 0.0
    open_chunks: list[Chunk] = []
    per_block, done = max(1, int(block_s * rate_hz)), 0
    while True:
        elapsed = np.arange(done + 1, done + per_block + 1) / rate_hz
        for chunk in open_chunks:
            elapsed = _shortened(elapsed, chunk, origin)
        while waiting is not None and waiting.time < origin + elapsed[-1]:
            if isinstance(waiting, Mark):
                yield waiting
            else:
                open_chunks.append(waiting)
                elapsed = _shortened(elapsed, waiting, origin)
                signal_s = max(signal_s, _end_s(waiting, origin))
            waiting = next(upcoming, None)
        end = origin + elapsed[-1]
        for chunk in open_chunks:
            if part := chunk.between(start, end):
                yield part
        open_chunks = [chunk for chunk in open_chunks if chunk.times[-1] >= end]
        last_s = duration_s if waiting is not None else min(duration_s, signal_s)
        due = elapsed[elapsed <= last_s + 1e-6]
        if len(due):
            yield Tick(origin + due, origin)
        if len(due) < len(elapsed):
            return
        start, done = end, done + len(elapsed)


def _shortened(elapsed: Floats, chunk: Chunk, origin: float) -> Floats:
    """A block's ticks, without those that would put too much of the chunk's stream into it."""
    if chunk.stream.kind is not Kind.AUDIO:
        return elapsed
    return elapsed[: elapsed.searchsorted(max(chunk.time - origin, elapsed[0]) + SOUND_BLOCK_S - 1) + 1]


def _end_s(chunk: Chunk, origin: float) -> float:
    last_s = float(chunk.times[-1]) - origin
    if chunk.stream.kind is Kind.AUDIO:
        return math.floor(last_s) + 1.0
    return last_s + (1 / chunk.stream.rate_hz if chunk.stream.rate_hz else 0.0)


class Pace:
    """The clock of events that are played at `speed` times real time. Several people may share one."""

    def __init__(self, speed: float) -> None:
        self.speed = speed
        self._passed = 0.0, time.monotonic()
        self._first = self._next = 0.0

    @cached_property
    def began(self) -> tuple[float, float]:
        """When the first tick is due, in Unix time and on the monotonic clock: when this is first asked for."""
        return time.time(), time.monotonic()

    def wait(self, tick: Tick) -> None:
        if tick.origin is not None:
            _, began_s = self.began
            if not self._next:
                self._first = float(tick.times[0])
                self._passed = self._first, began_s
            self._next = float(tick.times[-1])
            time.sleep(max(0.0, began_s + (self._next - self._first) / self.speed - time.monotonic()))
            self._passed = self._next, time.monotonic()

    def now(self) -> float:
        """It never runs ahead of the ticks, which fall behind where the speed is more than the computer can do."""
        tick, passed_s = self._passed
        return min(tick + (time.monotonic() - passed_s) * self.speed, self._next)
