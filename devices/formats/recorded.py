"""What every reader takes and gives."""

import heapq
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from enum import Enum, auto
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..electrodes import standard_name
from ..errors import MonitorError
from ..events import Chunk, Floats, Kind, Mark
from ..limits import MAX_CHANNELS, MAX_GAP_S, MAX_RATE_HZ

if TYPE_CHECKING:
    from ..lsl.custom import Custom

log = logging.getLogger(__name__)

EARLIEST_UNIX = 5e8
"""Smaller stamps count from something else, such as the start of a computer."""
LATEST_UNIX = 7_258_118_400
"""The year 2200."""
LARGEST = 1e30


@dataclass(frozen=True)
class Hints:
    """What the user knows and a file may not say."""

    electrodes: tuple[str, ...] = ()
    """The place of each channel that a file only numbers, or "" to leave it out."""
    rate_hz: float | None = None
    """Of a table without times."""
    zone: tzinfo | None = None
    """Of times that name none. None is this computer's."""
    streams: Sequence[Custom] = ()
    """The config's own descriptions of LSL streams."""
    quiet: bool = False
    """The channels that are left out are known, and need no message."""

    def named(self, labels: Sequence[str], path: Path) -> list[str]:
        """`labels`, with the user's electrodes in place of the first ones."""
        if not self.electrodes or any(map(standard_name, labels)):
            return list(labels)
        if len(self.electrodes) > len(labels):
            raise MonitorError(f"--electrodes names {len(self.electrodes)} channels, but {path} has {len(labels)}.")
        given = [name or label for name, label in zip(self.electrodes, labels, strict=False)]
        return [*given, *labels[len(given) :]]


class Clock(Enum):
    """What a file's times count."""

    UNIX = auto()
    LOCAL = auto()
    """The wall clock of an unnamed time zone, read as if that were UTC."""
    NONE = auto()
    """Seconds since a moment that is not known."""


@dataclass(frozen=True)
class Recorded:
    kinds: frozenset[Kind]
    clock: Clock
    events: Iterable[Chunk | Mark]
    """In the order in which they start. They can be gone through once."""
    unusable: str = ""
    """Why a file that belongs to a recording adds nothing to it."""


def check_channels(name: object, count: int) -> None:
    if count > MAX_CHANNELS:
        raise MonitorError(f"{name} has {count} channels, and the limit is {MAX_CHANNELS}. Export only those needed.")


def check_rate(name: object, rate_hz: float) -> None:
    if rate_hz > MAX_RATE_HZ:
        raise MonitorError(
            f"{name} has {rate_hz:.6g} samples a second, and the limit is {MAX_RATE_HZ}. If that is its rate, export "
            "it at a lower one."
        )


def readable(values: NDArray[np.number]) -> Floats:
    """With NaN for what is too large for any sensor in any unit, and would overflow further on."""
    with np.errstate(invalid="ignore"):
        values = np.asarray(values, np.float64)
        if values.min(initial=0) > -LARGEST and values.max(initial=0) < LARGEST:
            return values
        return np.where(np.abs(values) < LARGEST, values, np.nan)


def in_order(events: Iterable[Chunk | Mark]) -> list[Chunk | Mark]:
    return sorted(events, key=lambda event: event.time)


def with_marks(chunks: Iterable[Chunk], marks: list[Mark]) -> Iterator[Chunk | Mark]:
    """`marks` may grow while the chunks are being read, ahead of them."""
    latest = -math.inf
    for chunk in chain(chunks, [None]):
        end = chunk.time if chunk else math.inf
        yield from in_order(Mark(max(latest, mark.time), mark.text) for mark in marks if mark.time < end)
        marks[:], latest = [mark for mark in marks if mark.time >= end], end
        if chunk:
            yield chunk


def shifted(events: Iterable[Chunk | Mark], by_s: float) -> Iterator[Chunk | Mark]:
    for event in events:
        if isinstance(event, Mark):
            yield Mark(event.time + by_s, event.text)
        else:
            yield Chunk(event.stream, event.times + by_s, event.values) if by_s else event


def merged(sources: Sequence[tuple[str, Iterable[Chunk | Mark]]], remedy: str) -> Iterator[Chunk | Mark]:
    """The events of named sources in one order. No sensor can be in two at once, and a person has one EEG."""
    ends: dict[tuple[Kind, str], tuple[float, int]] = {}
    latest: tuple[float, int] | None = None
    strays = 0
    numbered = (zip(events, repeat(index)) for index, (_, events) in enumerate(sources))
    for event, index in heapq.merge(*numbered, key=lambda pair: pair[0].time):
        if isinstance(event, Chunk):
            kind = event.stream.kind
            sensor = kind, "" if kind in (Kind.EEG, Kind.AUDIO) else event.stream.device
            end, other = ends.get(sensor, (-math.inf, index))
            if other != index and event.time < end - 1:
                raise MonitorError(
                    f"{sources[other][0]} and {sources[index][0]} overlap in time, and both hold {kind.name}. {remedy}"
                )
            if latest and latest[1] != index and event.time > latest[0] + MAX_GAP_S:
                raise MonitorError(
                    f"{sources[index][0]} starts over a day after {sources[latest[1]][0]} has ended. {remedy}"
                )
            ends[sensor] = float(event.times[-1]), index
            latest = max(latest or ends[sensor], ends[sensor])
        elif latest and event.time > latest[0] + MAX_GAP_S:
            # A replay would go on until then.
            strays += 1
            continue
        yield event
    if strays:
        log.warning("%d marker(s) lie over a day after the samples before them, and are left out.", strays)
