"""Beat-to-beat intervals, whatever their source, summed second by second."""

import math

import numpy as np

from ...devices.events import Chunk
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

    COLUMNS = {"strap_heard": "strap_heard", **COLUMNS}  # noqa: RUF012
    LAG_S = 1.5

    def __init__(self, chunk: Chunk) -> None:
        self.seconds = Seconds(chunk.stream, 1, self.LAG_S)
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
            rows.append([float(end - self._time < 2 * LONGEST_S), *row])
        self.seconds.ring.release(used)
        self.seconds.done = max(first, last)
        return rows
