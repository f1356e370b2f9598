"""Cuts an EEG stream into Welch segments, a second long and half a second apart, and measures each of them once."""

import math
from functools import cache

import numpy as np

from ...devices.events import Chunk, Floats, Ints, Stream
from . import faults
from .nodes import BANDS_HZ

SLOWEST_HZ = 100
LAG_S = 0.5
PER_SECOND = 2
COLUMNS = len(BANDS_HZ) + 2
CLEAN, FAULT = COLUMNS - 2, COLUMNS - 1
"""A row has the power of each band in µV², then 1, if the segment is clean, and zeros if not; then its fault."""
_SLACK_S = 0.1
"""How much of a segment may be missing or unreadable."""
_BATCH_VALUES = 2**16
_BINS_HZ = np.array([*range(1, int(BANDS_HZ[-1][1]) + 1), *faults.MAINS_HZ])


def _shares(low_hz: float, high_hz: float) -> Floats:
    return (np.minimum(_BINS_HZ + 0.5, high_hz) - np.maximum(_BINS_HZ - 0.5, low_hz)).clip(0)


# Twice over, for the cosines and the sines. A Hann window leaves two thirds of a line's power in its own bin.
_WEIGHTS = np.tile([*(_shares(*band) for band in (*BANDS_HZ, *faults.BANDS_HZ)), 1.5 * (_BINS_HZ >= 50)], 2).T.copy()


@cache
def _transform(rate_hz: float) -> Floats:
    """Detrending, a Hann window and the Fourier transform at whole hertz as one matrix: (samples, 2 bins).

    Its squared outputs are a density in µV²/Hz, which makes them the same at any rate.
    """
    count = round(rate_hz)
    window = np.sin(np.pi * np.arange(count) / count) ** 2
    angles = 2 * np.pi * np.outer(_BINS_HZ, np.arange(count)) / rate_hz
    scale = np.sqrt(2 / (rate_hz * window @ window)) * (rate_hz / 2 > _BINS_HZ)[:, None]
    waves = np.vstack((scale * np.cos(angles), scale * np.sin(angles))) * window
    trend = np.linalg.qr(np.vander(np.arange(count) - count / 2, 2)).Q
    return (waves - (waves @ trend) @ trend.T).T.copy()


class Segments:
    """Segment n ends LAG_S before n half seconds have passed since the origin."""

    def __init__(self, stream: Stream) -> None:
        self._transform = _transform(stream.rate_hz)
        self._count = len(self._transform)
        self._offsets = np.arange(-self._count, 0)
        self._batch = max(1, _BATCH_VALUES // (self._count * stream.channels))
        self._times: list[Floats] = []
        self._values: list[Floats] = []
        self.latest = -math.inf
        self.done = 0
        """The last segment that has been taken."""

    def push(self, chunk: Chunk) -> None:
        """Samples that are no later than the ones before them are repeats, and are left out."""
        first = 0 if chunk.times[0] > self.latest else chunk.times.searchsorted(self.latest, "right")
        if first < len(chunk.times):
            self.latest = float(chunk.times[-1])
            self._times.append(chunk.times[first:])
            self._values.append(chunk.values[first:])

    def take(self, origin: float, earliest: int, last: int) -> Floats | None:
        """The new segments up to `last` that have arrived: (segments, channels, COLUMNS), all zero over a gap."""
        # The margin keeps a sample that lies on an edge on the same side, however its stamp was rounded.
        base = origin - LAG_S - 1e-5
        first = max(self.done + 1, earliest)
        last = min(last, math.floor((self.latest - base) * PER_SECOND)) if self._times else 0
        if last < first:
            return None
        joined = len(self._times) == 1
        times, values = (held[0] if joined else np.concatenate(held) for held in (self._times, self._values))
        ends = np.arange(first, last + 1) / PER_SECOND + base
        stops = times.searchsorted(ends)
        starts = stops - self._count
        after_s = times.take(stops, mode="clip") - ends
        whole = (starts >= 0) & (after_s < _SLACK_S) & (ends - times.take(starts, mode="clip") < 1 + _SLACK_S)
        rows = np.zeros((len(ends), values.shape[1], COLUMNS))
        chosen = whole.nonzero()[0]
        for at in range(0, len(chosen), self._batch):
            batch = chosen[at : at + self._batch]
            rows[batch] = self._measure(values, stops[batch])
        kept = max(0, int(starts[-1]))
        self._times, self._values, self.done = [times[kept:]], [values[kept:]], last
        return rows

    def _measure(self, values: Floats, stops: Ints) -> Floats:
        traces = values.take(stops[:, None] + self._offsets, 0).transpose(0, 2, 1).reshape(-1, self._count)
        powers = self._powers(traces)
        if not math.isfinite(np.add.reduce(powers, None)):
            _bridge(traces)
            powers = self._powers(traces)
        fault = faults.of_segments(traces, powers[:, len(BANDS_HZ) :])
        rows = powers[:, :COLUMNS]
        rows[:, CLEAN] = 1.0
        rows[fault != faults.NONE] = 0.0
        rows[:, FAULT] = fault
        return rows.reshape(len(stops), -1, COLUMNS)

    def _powers(self, traces: Floats) -> Floats:
        return np.square(traces @ self._transform) @ _WEIGHTS


def _bridge(traces: Floats) -> None:
    """Draws a line over the unreadable samples of each trace, where they are few."""
    known = np.isfinite(traces)
    missing = 1 - known.mean(1)
    for at in np.flatnonzero((missing > 0) & (missing <= _SLACK_S)):
        trace, good = traces[at], known[at]
        trace[~good] = np.interp(np.flatnonzero(~good), np.flatnonzero(good), trace[good])
