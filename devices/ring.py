"""A bounded queue of stamped samples."""

import numpy as np

from .events import Floats


class RingBuffer:
    """Holds samples until they are released. When it is full the oldest are overwritten, and counted.

    It takes twice the room of the most that it has held, and moves what it holds to the front where others wrap round.
    So reading copies nothing, and a reader who keeps up touches only a few kilobytes.
    """

    def __init__(self, capacity: int, channels: int) -> None:
        self._times, self._values = np.empty(0), np.empty((0, channels))
        self._capacity = capacity
        self._start = self._end = 0
        self.overruns = 0
        """Samples that were overwritten before they were released."""

    def __len__(self) -> int:
        return self._end - self._start

    def push(self, times: Floats, values: Floats) -> None:
        """Append `times` (n,) and `values` (n, channels)."""
        if (lost := self._end - self._start + len(times) - self._capacity) > 0:
            self.overruns += lost
            self.release(lost)
            times, values = times[-self._capacity :], values[-self._capacity :]
        if self._end + len(times) > len(self._times):
            self._make_room(len(times))
        start, self._end = self._end, self._end + len(times)
        self._times[start : self._end], self._values[start : self._end] = times, values

    def _make_room(self, more: int) -> None:
        times, values = self.held()
        if (size := 2 * (len(times) + more)) > len(self._times):
            self._times, self._values = np.empty(size), np.empty((size, values.shape[1]))
        self._start, self._end = 0, len(times)
        self._times[: self._end], self._values[: self._end] = times, values

    def held(self) -> tuple[Floats, Floats]:
        """The unreleased times and values, oldest first. They are views, good until the next push."""
        return self._times[self._start : self._end], self._values[self._start : self._end]

    def release(self, count: int) -> None:
        """Free the oldest `count` samples."""
        self._start = min(self._start + count, self._end)
