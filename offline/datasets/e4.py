"""What the three wrist datasets share: a whole E4 export for each recording."""

from pathlib import Path

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Mark
from ...devices.formats import e4_export


def read(export: Path) -> list[Chunk | Mark]:
    """`replay` goes on without a sensor. Here that would pass for the dataset's own score."""
    events = e4_export.read(export)
    streams = {event.stream for event in events if isinstance(event, Chunk)}
    if missing := [f"{name.upper()}.csv" for name, stream in e4_export.STREAMS.items() if stream not in streams]:
        raise MonitorError(f"{export} lacks the samples of {' and '.join(missing)}. Unpack the whole dataset again.")
    return events
