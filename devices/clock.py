"""One clock for the whole monitor, and the mapping of each sender's stamps onto it."""

import math
import time
from collections import deque
from dataclasses import dataclass

import numpy as np

from .events import Floats, Stream

_JITTER_S, _MAX_JITTER_S = 0.06, 1.5
_BURST = 12
"""Samples of one burst that are stamped on arrival may reach this many periods into the past."""
MAX_RATE_ERROR = 0.002
EVENT_DELAY_S = 0.5
"""An irregular event, such as a beat, is typically reported this much later."""
_DRIFTS = ((0.05, 0.0015), (0.015, 0.0005))
"""Beyond which error, in seconds, the offset follows at which rate. Less is the noise of the delay."""
_REVIEW_S = 3.0
_STALLED_S = 2.5
_STEP_S = 5.0
_SAME_CLOCK_S = 600.0
_MAX_RATE_OFF, _RATE_KNOWN_S = 0.05, 3.0
_COUNTED_WITHIN, _COUNTED_AFTER = 0.02, 8
"""Stamps come from a count if their steps were this close to whole periods in this many chunks in a row."""
_EXACT_S, _APART_S = 0.02, 0.001
_EVENT_DELAY_NOISE_S = 1.5


class Clock:
    """Unix time as it was at the start, carried on by the monotonic clock, so that no clock change can move it."""

    def __init__(self) -> None:
        self._unix_minus_monotonic = time.time() - time.monotonic()
        self.ahead_s = 0.0
        """How far a sender that plays a recording faster than real time has pulled this clock along."""

    def at(self, monotonic_s: float) -> float:
        return monotonic_s + self._unix_minus_monotonic + self.ahead_s


@dataclass
class _Track:
    """A regular stream."""

    nominal_s: float
    period_s: float
    """As its stamps show it. A sensor's true rate is often half a percent off the one that it declares."""
    offset_s: float | None = None
    last: float = -math.inf
    jitter_s: float = 0.0
    """How far this stream's stamps have been seen to stray from a steady count, as they do when set on arrival."""
    _stamp: float = math.nan
    _counted_chunks: int = _COUNTED_AFTER
    _unbroken_s: float = 0.0
    _unbroken_steps: int = 0
    _surprise_s: float = 0.0

    @property
    def tolerance_s(self) -> float:
        """Stamps that are this close to continuing the stream do continue it. A longer pause is a gap."""
        return max(_JITTER_S, self.period_s / 2) + 1.5 * self.jitter_s

    def strayed(self, by_s: float) -> None:
        self.jitter_s = min(_MAX_JITTER_S, max(self.jitter_s, by_s))

    def take(self, stamps: Floats) -> Floats:
        """The seconds missing before each sample, where they are within the tolerance but a count leaves no doubt."""
        steps_s = np.diff(stamps, prepend=stamps[0] - self.period_s if math.isnan(self._stamp) else self._stamp)
        self._stamp = float(stamps[-1])
        periods = np.rint(steps_s / self.period_s)
        counted = periods.min() >= 1 and np.abs(steps_s / self.period_s - periods).max() < _COUNTED_WITHIN
        self._counted_chunks = self._counted_chunks + 1 if counted else 0
        missing_s = (periods - 1) * self.period_s * (self._counted_chunks > _COUNTED_AFTER)
        missing_s[missing_s > self.tolerance_s] = 0.0
        self._learn(float(steps_s.sum() - missing_s.sum()), len(stamps))
        return missing_s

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
            self.period_s = _within(period_s, self.nominal_s, self.nominal_s * _MAX_RATE_OFF)


@dataclass
class _Events:
    """An irregular stream."""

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
        self.last, self.interval_s = max(time, self.last + _APART_S), interval_s
        return self.last


