"""What an extractor gives and a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np

from ..devices.events import Chunk, Floats, SetBaseline, UseBaseline

Measures = dict[str, float | str | None]


class Status(StrEnum):
    OK = "ok"
    WARMING_UP = "warming_up"
    NO_SIGNAL = "no_signal"
    POOR_SIGNAL = "poor_signal"
    NO_SPEECH = "no_speech"


class Signal(NamedTuple):
    """The state of the sensors in one window."""

    status: Status
    reason: str | None
    quality: float = 0.0
    sensors: frozenset[str] = frozenset()
    """The ones that can be used, as a card's skills name them."""
    measures: Measures | None = None


@dataclass(frozen=True, slots=True)
class Features:
    elapsed_s: Floats
    """Where each window ends, in seconds since the first sample: (windows,)."""
    names: tuple[str, ...]
    values: Floats
    """(windows, names). NaN masks what is not known."""
    signals: list[Signal]

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Features:
        elapsed_s, values = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("elapsed_s", "values")
        )
        return cls(elapsed_s, parts[0].names, values, [signal for part in parts for signal in part.signals])

    def rows(self, chosen: list[int]) -> Features:
        return Features(self.elapsed_s[chosen], self.names, self.values[chosen], [self.signals[at] for at in chosen])


class Extractor(Protocol):
    """One person's one modality. It owns their buffers, filters and baseline."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of its features. Every `Features` that it gives carries this same tuple."""
        ...

    @property
    def no_measures(self) -> Measures:
        """Each of its measures as None, in the order in which every window has them."""
        ...

    def push(self, chunk: Chunk) -> None: ...

    def expect_rest(self, rest: SetBaseline) -> None: ...

    def rested(self) -> UseBaseline | None:
        """What the latest rest gave: None until it is over, and if it had no good signal."""
        ...

    def restore(self, stored: UseBaseline) -> None: ...

    def at(self, origin: float, seconds: range) -> Features:
        """The windows that end at these seconds after `origin`, from no later sample. Calls move forward in time."""
        ...


def columns_of(stored: UseBaseline, names: Sequence[str]) -> Floats:
    """(rows, names), with NaN for what it lacks."""
    position = {name: at for at, name in enumerate(stored.names)}
    values = np.array([[*row, None] for row in stored.rows], dtype=float)
    return values[:, [position.get(name, -1) for name in names]]
