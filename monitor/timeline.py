"""Stamps what arrives live onto one clock, and says which ticks are due."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..devices.clock import Clock
from ..devices.events import Chunk, Mark, Stream, Tick
from ..devices.link import Marker, Press, Samples
from ..devices.stamps.mapping import ClockMap

log = logging.getLogger(__name__)

_ALIVE_S = 2.5
_AHEAD_S = 1.0
_STREAMS, _GATHER_S = 4, 1.0
"""A sender may pull the clock along once it has this many streams, or after this long."""
_BEHIND_FOR_S = 10.0
_BATCH_OF_BEATS_S = 15.0
"""Optical sensors send their intervals several seconds at a time."""


@dataclass
class _Heard:
    arrived_s: float
    end: float
    on_time_s: float
    """When it last arrived in time to be used."""


@dataclass
class _Connection:
    number: int
    opened_s: float
    map: ClockMap = field(default_factory=ClockMap)
    heard: dict[Stream, _Heard] = field(default_factory=dict[Stream, _Heard])


class Timeline:
    """What ends in `_s` and is not a duration is on the monotonic clock."""

    def __init__(self, rate_hz: int, duration_s: float, started_s: float) -> None:
        self.clock = Clock()
        self._rate_hz, self._duration_s = rate_hz, duration_s
        self._connections: dict[str, _Connection] = {}
        """The latest of each sender."""
        self.owners: dict[Stream, str] = {}
        """The address of each stream's sender."""
        self._doubled: set[Stream] = set()
        self._zero = self.clock.at(started_s)
        self._ticked = -1
        self._furthest = -math.inf
        """The time of the latest sample of all."""
        self.origin: float | None = None

    @property
    def finished(self) -> bool:
        return self.origin is not None and (self._ticked + 1) / self._rate_hz > self._duration_s

    def wait_s(self, now_s: float) -> float:
        return self._zero + (self._ticked + 1) / self._rate_hz - self.clock.at(now_s)

    def ticks(self, now_s: float) -> Iterator[Tick]:
        """Until the first sample they count from the start, and then from that sample."""
        if self._furthest - self.clock.at(now_s) > _AHEAD_S:
            self._keep_up(now_s)
        elapsed_s = self.clock.at(now_s) - self._zero
        due = math.floor((elapsed_s if self.origin is None else min(elapsed_s, self._duration_s)) * self._rate_hz)
        while self._ticked < due:
            counts = np.arange(self._ticked + 1, min(due, self._ticked + 256) + 1)
            self._ticked = int(counts[-1])
            yield Tick(self._zero + counts / self._rate_hz, self.origin)

    def stamp(self, arrived: Samples | Press | Marker) -> Iterator[Chunk | Mark]:
        if isinstance(arrived, Marker):
            yield Mark(self.clock.at(arrived.happened_s), arrived.text, arrived.source)
            return
        arrival = self.clock.at(arrived.arrived_s)
        connection = self._connections.get(arrived.address)
        if isinstance(arrived, Press):
            yield Mark(connection.map.moment(arrived.stamp, arrival) if connection else arrival, arrived.text)
            return
        stream, stamps, values = arrived.stream, arrived.stamps, arrived.values
        if np.count_nonzero(known := np.isfinite(stamps)) < len(stamps):
            stamps, values = stamps[known], values[known]
        if not len(stamps) or not self._is_owner(arrived):
            return
        if connection is None or arrived.connection != connection.number:
            connection = self._connections[arrived.address] = _Connection(arrived.connection, arrived.arrived_s)
            # More than a burst is the start of a recording that is being played. Its time has yet to come.
            span_s = len(stamps) / stream.rate_hz if stream.rate_hz else float(stamps[-1] - stamps[0])
            arrival += span_s if span_s > _burst_s(stream) else 0.0
        times = connection.map.map(stream, stamps, arrival, self.clock.ahead_s)
        if self.origin is None:
            last_tick = self._zero + self._ticked / self._rate_hz
            self.origin = self._zero = float(times[0])
            self._ticked = max(0, math.floor((last_tick - self._zero) * self._rate_hz))
        self._hear(connection, stream, arrived.arrived_s, times.item(-1))
        yield Chunk(stream, times, values)

    def _is_owner(self, arrived: Samples) -> bool:
        """Downstream, like streams of two devices could not be told apart."""
        stream = arrived.stream
        owner = self.owners.setdefault(stream, arrived.address)
        if owner != arrived.address and stream not in self._doubled:
            self._doubled.add(stream)
            log.warning("Two devices of one make (%s) give %s. Only %s is used.", stream.device, stream.kind, owner)
        return owner == arrived.address

    def _hear(self, connection: _Connection, stream: Stream, arrived_s: float, end: float) -> None:
        if (heard := connection.heard.get(stream)) is None:
            heard = connection.heard[stream] = _Heard(arrived_s, end, arrived_s)
        heard.arrived_s, heard.end, self._furthest = arrived_s, end, max(self._furthest, end)
        behind_s = self.clock.at(arrived_s) - end
        if behind_s < _burst_s(stream) + _AHEAD_S:
            heard.on_time_s = arrived_s
        elif arrived_s - heard.on_time_s > _BEHIND_FOR_S:
            heard.on_time_s = math.inf
            log.warning(
                "%s of %s is %.0f s behind the other sensors, too late to be used. Restart its sender.",
                stream.kind,
                stream.device,
                behind_s,
            )

    def _keep_up(self, now_s: float) -> None:
        """Recordings that are sent faster than real time are followed at the pace of the slowest stream of all."""
        connections = self._connections.values()
        if connections and all(len(one.heard) >= _STREAMS or now_s - one.opened_s > _GATHER_S for one in connections):
            streams = [heard for connection in connections for heard in connection.heard.values()]
            latest_s = max(heard.arrived_s for heard in streams)
            end = min(heard.end for heard in streams if latest_s - heard.arrived_s < _ALIVE_S)
            self.clock.ahead_s += max(0.0, end - self.clock.at(now_s) - _AHEAD_S)


def _burst_s(stream: Stream) -> float:
    return _ALIVE_S if stream.rate_hz else _BATCH_OF_BEATS_S
