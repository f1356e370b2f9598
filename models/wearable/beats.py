"""Beat-to-beat intervals, whatever their source, summed second by second."""

import math

import numpy as np

from ...devices.events import Floats, Kind, Stream
from .seconds import Seconds

SHORTEST_S, LONGEST_S = 0.28, 1.8
_MAX_RATIO = 1.28
"""How far an interval may differ from the one before it without being a missed, extra or ectopic beat."""

COLUMNS = {
    "beats": "beats",
    "interval": "beats",
    "interval_squared": "beats",
    "step": "beats",
    "step_squared": "beats",
}
SOURCE_COLUMNS = (*COLUMNS, "heard")
"""How the rows of each source begin."""
SOURCES = {Kind.ECG: "ECG peaks", Kind.BEATS: "strap intervals", Kind.PULSE: "pulse wave"}
"""From the best to the worst."""
CHOSEN_COLUMNS = {**COLUMNS, "strap_heard": "strap_heard", **dict.fromkeys(("from_ecg", "from_strap"), "beats")}
"""The best source's beats. Any source but the band's own pulse wave counts as a strap that is heard."""
_HEARD = len(COLUMNS)
_LIVE_S = 3


def tally(row: list[float], interval_s: float, previous_s: float) -> bool:
    """Add an interval to the COLUMNS at the start of `row` if it and the one before it make a normal pair."""
    if not (SHORTEST_S < interval_s < LONGEST_S and previous_s / _MAX_RATIO < interval_s < previous_s * _MAX_RATIO):
        return False
    step_s = abs(interval_s - previous_s)
    row[0] += 1.0
    row[1] += interval_s
    row[2] += interval_s * interval_s
    row[3] += step_s
    row[4] += step_s * step_s
    return True


class Intervals:
    """Takes intervals that a device has measured itself."""

    LAG_S = 1.5

    def __init__(self, stream: Stream) -> None:
        self.seconds = Seconds(stream, 1, self.LAG_S)
        self._time, self._interval_s = -math.inf, math.nan

    def rows(self, origin: float, earliest: int, last: int) -> list[list[float]]:
        """A row for each new second up to `last`. A beat that comes late counts in the first of them."""
        first = max(self.seconds.done, earliest - 1)
        times, values = self.seconds.ring.held()
        ends = origin + np.arange(first + 1, last + 1) - self.LAG_S
        rows: list[list[float]] = []
        used = 0
        for end, count in zip(ends.tolist(), times.searchsorted(ends).tolist(), strict=True):
            row = [0.0] * len(COLUMNS)
            for time, interval_s in zip(times[used:count].tolist(), values[used:count, 0].tolist(), strict=True):
                adjacent = abs(time - self._time - interval_s) < interval_s / 2
                tally(row, interval_s, self._interval_s if adjacent else math.nan)
                self._time, self._interval_s = time, interval_s
            used = count
            rows.append([*row, float(end - self._time < 2 * LONGEST_S)])
        self.seconds.ring.release(used)
        self.seconds.done = max(first, last)
        return rows


class Choice:
    """Fills the CHOSEN_COLUMNS at the start of a table: each second from the best source that has just had a beat."""

    def __init__(self, table: Floats, band_column: int) -> None:
        self._chosen = table[:, : len(CHOSEN_COLUMNS)]
        self._band = table[:, band_column : band_column + _HEARD]
        self._sources: list[tuple[Kind, Floats]] = []

    @property
    def tables(self) -> list[Floats]:
        return [table for _, table in self._sources]

    def add(self, kind: Kind, columns: int) -> Floats:
        """A table for the rows of a further source."""
        table = np.zeros((len(self._chosen), columns))
        self._sources = sorted([*self._sources, (kind, table)], key=lambda source: list(SOURCES).index(source[0]))
        return table

    def choose(self, start: int, stop: int) -> None:
        chosen = self._chosen[start:stop]
        chosen[:, :_HEARD] = self._band[start:stop]
        if not self._sources or start == stop:
            return
        chosen[:, _HEARD:] = 0.0
        for kind, table in reversed(self._sources):
            rows = table[start:stop]
            recent = np.convolve(table[max(0, start - _LIVE_S + 1) : stop, 0], np.ones(_LIVE_S))[: 1 - _LIVE_S]
            live = recent[-len(rows) :] > 0
            chosen[live, :_HEARD] = rows[live, :_HEARD]
            chosen[live, _HEARD + 1 :] = rows[live, :1] * (kind is Kind.ECG, kind is Kind.BEATS)
            chosen[:, _HEARD] = np.maximum(chosen[:, _HEARD], rows[:, _HEARD])
