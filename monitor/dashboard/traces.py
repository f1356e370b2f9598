"""Raw signals for one open page, thinned to what a screen can show."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...devices.events import Chunk, Event, Floats, Ints, Kind, Stream

_SHOWN_S, _MOST_CHANNELS = 30.0, 32
_LEVEL_HZ = 20
_SHOWN = {
    Kind.PULSE: ("Pulse wave", "", 32),
    Kind.ECG: ("ECG", "µV", 130),
    Kind.BEATS: ("Beat intervals", "s", 32),
    Kind.EDA: ("Skin conductance", "µS", 8),
    Kind.EDA_CHANGE: ("Change in skin conductance", "counts", 8),
    Kind.TEMPERATURE: ("Skin temperature", "°C", 4),
    Kind.ACCELERATION: ("Motion", "g", 16),
    Kind.EEG: ("EEG", "µV", 64),
    Kind.AUDIO: ("Sound level", "", _LEVEL_HZ),
}
"""Each kind's name and unit, and the most points a second."""


class Traces:
    def __init__(self) -> None:
        self._waiting = defaultdict[Stream, deque[Chunk]](deque)

    def __call__(self, event: Event, _: object) -> None:
        """Sound is reduced to its level at once, and so never reaches a page."""
        if isinstance(event, Chunk):
            chunks = self._waiting[event.stream]
            if event.stream.kind is Kind.AUDIO:
                starts = _bins(event.times, _LEVEL_HZ)
                event = Chunk(event.stream, event.times[starts], np.maximum.reduceat(np.abs(event.values), starts))
            chunks.append(event)
            while chunks[0].times[-1] < event.times[-1] - _SHOWN_S:
                chunks.popleft()

    def take(self) -> dict[Stream, deque[Chunk]]:
        taken, self._waiting = self._waiting, defaultdict[Stream, deque[Chunk]](deque)
        return taken


def drawn(stream: Stream, chunks: Sequence[Chunk], origin: float) -> dict[str, Any]:
    name, unit, rate_hz = _SHOWN[stream.kind]
    times = np.maximum.accumulate(np.concatenate([chunk.times for chunk in chunks]))
    shown = slice(int(times.searchsorted(float(times[-1]) - _SHOWN_S)), None)
    times, values = times[shown], np.concatenate([chunk.values[:, :_MOST_CHANNELS] for chunk in chunks])[shown]
    starts = _bins(times, rate_hz)
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(times))[:, None]
    return {
        "name": name,
        "device": stream.device,
        "unit": unit,
        "channels": stream.electrodes[:_MOST_CHANNELS],
        "period_s": 1 / min(rate_hz, stream.rate_hz) if stream.rate_hz else 1.0,
        "times": (times[starts] - origin).round(3),
        "values": np.ascontiguousarray(means.T, np.float32),
    }


def _bins(times: Floats, rate_hz: float) -> Ints:
    """Where each begins."""
    return np.flatnonzero(np.diff(np.floor(times * rate_hz), prepend=-np.inf))
