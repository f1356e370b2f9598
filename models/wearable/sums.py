"""The per-second sums of all of a person's sensors, and their totals over each window length."""

import logging
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...devices.events import Chunk, Floats, Kind, Stream
from ..batching import Work
from . import beats, ecg
from .motion import Motion
from .pulse import Pulse
from .seconds import Seconds
from .skin import Conductance, Temperature

log = logging.getLogger(__name__)

WINDOWS_S = (3, 10, 20, 60, 180, 600)
MAX_SPAN_S = 300
"""The most seconds that one call may cover."""
_HISTORY_S, _LONGEST_S = WINDOWS_S[-2:]
_KERNELS = (np.arange(_HISTORY_S, 0, -1) <= np.array(WINDOWS_S[:-1])[:, None]).astype(float)
_LONG_KERNEL = np.ones(_LONGEST_S)

# Each column, and the column that counts what its mean is taken over.
_COUNTED_BY = {**beats.CHOSEN_COLUMNS, **Pulse.COLUMNS, **Conductance.COLUMNS, **Temperature.COLUMNS, **Motion.COLUMNS}
COLUMN = {name: index for index, name in enumerate(_COUNTED_BY)}
COUNTS = np.array([COLUMN[count] for count in _COUNTED_BY.values()])
_LONG = slice(COLUMN["eda_good"], COLUMN["height_squared"] + 1)
"""Only these are kept for the longest window. For all, it would take most of a person's time and memory."""

_Rows = list[list[float]]


class _Summariser(Protocol):
    def summarise(self, samples: Floats, whole: list[bool]) -> _Rows | Work[_Rows]: ...


class _Sampled:
    """A regular stream and what summarises it."""

    def __init__(self, seconds: Seconds, summariser: _Summariser) -> None:
        self.seconds = seconds
        self._summariser = summariser

    def rows(self, origin: float, earliest: int, last: int) -> _Rows | Work[_Rows]:
        taken = self.seconds.take(origin, earliest, last)
        return self._summariser.summarise(*taken) if taken else []


def _open(stream: Stream) -> tuple[_Sampled | beats.Intervals, list[str]]:
    """The reader for a stream, and the columns of its rows."""
    if stream.kind is Kind.BEATS:
        return beats.Intervals(stream), list(beats.SOURCE_COLUMNS)
    summariser = {
        Kind.ECG: lambda: ecg.Ecg(stream.rate_hz),
        Kind.PULSE: Pulse,
        Kind.EDA: lambda: Conductance(calibrated=True),
        Kind.EDA_CHANGE: lambda: Conductance(calibrated=False),
        Kind.TEMPERATURE: Temperature,
        Kind.ACCELERATION: Motion,
    }[stream.kind]()
    return _Sampled(Seconds(stream, summariser.RATE_HZ, summariser.LAG_S), summariser), list(summariser.COLUMNS)


@dataclass(frozen=True)
class _Sensor:
    reader: _Sampled | beats.Intervals
    table: Floats
    """Where its rows go: its columns of the common table, or a table of its own for a further source of beats."""


class Sums:
    """Each sample is touched once, when its second is summed. One that is up to 3 min late counts from then on.

    The first device to give a pulse wave, EDA, temperature or motion keeps that part: levels and scales differ between
    devices, and a switch would look like a change in the person. Beats are the same from any, so all of them count.
    """

    def __init__(self) -> None:
        self._sensors: dict[tuple[Kind, str], _Sensor | None] = {}
        self._owners: dict[str, str] = {}
        self._table = np.zeros((_HISTORY_S + MAX_SPAN_S, len(COLUMN)))
        self._long = np.zeros((_LONGEST_S + MAX_SPAN_S, _LONG.stop - _LONG.start))
        """It ends with the same second as the table."""
        self._histories, self._long_histories = _windows(self._table, _HISTORY_S), _windows(self._long, _LONGEST_S)
        self._choice = beats.Choice(self._table, COLUMN["wave_beats"])
        self._first = 1 - _HISTORY_S
        """The second in the table's first row."""

    def push(self, chunk: Chunk) -> None:
        key = chunk.stream.kind, chunk.stream.device
        if key not in self._sensors:
            self._sensors[key] = self._meet(chunk.stream)
        if sensor := self._sensors[key]:
            seconds = sensor.reader.seconds
            before = seconds.ring.overruns
            seconds.push(chunk)
            if seconds.ring.overruns and not before:
                log.warning(
                    "The %s buffer overran: that stream is minutes ahead of the others, and loses samples.", key[0]
                )

    def _meet(self, stream: Stream) -> _Sensor | None:
        if stream.kind is Kind.ECG and stream.rate_hz < ecg.SLOWEST_HZ:
            log.warning("An ECG at %g Hz is left out: timing beats takes %d Hz.", stream.rate_hz, ecg.SLOWEST_HZ)
            return None
        reader, columns = _open(stream)
        if stream.kind not in (Kind.ECG, Kind.BEATS) and columns[0] not in self._owners:
            self._owners[columns[0]] = stream.device
            return _Sensor(reader, self._table[:, COLUMN[columns[0]] : COLUMN[columns[-1]] + 1])
        if stream.kind in beats.SOURCES:
            return _Sensor(reader, self._choice.add(stream.kind, len(columns)))
        log.info("%s is taken from %s, and not from %s.", stream.kind, self._owners[columns[0]], stream.device)
        return None

    def totals(self, origin: float, ends: range) -> Work[Floats]:
        """The windows that end at these seconds: (ends, WINDOWS_S, COLUMN).

        Calls must move forward in time, and no end may be more than three minutes after the one before it.
        """
        first, last = ends[0], ends[-1]
        if last - self._first >= len(self._table):
            shift = first - _HISTORY_S + 1 - self._first
            for table in (self._table, self._long, *self._choice.tables):
                kept = max(0, len(table) - shift)
                table[:kept], table[kept:] = table[shift:], 0.0
            self._first += shift
        changed = stop = last - self._first + 1
        for sensor in self._sensors.values():
            rows = sensor.reader.rows(origin, self._first, last) if sensor else []
            if sensor and (rows := rows if isinstance(rows, list) else (yield from rows)):
                end = sensor.reader.seconds.done - self._first + 1
                sensor.table[end - len(rows) : end] = rows
                changed = min(changed, end - len(rows))
        self._choice.choose(changed, stop)
        self._long[-len(self._table) :][changed:stop] = self._table[changed:stop, _LONG]
        start = 1 - _HISTORY_S - self._first
        wanted = slice(start + first, start + last + 1, ends.step)
        totals = np.zeros((len(ends), len(WINDOWS_S), len(COLUMN)))
        np.matmul(_KERNELS, self._histories[wanted], totals[:, :-1])
        np.matmul(_LONG_KERNEL, self._long_histories[wanted], totals[:, -1, _LONG])
        return totals


def _windows(table: Floats, length_s: int) -> Floats:
    """A view: (first row, length_s, columns)."""
    return np.lib.stride_tricks.sliding_window_view(table, length_s, 0).transpose(0, 2, 1)
