"""Gives times to beat intervals that come with neither a stamp nor a counter."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

import numpy as np

from ..events import Floats
from ..stamps.irregular import EVENT_DELAY_S
from ..stamps.regular import MAX_RATE_ERROR

_BEATLESS_S = 3.0
"""Packets without a beat are usual, but not for this long."""
_JITTER_S, _SHORTEST_PACE_S = 0.15, 0.25
_HOLE_S = 0.01
_PACES = 10
"""So many waits between packets must differ before the pace does. Fewer would take a spell of losses for a pace."""


class BeatChain:
    """Lays intervals end to end on the clock of their arrival, and puts a NaN interval wherever beats may be missing.

    Beats may be missing when a packet fails to come at the device's pace, or when the sum of the intervals falls behind
    the clock by more than a beat. A packet that is just late looks the same, so it is held back until the next one
    shows whether a backlog is catching up.
    """

    def __init__(self, pace_s: float = 1.0) -> None:
        self._paces_s = deque([pace_s] * _PACES, maxlen=2 * _PACES + 1)
        self._longest_s = deque([0.0], maxlen=4)
        self._held: list[Sequence[float]] = []
        self._arrival = self._released = self._beat_heard = math.nan
        self._end = -math.inf
        self._broken = True
        self._least_lag_s = math.inf

    def add(self, intervals_s: Sequence[float], arrival: float) -> tuple[Floats, Floats] | None:
        """Stamps (n,) and values (n, 1) that are ready after this packet. An interval of 0 or NaN is no valid beat."""
        if math.isnan(self._arrival):
            self._arrival = self._released = self._beat_heard = arrival
        since_s, self._arrival = arrival - self._arrival, arrival
        pace_s = max(_SHORTEST_PACE_S, statistics.median_low(self._paces_s))
        if since_s:
            self._paces_s.append(since_s)
        self._longest_s.extend(interval_s for interval_s in intervals_s if interval_s > 0)
        if intervals_s:
            self._beat_heard = arrival
        self._held.append([math.nan] if arrival - self._beat_heard > _BEATLESS_S and not intervals_s else intervals_s)
        packets = self._held
        if self._in_doubt(arrival, pace_s):
            if len(packets) == 1 or since_s < pace_s / 2:
                return None
            # Beats may be missing before any of the packets, except one that follows a late one in its time.
            timely = len(packets) == 2 and since_s < 1.5 * pace_s < arrival - since_s - self._released
            packets = [[math.nan, *packets[0], *packets[1]]] if timely else [[math.nan, *one] for one in packets]
        self._least_lag_s += 2 * MAX_RATE_ERROR * (arrival - self._released)
        self._held, self._released = [], arrival
        values = np.concatenate(packets, dtype=np.float64)
        values[~(values > 0)] = np.nan
        return (self._lay(values, arrival), values[:, None]) if len(values) else None

    def _in_doubt(self, arrival: float, pace_s: float) -> bool:
        if self._broken and len(self._held) == 1 and not any(interval_s > 0 for interval_s in self._held[0]):
            return False
        lag_s = arrival - self._end - sum(map(sum, self._held))
        behind = any(self._held) and lag_s - self._least_lag_s > max(self._longest_s) + _JITTER_S
        return (behind and not self._broken) or arrival - self._released > (len(self._held) + 0.5) * pace_s

    def _lay(self, intervals_s: Floats, arrival: float) -> Floats:
        holes = np.isnan(intervals_s)
        steps_s = np.where(holes, _HOLE_S, intervals_s)
        if self._broken or holes.any():
            start = arrival - EVENT_DELAY_S - steps_s.sum()
            if math.isinf(self._end):
                self._end = start
            # The time that no interval accounts for passed in the last hole.
            steps_s[np.flatnonzero(holes)[-1] if holes.any() else 0] += max(0.0, start - self._end)
            self._least_lag_s = math.inf
        else:
            # The device's clock drifts, and it rounds its intervals. On average the last beat is half of one ago.
            behind_s = arrival - self._end - steps_s.sum() - intervals_s[-1] / 2
            steps_s *= 1 + math.copysign(MAX_RATE_ERROR, behind_s)
        stamps = self._end + steps_s.cumsum()
        self._end, self._broken = float(stamps[-1]), bool(holes[-1])
        self._least_lag_s = min(self._least_lag_s, arrival - self._end)
        return stamps
