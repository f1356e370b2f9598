"""What the stamps of a regular stream show: its true rate, its jitter, and where samples are missing."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..events import Floats

MAX_RATE_ERROR = 0.002
MAX_JITTER_S = 1.5
_JITTER_S = 0.06
_MAX_RATE_OFF, _RATE_KNOWN_S = 0.05, 3.0
_COUNTED_WITHIN, _COUNTED_AFTER = 0.02, 8
"""Stamps come from a count if their steps were this close to whole periods in this many chunks in a row."""


class Part(NamedTuple):
    """Samples without a gap between them."""

    first: float
    end: float
    samples: int
    missing_s: float = 0.0
    """Before them, where that is within the tolerance but a count leaves no doubt."""


@dataclass(slots=True)
class Track:
    nominal_s: float
    period_s: float
    """As its stamps show it. A sensor's true rate is often half a percent off the one that it declares."""
    offset_s: float | None = None
    last: float = -math.inf
    delay_s: float = 0.0
    """Of the latest chunk."""
    tolerance_s: float = math.nan
    """Stamps that are this close to continuing the stream do continue it. A longer pause is a gap."""
    _jitter_s: float = 0.0
    """How far this stream's stamps have been seen to stray from a steady count, as they do when set on arrival."""
    _stamp: float = math.nan
    _counted_chunks: int = _COUNTED_AFTER
    _unbroken_s: float = 0.0
    _unbroken_steps: int = 0
    _surprise_s: float = 0.0

    def __post_init__(self) -> None:
        self._tolerate()

    @property
    def counted(self) -> bool:
        """Whether its stamps have proved to come from a count, so that what is out of order is no jitter."""
        return self._counted_chunks > 2 * _COUNTED_AFTER

    def strayed(self, by_s: float) -> None:
        if by_s > self._jitter_s:
            self._jitter_s = min(MAX_JITTER_S, by_s)
            self._tolerate()

    def parts(self, stamps: Floats, shortest_s: float, longest_s: float) -> list[Part]:
        """Of stamps on one clock, whose steps have these extremes."""
        first, end = stamps.item(0), stamps.item(-1)
        before = first - self.period_s if math.isnan(self._stamp) else self._stamp
        self._stamp = end
        missing_s = self._missing(stamps, first - before, shortest_s, longest_s)
        self._learn(end - before - (0.0 if missing_s is None else float(missing_s.sum())), len(stamps))
        if shortest_s < self.period_s * (1 - MAX_RATE_ERROR):
            spread = _spread(stamps, self.period_s)
            self.strayed(float(np.maximum.reduce(stamps - spread)))
            stamps, first = spread, spread.item(0)
        unbroken_s = self.period_s + self.tolerance_s
        if missing_s is None and longest_s <= unbroken_s:
            return [Part(first, end, len(stamps))]
        missing_s = np.zeros(len(stamps)) if missing_s is None else missing_s
        starts: list[int] = (np.flatnonzero((np.diff(stamps) > unbroken_s) | (missing_s[1:] > 0)) + 1).tolist()
        return [
            Part(stamps.item(start), stamps.item(stop - 1), stop - start, missing_s.item(start))
            for start, stop in zip((0, *starts), (*starts, len(stamps)), strict=True)
        ]

    def place(self, part: Part, shift_s: float) -> Floats:
        """Evenly spaced times, which follow on from the earlier ones if they nearly do."""
        first, end, last = part.first + shift_s, part.end + shift_s, self.last + part.missing_s
        if first - last > self.period_s + self.tolerance_s:
            times = np.linspace(first, end, part.samples)
        else:
            span_s = part.samples * self.period_s
            error_s = end - last - span_s
            # Stamps that merely jitter steer the rate a little; a stream that has got far ahead of them is squeezed.
            limit_s = span_s / 2 if abs(error_s) > self.tolerance_s else span_s * MAX_RATE_ERROR
            times = np.arange(1.0, part.samples + 1.0) * ((span_s + within(error_s, 0.0, limit_s)) / part.samples)
            times += last
        self.last = times.item(-1)
        return times

    def _tolerate(self) -> None:
        self.tolerance_s = max(_JITTER_S, self.period_s / 2) + 1.5 * self._jitter_s

    def _missing(self, stamps: Floats, lead_s: float, shortest_s: float, longest_s: float) -> Floats | None:
        """`Part.missing_s` for each sample, or None if there is nothing to say. `lead_s` is the step to the first."""
        if abs(lead_s - self.period_s) > self.tolerance_s:
            # A gap, or a step of the clock, speaks neither for a count nor against it.
            lead_s = self.period_s
        else:
            self._counted_chunks += 1
        if min(shortest_s, lead_s) <= self.period_s * (1 - _COUNTED_WITHIN):
            self._counted_chunks = 0
            return None
        if max(longest_s, lead_s) < self.period_s * (1 + _COUNTED_WITHIN):
            return None
        beyond_s = np.concatenate(((lead_s,), stamps[1:] - stamps[:-1])) - self.period_s
        beyond_s[beyond_s > self.tolerance_s] = 0.0
        missing_s = np.rint(beyond_s / self.period_s) * self.period_s
        if np.maximum.reduce(np.abs(beyond_s - missing_s)) >= _COUNTED_WITHIN * self.period_s:
            self._counted_chunks = 0
        return missing_s if self._counted_chunks > _COUNTED_AFTER else None

    def _learn(self, span_s: float, steps: int) -> None:
        """The stamps of so many further samples, with no gap between them, have covered `span_s`."""
        surprise_s = abs(span_s - steps * self.period_s)
        if surprise_s > self.tolerance_s:
            self._unbroken_s, self._unbroken_steps = 0.0, 0
            return
        self._surprise_s = max(self._surprise_s, surprise_s)
        self._unbroken_s += span_s
        self._unbroken_steps += steps
        excess_s = self._unbroken_s - self._unbroken_steps * self.period_s
        beyond_doubt_s = abs(excess_s) - 2 * self._surprise_s
        if self._unbroken_s > _RATE_KNOWN_S and beyond_doubt_s > 0:
            period_s = self.period_s + math.copysign(beyond_doubt_s, excess_s) / self._unbroken_steps
            self.period_s = within(period_s, self.nominal_s, self.nominal_s * _MAX_RATE_OFF)
            self._tolerate()


def extreme_steps(stamps: Floats) -> tuple[float, float]:
    """The shortest and the longest. They tell for most chunks that nothing else need be looked at."""
    if len(stamps) == 1:
        return math.inf, -math.inf
    steps = stamps[1:] - stamps[:-1]
    # On short arrays, these take a fraction of the time of min and max.
    return steps.item(steps.argmin()), steps.item(steps.argmax())


def within(value: float, middle: float, reach: float) -> float:
    return max(middle - reach, min(middle + reach, value))


def _spread(stamps: Floats, period_s: float) -> Floats:
    """Some bridges stamp a whole burst as they push it. Its samples were taken before that, a period apart."""
    ramp = np.arange(len(stamps), dtype=np.float64) * (period_s * (1 - MAX_RATE_ERROR))
    return np.minimum.accumulate((stamps - ramp)[::-1])[::-1] + ramp
