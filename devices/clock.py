"""One clock for the whole monitor."""

import time


class Clock:
    """Unix time as it was at the start, carried on by the monotonic clock, so that no clock change can move it."""

    def __init__(self) -> None:
        self._unix_minus_monotonic = time.time() - time.monotonic()
        self.ahead_s = 0.0
        """How far a sender that plays a recording faster than real time has pulled this clock along."""

    def at(self, monotonic_s: float) -> float:
        return monotonic_s + self._unix_minus_monotonic + self.ahead_s
