"""What an extractor gives and a model takes."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ..devices.events import Floats


class Status(StrEnum):
    OK = "ok"
    WARMING_UP = "warming_up"
    NO_SIGNAL = "no_signal"
    POOR_SIGNAL = "poor_signal"


class Signal(NamedTuple):
    """The state of the sensors in one window."""

    status: Status
    reason: str | None
    quality: float = 0.0
    sensors: frozenset[str] = frozenset()
    """The ones that can be used."""
    measures: dict[str, float | None] | None = None


@dataclass(frozen=True, slots=True)
class Features:
    elapsed_s: Floats
    """Where each window ends, in seconds since the first sample: (windows,)."""
    names: tuple[str, ...]
    values: Floats
    """(windows, names). NaN masks what is not known."""
    signals: list[Signal]
