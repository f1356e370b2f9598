"""Stamps what arrives live onto one clock, and says which ticks are due."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..devices.clock import Clock, ClockMap
from ..devices.events import Chunk, Mark, Stream, Tick
from ..devices.link import Press, Samples

log = logging.getLogger(__name__)

_ALIVE_S = 2.5
_AHEAD_S = 1.0
_STREAMS, _GATHER_S = 4, 1.0
"""A sender may pull the clock along once it has this many streams, or after this long."""
_BEHIND_S, _BEHIND_FOR_S = 3.5, 10.0


@dataclass
class _Heard:
    arrived_s: float
    end: float
    on_time_s: float
    """When it last arrived in time to be used."""


class Timeline:
    """What ends in `_s` and is not a duration is on the monotonic clock."""

    def __init__(self, rate_hz: int, duration_s: float, started_s: float) -> None:
        self._clock = Clock()
        self._rate_hz, self._duration_s = rate_hz, duration_s
        self._map, self._connection, self._connected_s = ClockMap(), 0, started_s
        self._heard: dict[Stream, _Heard] = {}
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
        self._keep_up(now_s)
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
        stream, stamps = arrived.stream, arrived.stamps[known]
        if arrived.connection != self._connection:
            self._map, self._connection, self._connected_s = ClockMap(), arrived.connection, arrived.arrived_s
            self._heard.clear()
            # More than a burst is the start of a recording that is being played. Its time has yet to come.
            span_s = len(stamps) / stream.rate_hz
            arrival += span_s if span_s > _ALIVE_S else 0.0
        times = self._map.map(stream, stamps, arrival, self._clock.ahead_s)
        if self.origin is None:
            last_tick = self._zero + self._ticked / self._rate_hz
            self.origin = self._zero = float(times[0])
            self._ticked = max(0, math.floor((last_tick - self._zero) * self._rate_hz))
        self._hear(stream, arrived.arrived_s, float(times[-1]))
        yield Chunk(stream, times, arrived.values[known])

    def _hear(self, stream: Stream, arrived_s: float, end: float) -> None:
        heard = self._heard.setdefault(stream, _Heard(arrived_s, end, arrived_s))
        heard.arrived_s, heard.end = arrived_s, end
        behind_s = self._clock.at(arrived_s) - end
        if behind_s < _BEHIND_S:
            heard.on_time_s = arrived_s
        elif arrived_s - heard.on_time_s > _BEHIND_FOR_S:
            heard.on_time_s = math.inf
            log.warning(
                "%s is %.0f s behind the other sensors, too late to be used. Restart its sender.", stream.kind, behind_s
            )

    def _keep_up(self, now_s: float) -> None:
        """A recording that is sent faster than real time is followed at the pace of its slowest stream."""
        if len(self._heard) >= _STREAMS or (self._heard and now_s - self._connected_s > _GATHER_S):
            latest_s = max(heard.arrived_s for heard in self._heard.values())
            end = min(heard.end for heard in self._heard.values() if latest_s - heard.arrived_s < _ALIVE_S)
            self._clock.ahead_s += max(0.0, end - self._clock.at(now_s) - _AHEAD_S)
