"""Maps each sender's stamps onto the monitor's clock."""

import math
from collections import deque

import numpy as np

from ..events import Floats, Stream
from .irregular import APART_S, EVENT_DELAY_S, Events, spread_beats
from .regular import MAX_JITTER_S, MAX_RATE_ERROR, Part, Track, extreme_steps, within

_BURST = 12
"""Samples of one burst that are stamped on arrival may reach this many periods into the past."""
_DRIFTS = ((0.05, 0.0015), (0.015, 0.0005))
"""Beyond which error, in seconds, the offset follows at which rate. Less is the noise of the delay."""
_REVIEW_S = 3.0
_STALLED_S = 2.5
_STEP_S = 5.0
_SAME_CLOCK_S = 600.0
_EVENT_DELAY_NOISE_S = 1.5


class ClockMap:
    """Maps the stamps of one sender, whatever their base: Unix time, LSL's clock or a packet count.

    Streams on one base share an offset, so they stay aligned as the sender stamped them. The offset follows the least
    delayed samples, slowly, which takes out drift but not gaps. When the sender's clock steps or stalls, arrival sets
    it anew.
    """

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=4)
        self._tracks: dict[Stream, Track] = {}
        self._events: dict[Stream, Events] = {}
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
            return self._map_events(self._events.setdefault(stream, Events()), stamps, intervals_s, arrival, ahead_s)
        if (track := self._tracks.get(stream)) is None:
            track = self._tracks[stream] = Track(1 / stream.rate_hz, 1 / stream.rate_hz)
        shortest_s, longest_s = extreme_steps(stamps)
        if shortest_s >= -track.tolerance_s and longest_s <= _STEP_S + ahead_s:
            times = self._map_run(track, track.parts(stamps, shortest_s, longest_s), arrival, ahead_s)
        else:
            steps = np.diff(stamps)
            times, later = list[Floats](), len(stamps)
            for run in np.split(stamps, np.flatnonzero((steps < -track.tolerance_s) | (steps > _STEP_S + ahead_s)) + 1):
                later -= len(run)
                parts = track.parts(run, *extreme_steps(run))
                times += self._map_run(track, parts, arrival - later * track.period_s, ahead_s)
        self._follow(arrival, arrival - track.last, ahead_s)
        return times[0] if len(times) == 1 else np.concatenate(times)

    def moment(self, stamp: float, arrival: float) -> float:
        """The time of a single event, such as a button press."""
        time = stamp + self._offsets[0] + self._drift_s if self._offsets else arrival
        return time if abs(time - arrival) < 2 * _STEP_S else arrival

    def _map_events(self, track: Events, stamps: Floats, intervals_s: Floats, arrival: float, ahead_s: float) -> Floats:
        stamps = spread_beats(stamps, intervals_s)
        steps = np.diff(stamps)
        times: list[float] = []
        for run in np.split(np.arange(len(stamps)), np.flatnonzero((steps < 0) | (steps > _SAME_CLOCK_S)) + 1):
            first, end = float(stamps[run[0]]), float(stamps[run[-1]])
            # What follows a step within the chunk needs room too.
            self._anchor(track, first, end, arrival - (len(stamps) - 1 - run[-1]) * APART_S, ahead_s)
            shifted = stamps[run] + track.offset_s + self._drift_s * track.shared
            times += map(track.place, shifted.tolist(), intervals_s[run].tolist(), strict=False)
            track.stamp = end
        return np.array(times)

    def _anchor(self, track: Events, first: float, end: float, arrival: float, ahead_s: float) -> None:
        """Sets the offset for a run of events from `first` to `end`."""
        step_s, slack_s = first - track.stamp, 2 * _STEP_S + ahead_s
        delay_s = arrival - end - track.offset_s - self._drift_s * track.shared
        # A recording that is sent fast runs ahead of the clock, but by steps no longer than a person's.
        runs_on = step_s < _STEP_S and -_SAME_CLOCK_S < delay_s < 0
        if step_s > -MAX_JITTER_S and (runs_on or abs(delay_s) < slack_s):
            error_s = delay_s - EVENT_DELAY_S
            if abs(error_s) > _EVENT_DELAY_NOISE_S and not (track.shared or ahead_s):
                track.offset_s += math.copysign(MAX_RATE_ERROR * within(step_s, 0.5, 0.5), error_s)
            return
        fitting = [offset_s for offset_s in self._offsets if abs(end + offset_s + self._drift_s - arrival) < slack_s]
        track.shared = bool(fitting) and math.isnan(track.offset_s)
        track.offset_s = fitting[0] if track.shared else arrival - EVENT_DELAY_S - end

    def _map_run(self, track: Track, parts: list[Part], arrival: float, ahead_s: float) -> list[Floats]:
        period_s, last = track.period_s, track.last
        first, end = parts[0].first + self._drift_s, parts[-1].end + self._drift_s
        slack_s = _SAME_CLOCK_S if track.offset_s is None else _STEP_S + ahead_s
        for offset_s in self._offsets if track.offset_s is None else (track.offset_s, *self._offsets):
            in_order = first + offset_s > last - _BURST * period_s - track.tolerance_s
            continues = first + offset_s < last + period_s + track.tolerance_s
            if in_order and (continues or first - slack_s < arrival - offset_s < end + slack_s + _STEP_S):
                break
        else:
            offset_s = max(arrival - end, last + period_s - first)
            self._offsets.appendleft(offset_s)
        track.offset_s = offset_s
        track.strayed(last + period_s - first - offset_s)
        return [track.place(part, offset_s + self._drift_s) for part in parts]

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