class ClockMap:
    """Maps the stamps of one sender, whatever their base: Unix time, LSL's clock or a packet count.

    Streams on one base share an offset, so they stay aligned as the sender stamped them. The offset follows the least
    delayed samples, slowly, which takes out drift but not gaps. When the sender's clock steps or stalls, arrival sets
    it anew.
    """

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=4)
        self._tracks: dict[Stream, _Track] = {}
        self._events: dict[Stream, _Events] = {}
        self._drift_s = 0.0
        self._reviewed: float | None = None
        self._least_delay_s = math.inf
        self._usual_delay_s: float | None = None

    def map(
        self, stream: Stream, stamps: Floats, arrival: float, ahead_s: float = 0.0, values: Floats | None = None
    ) -> Floats:
        """Strictly ascending times for finite `stamps` (n,), which came at `arrival`.

        `values` (n, 1) matter only for an irregular stream: beat intervals tell more of their times than coarse stamps.
        """
        if not stream.rate_hz:
            intervals_s = np.full(len(stamps), np.nan) if values is None else values[:, 0]
            intervals_s = np.where((intervals_s > 0) & (intervals_s < _STEP_S), intervals_s, np.nan)
            return self._map_events(self._events.setdefault(stream, _Events()), stamps, intervals_s, arrival, ahead_s)
        track = self._tracks.setdefault(stream, _Track(1 / stream.rate_hz, 1 / stream.rate_hz))
        steps = np.diff(stamps)
        breaks = np.flatnonzero((steps < -track.tolerance_s) | (steps > _STEP_S + ahead_s)) + 1
        times: list[Floats] = []
        later = len(stamps)
        for run in np.split(stamps, breaks):
            later -= len(run)
            gaps_s, spread = track.take(run), _spread(run, track.period_s)
            track.strayed(float((run - spread).max()))
            times.append(
                self._map_run(track, spread + self._drift_s, gaps_s, arrival - later * track.period_s, ahead_s)
            )
        self._follow(arrival, arrival - times[-1][-1], ahead_s)
        return np.concatenate(times)

    def moment(self, stamp: float, arrival: float) -> float:
        """The time of a single event, such as a button press."""
        time = stamp + self._offsets[0] + self._drift_s if self._offsets else arrival
        return time if abs(time - arrival) < 2 * _STEP_S else arrival

    def _map_events(
        self, track: _Events, stamps: Floats, intervals_s: Floats, arrival: float, ahead_s: float
    ) -> Floats:
        stamps = _spread_beats(stamps, intervals_s)
        steps = np.diff(stamps)
        times: list[float] = []
        for run in np.split(np.arange(len(stamps)), np.flatnonzero((steps < 0) | (steps > _SAME_CLOCK_S)) + 1):
            first, end = float(stamps[run[0]]), float(stamps[run[-1]])
            # What follows a step within the chunk needs room too.
            self._anchor(track, first, end, arrival - (len(stamps) - 1 - run[-1]) * _APART_S, ahead_s)
            shifted = stamps[run] + track.offset_s + self._drift_s * track.shared
            times += map(track.place, shifted.tolist(), intervals_s[run].tolist(), strict=False)
            track.stamp = end
        return np.array(times)

    def _anchor(self, track: _Events, first: float, end: float, arrival: float, ahead_s: float) -> None:
        """Sets the offset for a run of events from `first` to `end`."""
        step_s, slack_s = first - track.stamp, 2 * _STEP_S + ahead_s
        delay_s = arrival - end - track.offset_s - self._drift_s * track.shared
        # A recording that is sent fast runs ahead of the clock, but by steps no longer than a person's.
        runs_on = step_s < _STEP_S and -_SAME_CLOCK_S < delay_s < 0
        if step_s > -_MAX_JITTER_S and (runs_on or abs(delay_s) < slack_s):
            error_s = delay_s - EVENT_DELAY_S
            if abs(error_s) > _EVENT_DELAY_NOISE_S and not (track.shared or ahead_s):
                track.offset_s += math.copysign(MAX_RATE_ERROR * _within(step_s, 0.5, 0.5), error_s)
            return
        fitting = [offset_s for offset_s in self._offsets if abs(end + offset_s + self._drift_s - arrival) < slack_s]
        track.shared = bool(fitting) and math.isnan(track.offset_s)
        track.offset_s = fitting[0] if track.shared else arrival - EVENT_DELAY_S - end

    def _map_run(self, track: _Track, stamps: Floats, gaps_s: Floats, arrival: float, ahead_s: float) -> Floats:
        period_s, last = track.period_s, track.last
        slack_s = _SAME_CLOCK_S if track.offset_s is None else _STEP_S + ahead_s
        for offset_s in self._offsets if track.offset_s is None else (track.offset_s, *self._offsets):
            first, end = stamps[0] + offset_s, stamps[-1] + offset_s
            in_order = first > last - _BURST * period_s - track.tolerance_s
            continues = first < last + period_s + track.tolerance_s
            if in_order and (continues or (first < arrival + slack_s and end > arrival - slack_s - _STEP_S)):
                break
        else:
            offset_s = max(arrival - stamps[-1], last + period_s - stamps[0])
            self._offsets.appendleft(offset_s)
        track.offset_s = offset_s
        times = stamps + offset_s
        track.strayed(last + period_s - times[0])
        starts = np.flatnonzero((np.diff(times) > period_s + track.tolerance_s) | (gaps_s[1:] > 0)) + 1
        for part, start in zip(np.split(times, starts), (0, *starts), strict=True):
            track.last += gaps_s[start]
            part[:] = _even(part, track)
            track.last = float(part[-1])
        return times

    def _follow(self, arrival: float, delay_s: float, ahead_s: float) -> None:
        self._least_delay_s = min(self._least_delay_s, delay_s)
        if self._reviewed is None or arrival - self._reviewed > 2 * _REVIEW_S:
            # After a silence, the backlog of a slow network needs its time to catch up.
            self._reviewed, self._least_delay_s = arrival, delay_s
        elif arrival - self._reviewed >= _REVIEW_S:
            if self._usual_delay_s is None:
                # A backlog runs ahead only until it has pulled the clock along. Its end is no stall.
                self._usual_delay_s = 0.0 if ahead_s else min(0.0, self._least_delay_s)
            error_s = self._least_delay_s - self._usual_delay_s
            if error_s > _STALLED_S:
                self._drift_s += error_s
            elif not ahead_s:
                rate = next((rate for beyond_s, rate in _DRIFTS if abs(error_s) > beyond_s), 0.0)
                self._drift_s += math.copysign(rate * (arrival - self._reviewed), error_s)
            self._reviewed, self._least_delay_s = arrival, math.inf


