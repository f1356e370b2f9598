"""One clock for the whole monitor."""

import sys
import time

_SHORTEST_SLEEP_S = 0.5


class Clock:
    """Unix time as it was at the start, carried on by the monotonic clock, so that no clock change can move it."""

    def __init__(self) -> None:
        self._unix_minus_monotonic = self._before_sleep = time.time() - time.monotonic()
        self._stood_s = _stood_s()
        self.woke_s = -float("inf")
        """When the monotonic clock was last found to have stood still. What it had stamped by then came before."""
        self.ahead_s = 0.0
        """How far a sender that plays a recording faster than real time has pulled this clock along."""

    def at(self, monotonic_s: float) -> float:
        offset_s = self._unix_minus_monotonic if monotonic_s > self.woke_s else self._before_sleep
        return monotonic_s + offset_s + self.ahead_s

    def make_up_for_sleep(self) -> None:
        if (slept_s := _stood_s() - self._stood_s) > _SHORTEST_SLEEP_S:
            self._stood_s += slept_s
            self._before_sleep, self.woke_s = self._unix_minus_monotonic, time.monotonic()
            self._unix_minus_monotonic += slept_s


def _stood_s() -> float:
    """It grows by each sleep that the monotonic clock has left out. Unlike the wall clock, nobody can set it."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC_RAW) - time.monotonic()
    return 0.0
