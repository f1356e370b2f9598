"""Maps each sender's stamps onto the monitor's clock."""

import math
from collections import deque
from itertools import takewhile

import numpy as np

from ..events import Floats, Stream
from .drift import Drift
from .irregular import APART_S, EVENT_DELAY_S, Events, spread_beats
from .regular import MAX_JITTER_S, MAX_RATE_ERROR, Track, extreme_steps, within

_BURST = 12
"""Samples of one burst that are stamped on arrival may reach this many periods into the past."""
_STEP_S = 5.0
_SAME_CLOCK_S = 600.0
_HELD_UP_S = 0.5
"""A chunk whose stamps have stepped may be this much later than the one before, and still follow on from it."""
_EVENT_DELAY_NOISE_S = 1.5


class ClockMap:
    """Maps the stamps of one sender, whatever their base: Unix time, LSL's clock or a packet count.

    Streams on one base share an offset, so they stay aligned as the sender stamped them. The offset follows the least
    delayed samples, slowly, which takes out drift but not gaps. When the sender's clock steps, it is set anew.
    """

    def __init__(self, steady: bool = False) -> None:
        """`steady` says that the sender has been seen to keep to real time."""
        self._offsets: deque[float] = deque(maxlen=4)
        """The newest first."""
        self._tracks: dict[Stream, Track] = {}
        self._events: dict[Stream, Events] = {}
        self._drift = Drift(steady)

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
        strict = track.counted and self._drift.steady
        least_s, most_s = track.period_s * strict - track.tolerance_s, _STEP_S + ahead_s
        if shortest_s >= least_s and longest_s <= most_s:
            runs = [track.parts(stamps, shortest_s, longest_s)]
        else:
            steps = np.diff(stamps)
            # Samples that share a stamp are a burst.
            breaks = np.flatnonzero((steps < least_s) & (np.abs(steps) > APART_S) | (steps > most_s)) + 1
            runs = [track.parts(run, *extreme_steps(run)) for run in np.split(stamps, breaks)]
        if self._drift.steady:
            # Any gap may be a step.
            runs = [[part] for run in runs for part in run]
        times, later, drift_s = list[Floats](), len(stamps), self._drift.shift_s
        for run in runs:
            for part in run:
                later -= part.samples
            first, end, due = run[0].first + drift_s, run[-1].end + drift_s, arrival - later * track.period_s
            offset_s = track.offset_s = self._offset(track, first, end, due, ahead_s)
            track.strayed(track.last + track.period_s - first - offset_s)
            track.delay_s = due - end - offset_s
            for part in run:
                times.append(track.place(part, offset_s + drift_s))
        self._drift.follow(arrival, track.delay_s + drift_s, ahead_s)
        return times[0] if len(times) == 1 else np.concatenate(times)

    def moment(self, stamp: float, arrival: float) -> float:
        """The time of a single event, such as a button press."""
        time = stamp + self._offsets[0] + self._drift.shift_s if self._offsets else arrival
        return time if abs(time - arrival) < 2 * _STEP_S else arrival

    def _map_events(self, track: Events, stamps: Floats, intervals_s: Floats, arrival: float, ahead_s: float) -> Floats:
        stamps = spread_beats(stamps, intervals_s)
        steps = np.diff(stamps)
        times: list[float] = []
        for run in np.split(np.arange(len(stamps)), np.flatnonzero((steps < 0) | (steps > _SAME_CLOCK_S)) + 1):
            first, end = float(stamps[run[0]]), float(stamps[run[-1]])
            # What follows a step within the chunk needs room too.
            self._anchor(track, first, end, arrival - (len(stamps) - 1 - run[-1]) * APART_S, ahead_s)
            shifted = stamps[run] + track.offset_s + self._drift.shift_s * track.shared
            times += map(track.place, shifted.tolist(), intervals_s[run].tolist(), strict=False)
            track.stamp = end
        return np.array(times)

    def _anchor(self, track: Events, first: float, end: float, arrival: float, ahead_s: float) -> None:
        """Sets the offset for a run of events from `first` to `end`."""
        step_s, slack_s = first - track.stamp, 2 * _STEP_S + ahead_s
        delay_s = arrival - end - track.offset_s - self._drift.shift_s * track.shared
        # A recording that is sent fast runs ahead of the clock, but by steps no longer than a person's.
        runs_on = step_s < _STEP_S and -_SAME_CLOCK_S < delay_s < 0
        if step_s > -MAX_JITTER_S and (runs_on or abs(delay_s) < slack_s):
            error_s = delay_s - EVENT_DELAY_S
            if abs(error_s) > _EVENT_DELAY_NOISE_S and not (track.shared or ahead_s):
                track.offset_s += math.copysign(MAX_RATE_ERROR * within(step_s, 0.5, 0.5), error_s)
            return
        fitting = [
            offset_s for offset_s in self._offsets if abs(end + offset_s + self._drift.shift_s - arrival) < slack_s
        ]
        track.shared = bool(fitting) and math.isnan(track.offset_s)
        track.offset_s = fitting[0] if track.shared else arrival - EVENT_DELAY_S - end

    def _offset(self, track: Track, first: float, end: float, arrival: float, ahead_s: float) -> float:
        """For a run of a regular stream from `first` to `end`."""
        # With the one the run would follow on from the stream, and with the other it would end as it arrives.
        seamless_s, prompt_s = track.last + track.period_s - first, arrival - end
        own_s, tolerance_s = track.offset_s, track.tolerance_s
        if own_s is None:
            known, slack_s, latest_s = [*self._offsets], _SAME_CLOCK_S, math.inf
        elif own_s == self._offsets[0] and abs(own_s - seamless_s) <= tolerance_s:
            return own_s
        else:
            # Another stream may have met a step first, or be the only one in whose stamps it shows.
            known = [own_s, *takewhile(own_s.__ne__, self._offsets)]
            if abs((nearest_s := min(known, key=lambda one: abs(one - seamless_s))) - seamless_s) <= tolerance_s:
                return nearest_s
            # No sample arrives before it is taken.
            slack_s, latest_s = _STEP_S + ahead_s, prompt_s + tolerance_s if self._drift.steady else math.inf
        stepped_back = track.counted and self._drift.steady and seamless_s < latest_s
        earliest_s = seamless_s - tolerance_s - (0.0 if stepped_back else (_BURST + 1) * track.period_s)
        for offset_s in sorted(known, key=lambda one: abs(prompt_s - one - track.delay_s)):
            timely = first - slack_s < arrival - offset_s < end + slack_s + _STEP_S and offset_s < latest_s
            if offset_s > earliest_s and (offset_s < seamless_s or timely):
                return offset_s
        self._offsets.appendleft(seamless_s if prompt_s - seamless_s < max(0, track.delay_s) + _HELD_UP_S else prompt_s)
        return self._offsets[0]
