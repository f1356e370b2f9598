"""The live loop: capture on a thread of its own, and one stream of events, on one clock, for the engine."""

import contextlib
import math
import queue
import threading
import time
from collections.abc import Generator, Iterator

import numpy as np

from ..devices.clock import Clock, ClockMap
from ..devices.errors import MonitorError
from ..devices.events import Chunk, Event, Mark, Stream, Tick
from ..devices.link import Inbox, Press, Samples, keep_connected
from .search import Search

_SHORTEST_SEARCH_S = 10.0
_LONGEST_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""
_HANG_UP_S = 3.0
_ALIVE_S = 2.5
_AHEAD_S = 1.0


class Timeline:
    """Stamps what arrives onto one clock, and says which ticks are due. Its times are on the monotonic clock."""

    def __init__(self, rate_hz: int, duration_s: float, started_s: float) -> None:
        self._clock = Clock()
        self._rate_hz, self._duration_s = rate_hz, duration_s
        self._map, self._connection = ClockMap(), 0
        self._heard: dict[Stream, tuple[float, float]] = {}
        """When each stream last delivered, and the time of its last sample."""
        self._zero = self._clock.at(started_s)
        self._ticked = -1
        self.origin: float | None = None

    @property
    def finished(self) -> bool:
        return self.origin is not None and (self._ticked + 1) / self._rate_hz > self._duration_s

    def wait_s(self, now_s: float) -> float:
        return self._zero + (self._ticked + 1) / self._rate_hz - self._clock.at(now_s)

    def ticks(self, now_s: float) -> Iterator[Tick]:
        """Until the first sample they count from the start, and then from that sample."""
        elapsed_s = self._clock.at(now_s) - self._zero
        due = math.floor((elapsed_s if self.origin is None else min(elapsed_s, self._duration_s)) * self._rate_hz)
        while self._ticked < due:
            counts = np.arange(self._ticked + 1, min(due, self._ticked + 256) + 1)
            self._ticked = int(counts[-1])
            yield Tick(self._zero + counts / self._rate_hz, self.origin)

    def stamp(self, arrived: Samples | Press) -> Iterator[Chunk | Mark]:
        arrival = self._clock.at(arrived.arrived_s)
        if isinstance(arrived, Press):
            yield Mark(self._map.moment(arrived.stamp, arrival), arrived.text)
            return
        known = np.isfinite(arrived.stamps)
        if not known.any():
            return
        if arrived.connection != self._connection:
            self._map, self._connection = ClockMap(), arrived.connection
        times = self._map.map(arrived.stream, arrived.stamps[known], arrival, self._clock.ahead_s)
        if self.origin is None:
            last_tick = self._zero + self._ticked / self._rate_hz
            self.origin = self._zero = float(times[0])
            self._ticked = max(0, math.floor((last_tick - self._zero) * self._rate_hz))
        self._heard[arrived.stream] = arrived.arrived_s, float(times[-1])
        # A recording that is sent faster than real time is followed at the pace of its slowest stream.
        ahead_s = min(end for heard_s, end in self._heard.values() if arrived.arrived_s - heard_s < _ALIVE_S) - arrival
        if ahead_s > _AHEAD_S:
            self._clock.ahead_s += ahead_s - _AHEAD_S
        yield Chunk(arrived.stream, times, arrived.values[known])


def live_events(search: Search, rate_hz: int, duration_s: float) -> Generator[Event]:
    """Ticks come from the start, whether or not anything arrives. Closing this hangs up on the band."""
    inbox: Inbox = queue.SimpleQueue()
    stop, found = threading.Event(), threading.Event()

    def capture() -> None:
        try:
            if band := search.run(stop):
                found.set()
                keep_connected(band, inbox, stop)
        except Exception as error:
            inbox.put(error)

    thread = threading.Thread(target=capture, name="capture", daemon=True)
    started_s = time.monotonic()
    timeline = Timeline(rate_hz, duration_s, started_s)
    thread.start()
    try:
        while not timeline.finished:
            arrived = None
            with contextlib.suppress(queue.Empty):
                arrived = inbox.get(timeout=max(0.0, min(_LONGEST_WAIT_S, timeline.wait_s(time.monotonic()))))
            if isinstance(arrived, Exception):
                raise arrived
            # In the order of arrival, so that an output that stalls changes when estimates appear, not what they say.
            yield from timeline.ticks(arrived.arrived_s if arrived else time.monotonic())
            if arrived:
                yield from timeline.stamp(arrived)
            if timeline.origin is None and time.monotonic() - started_s > max(duration_s, _SHORTEST_SEARCH_S):
                raise MonitorError(
                    "The band sent no samples. Switch it off and on." if found.is_set() else search.report()
                )
    finally:
        stop.set()
        thread.join(_HANG_UP_S)
