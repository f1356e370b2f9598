"""What every reader takes and gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from enum import Enum, auto
from pathlib import Path
from typing import Any

from ..electrodes import standard_name
from ..errors import MonitorError
from ..events import Chunk, Kind, Mark

UNUSED = "-"
"""In a list of electrodes: a channel that is left out."""


@dataclass(frozen=True)
class Hints:
    """What the user knows and a file may not say."""

    electrodes: tuple[str, ...] = ()
    """The place of each channel that a file only numbers."""
    rate_hz: float | None = None
    """Of a table without times."""
    zone: tzinfo | None = None
    """Of times that name none. None is this computer's."""
    streams: Sequence[Any] = ()
    """The config's own descriptions of LSL streams."""

    def named(self, labels: Sequence[str], path: Path) -> list[str]:
        """`labels`, with the user's electrodes in place of the first ones."""
        if not self.electrodes or any(map(standard_name, labels)):
            return list(labels)
        if len(self.electrodes) > len(labels):
            raise MonitorError(f"--electrodes names {len(self.electrodes)} channels, but {path} has {len(labels)}.")
        given = [label if name == UNUSED else name for name, label in zip(self.electrodes, labels, strict=False)]
        return [*given, *labels[len(given) :]]


class Clock(Enum):
    """What a file's times count."""

    UNIX = auto()
    LOCAL = auto()
    """The wall clock of an unnamed time zone, read as if that were UTC."""
    NONE = auto()
    """Seconds since a moment that is not known."""


@dataclass(frozen=True)
class Recorded:
    kinds: frozenset[Kind]
    clock: Clock
    events: Iterable[Chunk | Mark]
    """In the order in which they start. They can be gone through once."""


def in_order(events: Iterable[Chunk | Mark]) -> list[Chunk | Mark]:
    return sorted(events, key=lambda event: event.time)
