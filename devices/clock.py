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
_MAX_DRIFT = 0.0005
_DELAY_NOISE_S = 0.015
_REVIEW_S = 3.0
_STALLED_S = 2.5
_STEP_S = 5.0
_SAME_CLOCK_S = 600.0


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
    period_s: float
    offset_s: float | None = None
    last: float = -math.inf
    jitter_s: float = 0.0
    """How far this stream's stamps have been seen to stray from a steady count, as they do when set on arrival."""

    @property
    def tolerance_s(self) -> float:
        """Stamps that are this close to continuing the stream do continue it. A longer pause is a gap."""
        return max(_JITTER_S, self.period_s / 2) + 1.5 * self.jitter_s

    def strayed(self, by_s: float) -> None:
        self.jitter_s = min(_MAX_JITTER_S, max(self.jitter_s, by_s))


class ClockMap:
    """Maps the stamps of one sender, whatever their base: Unix time, LSL's clock or a packet count.

    Its streams share an offset, so they stay aligned as the sender stamped them. The offset follows the least delayed
    samples, slowly, which takes out drift but not gaps. When the sender's clock steps or stalls, arrival sets it anew.
    """

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=4)
        self._tracks: dict[Stream, _Track] = {}
        self._drift_s = 0.0
        self._reviewed: float | None = None
        self._least_delay_s = math.inf
        self._usual_delay_s: float | None = None

    def map(self, stream: Stream, stamps: Floats, arrival: float, ahead_s: float = 0.0) -> Floats:
        """Strictly ascending times for finite `stamps` (n,) of a regular stream, which came at `arrival`."""
        track = self._tracks.setdefault(stream, _Track(1 / stream.rate_hz))
        steps = np.diff(stamps)
        breaks = np.flatnonzero((steps < -track.tolerance_s) | (steps > _STEP_S + ahead_s)) + 1
        times: list[Floats] = []
        later = len(stamps)
        for run in np.split(stamps, breaks):
            later -= len(run)
            spread = _spread(run, track.period_s)
            track.strayed(float((run - spread).max()))
            times.append(self._map_run(track, spread + self._drift_s, arrival - later * track.period_s, ahead_s))
        self._follow(arrival, arrival - times[-1][-1], ahead_s)
        return np.concatenate(times)

    def moment(self, stamp: float, arrival: float) -> float:
        """The time of a single event, such as a button press."""
        time = stamp + self._offsets[0] + self._drift_s if self._offsets else arrival
        return time if abs(time - arrival) < 2 * _STEP_S else arrival

    def _map_run(self, track: _Track, stamps: Floats, arrival: float, ahead_s: float) -> Floats:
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
        for part in np.split(times, np.flatnonzero(np.diff(times) > period_s + track.tolerance_s) + 1):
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
                self._usual_delay_s = min(0.0, self._least_delay_s)
            error_s = self._least_delay_s - self._usual_delay_s
            if error_s > _STALLED_S:
                self._drift_s += error_s
            elif abs(error_s) > _DELAY_NOISE_S and not ahead_s:
                self._drift_s += math.copysign(_MAX_DRIFT * (arrival - self._reviewed), error_s)
            self._reviewed, self._least_delay_s = arrival, math.inf


def _spread(stamps: Floats, period_s: float) -> Floats:
    """Some bridges stamp a whole burst as they push it. Its samples were taken before that, a period apart."""
    ramp = np.arange(len(stamps), dtype=np.float64) * period_s * (1 - MAX_RATE_ERROR)
    return np.minimum.accumulate((stamps - ramp)[::-1])[::-1] + ramp


def _even(times: Floats, track: _Track) -> Floats:
    """Evenly spaced times for samples without a gap between them, which follow on from the track if they nearly do."""
    count, last = len(times), track.last
    span_s = count * track.period_s
    if times[0] - last > track.period_s + track.tolerance_s:
        return np.linspace(float(times[0]), float(times[-1]), count)
    error_s = times[-1] - last - span_s
    # Stamps that merely jitter steer the rate a little; a stream that has got far ahead of them is squeezed.
    limit_s = span_s / 2 if abs(error_s) > track.tolerance_s else span_s * MAX_RATE_ERROR
    return np.linspace(last, last + span_s + max(-limit_s, min(limit_s, error_s)), count + 1)[1:]
