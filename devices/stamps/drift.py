"""Follows a sender's clock as it drifts against the monitor's."""

import math

from .regular import within

_REVIEW_S = 4.0
_FASTEST, _RISE = 0.0015, 0.0003
"""The steepest drift that is followed, and by how much more than its recent drift the least delay may rise."""
_RATE_OVER_S = 30.0
_PLAY_S = 0.002
"""Less is noise. Following it would move samples to and fro across the grids on which beats are timed."""
_STALLED_S = 2.5
_EARLY_S = 0.25


class Drift:
    """A chunk can come late but not early, so the least delay shows the sender's clock, whatever the jitter."""

    def __init__(self, steady: bool) -> None:
        self.shift_s = 0.0
        """To be added to the stamps."""
        self.steady = steady
        """Whether the sender is known to keep to real time, as a recording that is played need not."""
        self._floor_s = self._rate = 0.0
        self._least_s, self._reviewed, self._ahead_s = math.inf, -math.inf, 0.0

    def follow(self, arrival: float, delay_s: float, ahead_s: float) -> None:
        """`delay_s` is that of a chunk's last sample, without the shift."""
        self._least_s = min(self._least_s, delay_s)
        early = self._least_s < self._floor_s - _EARLY_S
        if early:
            self.steady = False
        if (passed_s := arrival - self._reviewed) < _REVIEW_S:
            return
        # After a silence, the backlog of a slow network needs its time to catch up.
        if passed_s < 2 * _REVIEW_S:
            error_s, pulled = self._least_s - self._floor_s, ahead_s != self._ahead_s
            self.steady = not (early or pulled)
            if error_s > _STALLED_S:
                self._floor_s = self.shift_s = self._least_s
            elif not pulled:
                rate = min(within(error_s / passed_s, 0.0, _FASTEST), self._rate + _RISE)
                self._rate = max(0.0, self._rate + (rate - self._rate) * passed_s / _RATE_OVER_S)
                self._floor_s += rate * passed_s
                self.shift_s = within(self.shift_s, self._floor_s, _PLAY_S)
            delay_s = math.inf
        self._least_s, self._reviewed, self._ahead_s = delay_s, arrival, ahead_s
