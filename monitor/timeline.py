"""Stamps what arrives live onto one clock, and says which ticks are due."""

import logging
import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..devices.clock import Clock
from ..devices.events import Chunk, Ints, Mark, Stream, Tick
from ..devices.link import SILENCE_S, Marker, Press, Samples
from ..devices.session.tally import Tallies
from ..devices.stamps.mapping import ClockMap
from ..devices.ticks import BLOCK_S

log = logging.getLogger(__name__)

_ALIVE_S = 2.5
_AHEAD_S = 1.0
_STREAMS, _GATHER_S = 4, 1.0
"""A sender may pull the clock along once it has this many streams, or after this long."""
_HOLD_S, _FIRST_HOLD_S = 2.0, 1.0
"""A connection's first chunks wait this long. The least delayed of them sets its offset, as the first may be late.

The ticks wait for a run's first samples, so those are held no longer than a tick.
"""
_LONGEST_STALL_S = {"win32": SILENCE_S}.get(sys.platform, 60.0)
"""A longer pause is taken for a sleep, whose backlog cannot be placed. On Windows nothing else shows one."""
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
    presses: list[Press] = field(default_factory=list[Press])
    """Those that wait with its first chunks."""


class Timeline:
    """What ends in `_s` and is not a duration is on the monotonic clock."""

    def __init__(self, rate_hz: int, duration_s: float, started_s: float, tallies: Tallies | None = None) -> None:
        """`tallies` get every chunk."""
        self.clock = Clock()
        self._rate_hz, self._duration_s, self._tallies = rate_hz, duration_s, tallies
        self._connections: dict[str, _Connection] = {}
        """The latest of each sender."""
        self._held: dict[str, list[Samples]] = {}
        self._slept_on: dict[str, int] = {}
        """The connections that were open during a sleep, and may yet deliver what their buffers kept."""
        self.owners: dict[Stream, str] = {}
        """The address of each stream's sender."""
        self._doubled: set[Stream] = set()
        self._zero, self._now_s = self.clock.at(started_s), started_s
        self._ticked = -1
        self._furthest = -math.inf
        """The time of the latest sample of all."""
        self.origin: float | None = None

    @property
    def finished(self) -> bool:
        return self.origin is not None and (self._ticked + 1) / self._rate_hz > self._duration_s

    @property
    def _hold_s(self) -> float:
        return _FIRST_HOLD_S if self.origin is None else _HOLD_S

    def wait_s(self, now_s: float) -> float:
        tick_s = self._zero + (self._ticked + 1) / self._rate_hz - self.clock.at(now_s)
        if not self._held:
            return tick_s
        release_s = min(held[0].arrived_s for held in self._held.values()) + self._hold_s - now_s
        return release_s if self.origin is None else min(release_s, tick_s)

    def ticks(self, now_s: float) -> Iterator[Tick | Chunk | Mark]:
        """With the events whose wait is over. Ticks count from the start, and then from the first sample."""
        self.clock.make_up_for_sleep()
        before_s, self._now_s = self._now_s, max(self._now_s, now_s)
        # Where the monotonic clock goes on during a sleep, only the leap in the times of these calls shows one.
        woke = before_s <= self.clock.woke_s < now_s or now_s - before_s > _LONGEST_STALL_S
        for address, held in [*self._held.items()]:
            if woke or now_s - held[0].arrived_s >= self._hold_s:
                yield from self._release(address)
        if woke:
            yield from self._wake(before_s, now_s)
        if self.origin is not None or not self._held:
            yield from self._ticks(now_s)

    def stamp(self, arrived: Samples | Press | Marker) -> Iterator[Chunk | Mark | Tick]:
        if isinstance(arrived, Marker):
            # From its arrival, since one that was sent during a sleep can seem to be from before it.
            time = self.clock.at(arrived.arrived_s) - (arrived.arrived_s - arrived.happened_s)
            yield Mark(time, arrived.text, arrived.source)
            return
        address = arrived.address
        connection = self._connections.get(address)
        if isinstance(arrived, Press):
            if connection and address in self._held:
                connection.presses.append(arrived)
            else:
                yield self._mark(connection, arrived)
            return
        if np.count_nonzero(known := np.isfinite(arrived.stamps)) < len(known):
            arrived = replace(arrived, stamps=arrived.stamps[known], values=arrived.values[known])
        if not len(arrived.stamps) or not self._is_owner(arrived):
            return
        if connection is None or arrived.connection != connection.number:
            if address in self._held:
                yield from self._release(address)
            self._connections[address] = _Connection(arrived.connection, arrived.arrived_s)
            self._held[address] = [arrived]
            # The delays of beats say little about their clock.
            if not arrived.stream.rate_hz and self._slept_on.get(address) != arrived.connection:
                yield from self._release(address)
        elif address in self._held:
            self._held[address].append(arrived)
        else:
            yield self._chunk(connection, arrived)

    def end(self) -> Iterator[Chunk | Mark | Tick]:
        """What is still held."""
        for address in [*self._held]:
            yield from self._release(address)

    def _ticks(self, now_s: float) -> Iterator[Tick]:
        if self._furthest - self.clock.at(now_s) > _AHEAD_S and not self._held:
            self._keep_up(now_s)
        due = self._due(now_s)
        while self._ticked < due:
            yield self._tick(np.arange(self._ticked + 1, min(due, self._ticked + 256) + 1))

    def _due(self, now_s: float) -> int:
        elapsed_s = self.clock.at(now_s) - self._zero
        return math.floor((elapsed_s if self.origin is None else min(elapsed_s, self._duration_s)) * self._rate_hz)

    def _tick(self, counts: Ints) -> Tick:
        self._ticked = counts.item(-1)
        return Tick(self._zero + counts / self._rate_hz, self.origin)

    def _wake(self, before_s: float, now_s: float) -> Iterator[Tick]:
        """A tick for each moment of a sleep would flood the outputs. These few keep the engine's blocks small."""
        log.warning(
            "The monitor was asleep for %.0f s, which stay a gap.", self.clock.at(now_s) - self.clock.at(before_s)
        )
        self._slept_on |= {address: connection.number for address, connection in self._connections.items()}
        self._connections.clear()
        due, stride = self._due(now_s), int(BLOCK_S * self._rate_hz)
        for count in range(self._ticked + stride, due, stride):
            yield self._tick(np.array([count]))
        self._ticked = max(self._ticked, due - 1)

    def _release(self, address: str) -> Iterator[Chunk | Mark | Tick]:
        connection, held = self._connections[address], self._held.pop(address)
        late_s = _late_s(held)
        if self._slept_on.get(address) == connection.number:
            # Nothing tells when these were taken. The connection starts anew once it has no backlog left.
            del self._connections[address]
            if late_s < _AHEAD_S or self.clock.ahead_s:
                del self._slept_on[address]
        else:
            yield from self._begin(connection, held, late_s)
        yield from (self._mark(connection, press) for press in connection.presses)

    def _begin(self, connection: _Connection, held: list[Samples], late_s: float) -> Iterator[Chunk | Tick]:
        first = held[0]
        stream, stamps = first.stream, first.stamps
        span_s = len(stamps) / stream.rate_hz if stream.rate_hz else float(stamps[-1] - stamps[0])
        # More than a burst, at once or soon after, is the start of a recording. Its time has yet to come.
        played = max(span_s, late_s) > _burst_s(stream)
        connection.map = ClockMap(steady=bool(stream.rate_hz) and not played)
        yield self._chunk(connection, first, span_s * (span_s > _burst_s(stream)) if played else -late_s)
        for samples in held[1:]:
            if played:
                yield from self._ticks(samples.arrived_s)
            yield self._chunk(connection, samples)

    def _mark(self, connection: _Connection | None, press: Press) -> Mark:
        arrival = self.clock.at(press.arrived_s)
        return Mark(connection.map.moment(press.stamp, arrival) if connection else arrival, press.text)

    def _chunk(self, connection: _Connection, samples: Samples, later_s: float = 0.0) -> Chunk:
        """As if the samples had come `later_s` later."""
        stream, arrival = samples.stream, self.clock.at(samples.arrived_s) + later_s
        chunk = Chunk(stream, connection.map.map(stream, samples.stamps, arrival, self.clock.ahead_s), samples.values)
        if self.origin is None:
            last_tick = self._zero + self._ticked / self._rate_hz
            self.origin = self._zero = chunk.time
            self._ticked = max(0, math.floor((last_tick - self._zero) * self._rate_hz))
        self._hear(connection, stream, samples.arrived_s, chunk.times.item(-1))
        if self._tallies is not None:
            self._tallies.add(chunk)
        return chunk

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
        streams = [heard for connection in connections for heard in connection.heard.values()]
        if streams and all(len(one.heard) >= _STREAMS or now_s - one.opened_s > _GATHER_S for one in connections):
            latest_s = max(heard.arrived_s for heard in streams)
            end = min(heard.end for heard in streams if latest_s - heard.arrived_s < _ALIVE_S)
            self.clock.ahead_s += max(0.0, end - self.clock.at(now_s) - _AHEAD_S)


def _late_s(held: list[Samples]) -> float:
    """By how much the first was more delayed than the least delayed."""
    trial, regular = ClockMap(steady=True), [one for one in held if one.stream.rate_hz]
    leads_s = (trial.map(one.stream, one.stamps, one.arrived_s).item(-1) - one.arrived_s for one in regular)
    return max(leads_s, default=0.0)


def _burst_s(stream: Stream) -> float:
    return _ALIVE_S if stream.rate_hz else _BATCH_OF_BEATS_S
