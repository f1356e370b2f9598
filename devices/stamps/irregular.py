"""What beat intervals tell of the times of an irregular stream."""

import math
from dataclasses import dataclass

import numpy as np

from ..events import Floats
from .regular import MAX_RATE_ERROR

EVENT_DELAY_S = 0.5
"""An irregular event, such as a beat, is typically reported this much later."""
APART_S = 0.001
_EXACT_S = 0.02


@dataclass
class Events:
    offset_s: float = math.nan
    shared: bool = False
    """Whether it is on the clock of the sender's regular streams."""
    stamp: float = math.nan
    last: float = -math.inf
    interval_s: float = math.nan

    def place(self, time: float, interval_s: float) -> float:
        """Beats that a bridge stamps as it pushes them are laid end to end, while that stays near their stamps."""
        error_s = time - self.last - interval_s
        if self.interval_s > 0 and abs(error_s) > _EXACT_S and -1 - interval_s < error_s < interval_s / 2:
            # Such stamps trail their beats by up to an interval, so only what lies outside of that is drift.
            time -= error_s - MAX_RATE_ERROR * interval_s * ((error_s > 0) - (error_s < -interval_s))
        self.last, self.interval_s = max(time, self.last + APART_S), interval_s
        return self.last


def spread_beats(stamps: Floats, intervals_s: Floats) -> Floats:
    """Of beats that share a stamp, it belongs to the last. The others were before it by the intervals between them."""
    spread = stamps.copy()
    for index in np.flatnonzero(np.abs(np.diff(stamps)) < APART_S)[::-1]:
        interval_s = intervals_s[index + 1]
        spread[index] = spread[index + 1] - (interval_s if interval_s > 0 else APART_S)
    return spread
