"""A queue of stamped samples in memory that is allocated once."""

import numpy as np

from .events import Floats


class RingBuffer:
    """Holds samples until they are released. When it is full the oldest are overwritten, and counted."""

    def __init__(self, capacity: int, channels: int) -> None:
        self._times = np.empty(capacity)
        self._values = np.empty((capacity, channels))
        self._capacity = capacity
        self._written = 0
        self._released = 0
        self.overruns = 0
        """Samples that were overwritten before they were released."""

    def __len__(self) -> int:
        return self._written - self._released

    def push(self, times: Floats, values: Floats) -> None:
        """Append `times` (n,) and `values` (n, channels)."""
        self._written += len(times)
        if len(times) > self._capacity:
            times, values = times[-self._capacity :], values[-self._capacity :]
        start = (self._written - len(times)) % self._capacity
        end = start + len(times)
        if end <= self._capacity:
            self._times[start:end], self._values[start:end] = times, values
        else:
            head, tail = self._capacity - start, end - self._capacity
            self._times[start:], self._values[start:] = times[:head], values[:head]
            self._times[:tail], self._values[:tail] = times[head:], values[head:]
        lost = len(self) - self._capacity
        if lost > 0:
            self.overruns += lost
            self._released += lost

    def held(self) -> tuple[Floats, Floats]:
        """The unreleased times and values, oldest first. They may be views, good until the next push."""
        start = self._released % self._capacity
        end = start + len(self)
        if end <= self._capacity:
            return self._times[start:end], self._values[start:end]
        tail = end - self._capacity
        return (
            np.concatenate((self._times[start:], self._times[:tail])),
            np.concatenate((self._values[start:], self._values[:tail])),
        )

    def release(self, count: int) -> None:
        """Free the oldest `count` samples."""
        self._released += min(count, len(self))
