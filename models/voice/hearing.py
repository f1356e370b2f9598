"""Cuts arriving sound into frames, and finds those that hold speech. Each sample is looked at once."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ...devices.audio import RATE_HZ
from ...devices.events import Chunk, Floats
from .detector import FRAME, Detector
from .spectra import Sound

WINDOW_S = 3
FRAME_S = FRAME / RATE_HZ

_BACKLOG = 300 * RATE_HZ
_LARGEST = 1e6
"""Beyond this a sample is damage, even in a file that stores whole numbers as floats."""
_OVERLAP_S = 0.02
_BREAK_S = 1.0
_DETECTOR_PEAK, _FAINTEST_PEAK = 0.5, 1e-3


class Frames(NamedTuple):
    samples: Sound
    """(frames, FRAME)"""
    ends: Floats
    lasts_s: Floats
    """Longer than FRAME_S where samples are missing."""
    peaks: Sound
    powers: Sound
    speech: Sound
    """The probability that each holds speech."""


_NO_FRAMES = Frames(np.empty((0, FRAME), np.float32), *(np.empty(0, kind) for kind in "ddfff"))


class Hearing:
    def __init__(self) -> None:
        self._detector = Detector()
        self._waiting: deque[tuple[Floats, Floats]] = deque()
        self._backlog = 0
        self._newest = self._taken = -np.inf
        self._rest = np.empty(0), np.empty(0)
        self._frames = _NO_FRAMES

    def push(self, chunk: Chunk) -> None:
        # A second source of the same moments would be spliced into the first.
        first = int(chunk.times.searchsorted(self._newest - _OVERLAP_S))
        if first == len(chunk.times):
            return
        self._newest = max(self._newest, chunk.times[-1])
        while self._backlog > _BACKLOG:
            self._backlog -= len(self._waiting.popleft()[0])
        self._waiting.append((chunk.times[first:], chunk.values[first:, 0]))
        self._backlog += len(chunk.times) - first

    def window(self, end: float) -> Frames:
        """The frames of the WINDOW_S before `end`. Calls come a second apart."""
        times, values = self._take(end - 0.25 / RATE_HZ)
        frames = self._frames
        if len(times):
            if times[0] - self._taken > _BREAK_S:
                self._detector.reset()
            else:
                times, values = np.concatenate((self._rest[0], times)), np.concatenate((self._rest[1], values))
            whole = len(times) // FRAME * FRAME
            self._rest, self._taken = (times[whole:], values[whole:]), times[-1]
            if whole:
                heard = self._listen(times[:whole], values[:whole], end)
                frames = Frames._make(np.concatenate(both) for both in zip(frames, heard, strict=True))
        recent = frames.ends > end - WINDOW_S + FRAME_S / 2
        self._frames = Frames._make(column[recent][-2 * WINDOW_S * RATE_HZ // FRAME :] for column in frames)
        return self._frames

    def _take(self, end: float) -> tuple[Floats, Floats]:
        """The waiting samples before `end`. Unreadable ones become gaps."""
        taken: list[tuple[Floats, Floats]] = [(np.empty(0), np.empty(0))]
        while self._waiting and self._waiting[0][0][0] < end:
            times, values = self._waiting.popleft()
            count = int(times.searchsorted(end))
            if count < len(times):
                self._waiting.appendleft((times[count:], values[count:]))
            taken.append((times[:count], values[:count]))
            self._backlog -= count
        times, values = (np.concatenate(column) for column in zip(*taken, strict=True))
        readable = np.abs(values) < _LARGEST
        return (times, values) if readable.all() else (times[readable], values[readable])

    def _listen(self, times: Floats, values: Floats, end: float) -> Frames:
        samples = values.astype(np.float32).reshape(-1, FRAME)
        centred = samples - samples.mean(1, keepdims=True)
        peaks = np.abs(centred).max(1)
        # The detector misses faint speech, so it hears everything at one level.
        loudest = max(peaks.max(), self._frames.peaks[self._frames.ends > end - WINDOW_S].max(initial=_FAINTEST_PEAK))
        speech = self._detector(centred * np.float32(_DETECTOR_PEAK / loudest))
        ends = times[FRAME - 1 :: FRAME]
        powers = np.einsum("fs,fs->f", centred, centred) / FRAME
        return Frames(samples, ends, ends - times[::FRAME], peaks, powers, speech)
