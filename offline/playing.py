"""What scoring needs from a run of the engine: the features that went in, and the numbers that came out."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..devices.events import Bools, Chunk, Event, Floats, SetBaseline, Tick, UseBaseline
from ..devices.ticks import with_ticks
from ..models.card import Header
from ..models.estimate import Reading
from ..models.features import Extractor, Features, Signal, Status
from .recording import Recording


class Played:
    """Voice windows that have been computed before, one for each second."""

    def __init__(self, heard: Features) -> None:
        self.names, self._heard = heard.names, heard

    def push(self, chunk: Chunk) -> None: ...

    def at(self, origin: float, seconds: range) -> Features:
        return self._heard.rows([second - 1 for second in seconds])


class Keeping:
    """An extractor that keeps its features, for a plain baseline or a model's further output."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self.names, self.no_measures = extractor, extractor.names, extractor.no_measures
        self._kept: list[Features] = []

    def push(self, chunk: Chunk) -> None:
        self._extractor.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        self._extractor.expect_rest(rest)

    def rested(self) -> UseBaseline | None:
        return self._extractor.rested()

    def restore(self, stored: UseBaseline) -> None:
        self._extractor.restore(stored)

    def at(self, origin: float, seconds: range) -> Features:
        self._kept.append(self._extractor.at(origin, seconds))
        return self._kept[-1]

    def features(self) -> Features:
        """Of every second so far."""
        return Features.joined(self._kept)


def events_of(recording: Recording) -> Iterator[Event]:
    """Its samples and ticks, with each change of baseline between the two ticks where it came."""
    waiting = deque(recording.changes or ([(0.0, recording.baseline)] if recording.baseline else []))
    for event in with_ticks(recording.chunks):
        while isinstance(event, Tick) and waiting and recording.origin + waiting[0][0] + 1e-3 < event.times[-1]:
            at_s, change = waiting.popleft()
            if (before := event.times <= recording.origin + at_s + 1e-3).any():
                yield Tick(event.times[before], event.origin)
                event = Tick(event.times[~before], event.origin)
            yield change
        yield event


def extract(recording: Recording, extractor: Extractor) -> Iterator[Features]:
    """Every second's features, in blocks."""
    done_s = 0
    for event in events_of(recording):
        if isinstance(event, Chunk):
            extractor.push(event)
        elif isinstance(event, SetBaseline):
            extractor.expect_rest(event)
        elif isinstance(event, UseBaseline):
            extractor.restore(event)
        elif isinstance(event, Tick):
            yield extractor.at(recording.origin, range(done_s + 1, done_s + len(event.times) + 1))
            done_s += len(event.times)


def are_ok(signals: Iterable[Signal]) -> Bools:
    return np.array([signal.status is Status.OK for signal in signals], bool)


def said_in(readings: Sequence[Reading], header: Header) -> Floats:
    """The classes' probabilities, then the axes, with a row of NaN for an abstention: (readings, classes + axes)."""
    said = np.full((len(readings), len(header.classes) + len(header.axes)), np.nan)
    for row, reading in zip(said, readings, strict=True):
        if reading.classes:
            row[:] = [*reading.classes.values(), *(getattr(reading, axis) for axis in header.axes)]
    return said
