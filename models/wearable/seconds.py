"""Cuts a stream into whole seconds, so that nothing downstream depends on how its samples were delivered."""

import math
from functools import lru_cache

import numpy as np

from ...devices.events import Chunk, Floats, Stream
from ...devices.ring import RingBuffer

BUFFER_S = 400
_JITTER_S = 0.08


class Seconds:
    """A stream's unread samples. Second n ends `lag_s` before n seconds have passed since the origin."""

    def __init__(self, stream: Stream, rate_hz: int, lag_s: float) -> None:
        self.ring = RingBuffer(int(BUFFER_S * max(stream.rate_hz, 4)), stream.channels)
        self.done = 0
        """The last second that has been taken."""
        self._rate_hz = rate_hz
        self._latest = -math.inf
        stream_hz = stream.rate_hz or rate_hz
        # Looking half a period ahead makes "the last sample before" the nearest one.
        self._shift_s = min(0.5 / stream_hz, lag_s / 2) - lag_s
        self._hold_s = max(1.6 / stream_hz, _JITTER_S)

    def push(self, chunk: Chunk) -> None:
        """Samples that are no later than the ones before them are repeats, and are left out."""
        times, values = chunk.times, chunk.values
        if times.item(0) <= self._latest:
            first = times.searchsorted(self._latest, "right")
            times, values = times[first:], values[first:]
        if len(times):
            self._latest = times.item(-1)
            self.ring.push(times, values)

    def take(self, origin: float, earliest: int, last: int) -> tuple[Floats, list[bool]] | None:
        """The seconds up to `last` that have arrived: samples (seconds, rate, channels), and which seconds are whole.

        A second with a gap in it is all NaN. One that has not arrived yet stays for a later call.
        """
        if self._latest == -math.inf:
            return None
        base, rate = origin + self._shift_s, self._rate_hz
        last = min(last, math.floor(self._latest + self._hold_s - base + 1 / rate))
        first = max(self.done, earliest - 1)
        if last <= first:
            return None
        times, values = self.ring.held()
        points = _grid(last - first, rate) + (first + base)
        # The last sample up to each point. A point before all of them gets the first, at a negative age.
        nearest = times[1:].searchsorted(points, "right")
        samples = values.take(nearest, 0).reshape(last - first, rate, -1)
        age_s = np.subtract(points, times.take(nearest), points)
        if age_s.item(0) >= 0 and age_s.item(age_s.argmax()) < self._hold_s:
            flags = [True] * (last - first)
        else:
            whole = ((age_s >= 0) & (age_s < self._hold_s)).reshape(-1, rate).all(1)
            samples[~whole], flags = np.nan, whole.tolist()
        self.ring.release(nearest.item(-1))
        self.done = last
        return samples, flags


class Lookback:
    """Puts the two seconds before each second in front of it, so that it can be measured on its own."""

    def __init__(self, width: int) -> None:
        self._before = np.full((2, width), np.nan)

    def __call__(self, samples: Floats) -> Floats:
        """From (seconds, rate, channels) to (seconds, 3 width)."""
        seconds = np.concatenate((self._before, samples.reshape(len(samples), -1)))
        self._before = seconds[-2:]
        if len(samples) == 1:
            return seconds.reshape(1, -1)
        return np.concatenate((seconds[:-2], seconds[1:-1], seconds[2:]), 1)


@lru_cache(16)
def _grid(seconds: int, rate_hz: int) -> Floats:
    return np.arange(seconds * rate_hz) / rate_hz
