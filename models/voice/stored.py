"""A session keeps each window's features in place of the sound. These put them in, and take them out again."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...devices.events import Chunk, Event
from ...devices.session.layout import Heard
from ..features import Features, Signal, Status
from . import quality
from .windows import WindowSource


class Tapped:
    """Passes each window on to `keep` as well."""

    def __init__(self, source: WindowSource, keep: Callable[[Heard], None]) -> None:
        self._source, self._keep, self.names = source, keep, source.names

    def push(self, chunk: Chunk) -> None:
        self._source.push(chunk)

    def at(self, origin: float, seconds: range) -> Features:
        features = self._source.at(origin, seconds)
        for second, signal, values in zip(seconds, features.signals, features.values, strict=True):
            state = {name: getattr(signal, name) for name in ("status", "reason", "quality", "measures")}
            self._keep(Heard(origin + second, second, state, values if signal.status is Status.OK else None))
        return features


class Stored:
    """The windows that a session holds. Each comes before the tick that needs it."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self._waiting: dict[int, Heard] = {}

    def taken_from(self, events: Iterable[Event | Heard]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Heard):
                self._waiting[event.second] = event
            else:
                yield event

    def push(self, chunk: Chunk) -> None: ...

    def at(self, origin: float, seconds: range) -> Features:
        values = np.full((len(seconds), len(self.names)), np.nan)
        signals: list[Signal] = []
        for row, second in zip(values, seconds, strict=True):
            heard = self._waiting.pop(second)
            state, sensors = heard.state, frozenset[str]()
            if heard.values is not None:
                row[:], sensors = heard.values, quality.SENSORS
            signals.append(
                Signal(Status(state["status"]), state["reason"], state["quality"], sensors, state["measures"])
            )
        return Features(np.array(seconds, float), self.names, values, signals)