def _spread(stamps: Floats, period_s: float) -> Floats:
    """Some bridges stamp a whole burst as they push it. Its samples were taken before that, a period apart."""
    ramp = np.arange(len(stamps), dtype=np.float64) * period_s * (1 - MAX_RATE_ERROR)
    return np.minimum.accumulate((stamps - ramp)[::-1])[::-1] + ramp


def _spread_beats(stamps: Floats, intervals_s: Floats) -> Floats:
    """Of beats that share a stamp, it belongs to the last. The others were before it by the intervals between them."""
    spread = stamps.copy()
    for index in np.flatnonzero(np.abs(np.diff(stamps)) < _APART_S)[::-1]:
        interval_s = intervals_s[index + 1]
        spread[index] = spread[index + 1] - (interval_s if interval_s > 0 else _APART_S)
    return spread


def _within(value: float, middle: float, reach: float) -> float:
    return max(middle - reach, min(middle + reach, value))


def _even(times: Floats, track: _Track) -> Floats:
    """Evenly spaced times for samples without a gap between them, which follow on from the track if they nearly do."""
    count, last = len(times), track.last
    span_s = count * track.period_s
    if times[0] - last > track.period_s + track.tolerance_s:
        return np.linspace(float(times[0]), float(times[-1]), count)
    error_s = times[-1] - last - span_s
    # Stamps that merely jitter steer the rate a little; a stream that has got far ahead of them is squeezed.
    limit_s = span_s / 2 if abs(error_s) > track.tolerance_s else span_s * MAX_RATE_ERROR
    return np.linspace(last, last + span_s + _within(error_s, 0.0, limit_s), count + 1)[1:]
