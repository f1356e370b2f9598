"""Gives times to beat intervals that come with neither a stamp nor a counter."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

import numpy as np

from ..clock import EVENT_DELAY_S, MAX_RATE_ERROR
from ..events import Floats

_BEATLESS_S = 3.0
"""Packets without a beat are usual, but not for this long."""
_JITTER_S, _SHORTEST_PACE_S = 0.15, 0.25
_HOLE_S = 0.01


class BeatChain:
    """Lays intervals end to end on the clock of their arrival, and puts a NaN interval wherever beats may be missing.

    Beats may be missing when a packet fails to come at the device's pace, or when the sum of the intervals falls behind
    the clock by more than a beat. A packet that is merely late looks the same, so it is held back until the next one
    shows whether a backlog is catching up.
    """

    def __init__(self, pace_s: float = 1.0) -> None:
        self._paces_s = deque([pace_s], maxlen=9)
        self._end = -math.inf
        self._broken = True
        self._least_lag_s = math.inf
        self._held: list[float] = []
        self._packets_held = 0
        self._arrival = self._released = self._beat_heard = math.nan
        self._longest_s = deque([0.0], maxlen=4)

    def add(self, intervals_s: Sequence[float], arrival: float) -> tuple[Floats, Floats] | None:
        """Stamps (n,) and values (n, 1) that are ready after this packet. An interval of 0 or NaN is no valid beat."""
        if math.isnan(self._arrival):
            self._arrival = self._released = self._beat_heard = arrival
        since_s, self._arrival = arrival - self._arrival, arrival
        pace_s = max(_SHORTEST_PACE_S, statistics.median_low(self._paces_s))
        if since_s:
            self._paces_s.append(since_s)
        self._held += intervals_s
        self._packets_held += 1
        self._longest_s.extend(interval_s for interval_s in intervals_s if interval_s > 0)
        if intervals_s:
            self._beat_heard = arrival
        elif not self._held and arrival - self._beat_heard > _BEATLESS_S:
            self._held.append(math.nan)
        in_doubt = self._in_doubt(arrival, pace_s)
        if in_doubt and (self._packets_held == 1 or since_s < pace_s / 2):
            return None
        held = self._held
        if in_doubt:
            # The hole lies before the packet that was held first.
            held, self._broken = [math.nan, *held], True
        self._least_lag_s += 2 * MAX_RATE_ERROR * (arrival - self._released)
        self._held, self._packets_held, self._released = [], 0, arrival
        return self._lay(held, arrival) if held else None

    def _in_doubt(self, arrival: float, pace_s: float) -> bool:
        if self._broken:
            return False
        lag_s = arrival - self._end - sum(self._held)
        behind = bool(self._held) and lag_s - self._least_lag_s > max(self._longest_s) + _JITTER_S
        return behind or arrival - self._released > (self._packets_held + 0.5) * pace_s

    def _lay(self, intervals_s: list[float], arrival: float) -> tuple[Floats, Floats]:
        values = np.array(intervals_s)
        values[~(values > 0)] = np.nan
        steps_s = np.nan_to_num(values, nan=_HOLE_S)
        holes = np.flatnonzero(np.isnan(values))
        usual_lag_s = arrival - self._end - steps_s.sum() - max(self._longest_s) / 2
        if self._broken or len(holes):
            start = arrival - EVENT_DELAY_S - steps_s.sum()
            if math.isinf(self._end):
                self._end = start
            # The time that no interval accounts for passed in the last hole.
            steps_s[min(holes[-1] + 1, len(values) - 1) if len(holes) else 0] += max(0.0, start - self._end)
            self._least_lag_s = math.inf
        else:
            # The device's clock drifts, and its intervals are rounded.
            steps_s *= 1 + math.copysign(MAX_RATE_ERROR / 2, usual_lag_s)
        stamps = self._end + steps_s.cumsum()
        self._end, self._broken = float(stamps[-1]), math.isnan(values[-1])
        self._least_lag_s = min(self._least_lag_s, arrival - self._end)
        return stamps, values[:, None]
