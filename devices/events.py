"""The values that flow from every source and reader into the engine.

Times are Unix seconds on one clock that never steps back.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .kinds import Kind as Kind

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Stream:
    kind: Kind
    rate_hz: float
    """0 for an irregular stream."""
    device: str
    """The make, as a model's card names the ones that it was tested on."""
    electrodes: tuple[str, ...] = ()
    """For EEG: each channel's name as `electrodes.standard_name` gives it, none twice."""

    @property
    def channels(self) -> int:
        return len(self.electrodes) or (3 if self.kind is Kind.ACCELERATION else 1)


@dataclass(frozen=True, slots=True)
class Chunk:
    """At least one sample: `times` (n,), ascending, and `values` (n, channels). NaN is an unreadable sample."""

    stream: Stream
    times: Floats
    values: Floats

    @classmethod
    def regular(cls, stream: Stream, start: float, values: Floats) -> Chunk:
        """Samples at the stream's own rate, the first of them at `start`."""
        return cls(stream, start + np.arange(len(values)) / stream.rate_hz, values.reshape(len(values), -1))

    @property
    def time(self) -> float:
        return float(self.times[0])

    def between(self, start: float, end: float) -> Chunk | None:
        """The samples from `start` up to, but without, `end`."""
        earliest, latest = self.times.item(0), self.times.item(-1)
        if start <= earliest and latest < end:
            return self
        if latest < start:
            return None
        first, last = self.times.searchsorted(start), self.times.searchsorted(end)
        return Chunk(self.stream, self.times[first:last], self.values[first:last]) if last > first else None


@dataclass(frozen=True, slots=True)
class Mark:
    """Something that happened at one moment, such as a press of the band's button."""

    time: float
    text: str
    source: str = ""
    """The LSL stream that sent it, as name@host."""


@dataclass(frozen=True, slots=True)
class Rating:
    """How the person says that they felt from `since` to `time`. The axes run from -1 to 1."""

    time: float
    since: float
    arousal: float | None
    valence: float | None
    emotion: str | None
    scale: tuple[float, float]
    """The ends of the scale on which they answered."""


@dataclass(frozen=True, slots=True)
class SetBaseline:
    """The person rests between these two moments, in seconds since the first sample. It ends any rest under way."""

    from_s: float
    to_s: float
    modalities: tuple[str, ...] = ()
    """Those that it is for, if not all."""


@dataclass(frozen=True, slots=True)
class UseBaseline:
    """What a rest gave for one modality, which can serve in a later run."""

    modality: str
    names: Sequence[str]
    rows: Sequence[Sequence[float | None]]
    """A value for each name. Only the voice has more than one row."""


@dataclass(frozen=True, slots=True)
class Swap:
    """The model with this id takes over its modality."""

    model: str


@dataclass(frozen=True, slots=True)
class Tick:
    """Estimates are due for `times` (n,): one moment when live, a block of them in replay."""

    times: Floats
    origin: float | None
    """The time of the recording's first sample, or None while there has been none."""


Event = Chunk | Mark | Rating | SetBaseline | UseBaseline | Swap | Tick
