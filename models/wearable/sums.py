"""The per-second sums of all of a person's sensors, and their totals over each window length."""

import logging
from typing import Protocol

import numpy as np

from ...devices.events import Chunk, Floats, Kind
from .beats import Intervals
from .motion import Motion
from .pulse import Pulse
from .seconds import Seconds
from .skin import Conductance, Temperature

log = logging.getLogger(__name__)

WINDOWS_S = (3, 10, 20, 60, 180, 600)
MAX_SPAN_S = 300
"""The most seconds that one call may cover."""
_HISTORY_S = WINDOWS_S[-1]
_KERNELS = (np.arange(_HISTORY_S, 0, -1) <= np.array(WINDOWS_S)[:, None]).astype(float)

# Each column, and the column that counts what its mean is taken over. Intervals and Pulse share the beat columns.
_COUNTED_BY = {
    "strap_heard": "strap_heard",
    **Pulse.COLUMNS,
    **Conductance.COLUMNS,
    **Temperature.COLUMNS,
    **Motion.COLUMNS,
}
COLUMN = {name: index for index, name in enumerate(_COUNTED_BY)}
COUNTS = np.array([COLUMN[count] for count in _COUNTED_BY.values()])


class _Summariser(Protocol):
    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]: ...


class _Sampled:
    """A regular stream and what summarises it."""

    def __init__(self, seconds: Seconds, summariser: _Summariser) -> None:
        self.seconds = seconds
        self._summariser = summariser

    def rows(self, origin: float, earliest: int, last: int) -> list[list[float]]:
        taken = self.seconds.take(origin, earliest, last)
        return self._summariser.summarise(*taken) if taken else []


def _open(chunk: Chunk) -> tuple[_Sampled | Intervals, slice]:
    """The reader for a chunk's kind of stream, and the columns that it fills."""
    kind = chunk.stream.kind
    if kind is Kind.BEATS:
        reader, columns = Intervals(chunk), Intervals.COLUMNS
    else:
        summariser = {
            Kind.PULSE: Pulse,
            Kind.EDA: lambda: Conductance(calibrated=True),
            Kind.EDA_CHANGE: lambda: Conductance(calibrated=False),
            Kind.TEMPERATURE: Temperature,
            Kind.ACCELERATION: Motion,
        }[kind]()
        reader = _Sampled(Seconds(chunk.stream, summariser.RATE_HZ, summariser.LAG_S), summariser)
        columns = summariser.COLUMNS
    first = min(COLUMN[name] for name in columns)
    return reader, slice(first, first + len(columns))


class Sums:
    """Each sample is touched once, when its second is summed. A second that arrives late counts from then on."""

    def __init__(self) -> None:
        self._readers: dict[Kind, tuple[_Sampled | Intervals, slice]] = {}
        self._table = np.zeros((_HISTORY_S + MAX_SPAN_S, len(COLUMN)))
        self._histories = np.lib.stride_tricks.sliding_window_view(self._table, _HISTORY_S, 0).transpose(0, 2, 1)
        self._first = 1 - _HISTORY_S
        """The second in the table's first row."""

    def push(self, chunk: Chunk) -> None:
        kind = chunk.stream.kind
        if kind not in self._readers:
            self._readers[kind] = _open(chunk)
        seconds = self._readers[kind][0].seconds
        before = seconds.ring.overruns
        seconds.push(chunk)
        if seconds.ring.overruns and not before:
            log.warning("The %s buffer overran: that stream is minutes ahead of the others, and loses samples.", kind)

    def totals(self, origin: float, ends: range) -> Floats:
        """The windows that end at these seconds: (ends, WINDOWS_S, COLUMN). Calls must move forward in time."""
        first, last = ends[0], ends[-1]
        table = self._table
        if last - self._first >= len(table):
            shift = first - _HISTORY_S + 1 - self._first
            kept = max(0, len(table) - shift)
            table[:kept], table[kept:] = table[shift:], 0.0
            self._first += shift
        for reader, columns in self._readers.values():
            if rows := reader.rows(origin, self._first, last):
                end = reader.seconds.done - self._first + 1
                table[end - len(rows) : end, columns] = rows
        start = 1 - _HISTORY_S - self._first
        return _KERNELS @ self._histories[start + first : start + last + 1 : ends.step]
