"""One person's last hour, which a page is shown when it opens."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from ...devices.events import Chunk, Event, Mark, Rating, Stream, Swap
from ...models.estimate import DIGITS, Estimate
from ...models.features import Status
from ...models.modalities import Modality

SECONDS, _MOST_EVENTS = 3600, 1000
_STATUSES = [*Status]


class Log:
    """The latest entries of a list that grows for ever."""

    def __init__(self, most: int) -> None:
        self._entries = deque[Any](maxlen=most)
        self.count = 0

    def add(self, entry: object) -> None:
        self._entries.append(entry)
        self.count += 1

    def after(self, count: int) -> list[Any]:
        return [*islice(reversed(self._entries), self.count - count)][::-1]


class Rows:
    """For each second: that, arousal, valence, confidence, and each modality's status.

    Like a `Log`, but in an array: as tuples, a crowd's would take most of the monitor's memory.
    """

    def __init__(self) -> None:
        self._table = np.zeros((SECONDS, 4 + len(Modality)), np.float32)
        self.count = self._width = 0

    def add(self, one: Estimate) -> None:
        statuses = [_STATUSES.index(reading.status) for reading in one.modalities.values()]
        row = [one.elapsed, one.arousal, one.valence, one.confidence, *statuses]
        self._width = len(row)
        self._table[self.count % SECONDS, : len(row)] = row
        self.count += 1

    def after(self, count: int) -> list[list[Any]]:
        """What is not known is NaN, which becomes null in JSON."""
        places = np.arange(max(count, self.count - SECONDS), self.count) % SECONDS
        rows: list[list[float]] = self._table[places, : self._width].astype(float).round(DIGITS).tolist()
        return [[*row[:4], *(_STATUSES[int(status)] for status in row[4:])] for row in rows]


class History:
    def __init__(self) -> None:
        self.rows = Rows()
        self.events = Log(_MOST_EVENTS)
        """The time, kind and text of each."""
        self.heard: dict[Stream, float] = {}
        """The time of each stream's last sample."""
        self._now = 0.0

    def __call__(self, event: Event, estimates: Sequence[Estimate]) -> None:
        for one in estimates:
            self._now = one.time
            if one.elapsed and not one.elapsed % 1:
                self.rows.add(one)
        if isinstance(event, Chunk):
            self.heard[event.stream] = event.times[-1]
        elif isinstance(event, Mark):
            self.events.add((event.time, "mark", event.text))
        elif isinstance(event, Swap):
            self.events.add((self._now, "swap", event.model))
        elif isinstance(event, Rating):
            axes = {"valence": event.valence, "arousal": event.arousal}
            said = (f"{name} {value:+.2f}" for name, value in axes.items() if value is not None)
            self.events.add((event.time, "rating", ", ".join(filter(None, (event.emotion, *said)))))
