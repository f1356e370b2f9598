"""Recognises recordings by their content and reads them."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .errors import MonitorError
from .events import Chunk, Mark
from .formats import e4_export, edf, embraceplus, sound
from .formats.recorded import Hints, Recorded

FORMATS = {
    "EDF and BDF": edf,
    "audio (WAV, FLAC, Ogg, Opus, MP3, AIFF)": sound,
    "an Empatica E4 export (the folder or zip that holds BVP.csv and EDA.csv)": e4_export,
    "EmbracePlus Avro (a file, or a folder of them)": embraceplus,
}
_HEAD_BYTES = 2**14
_NO_HINTS = Hints()


def load(path: Path, hints: Hints = _NO_HINTS) -> Recorded:
    if not path.exists():
        raise MonitorError(f"{path} does not exist.")
    head = _head(path)
    for reader in FORMATS.values():
        if reader.recognises(path, head):
            return reader.load(path, hints)
    inside = [child for child in sorted(path.iterdir()) if e4_export.recognises(child, b"")] if path.is_dir() else []
    hint = f" Did you mean {inside[0]}?" if inside else ""
    raise MonitorError(f"{path} is not a recording that can be read. These are: {'; '.join(FORMATS)}.{hint}")


def read(path: Path) -> Iterable[Chunk | Mark]:
    """A recording's events on its own clock, in the order in which they start."""
    return load(path).events


def _head(path: Path) -> bytes:
    if path.is_dir():
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def read_in_turn(paths: Sequence[Path]) -> Iterator[Chunk | Mark]:
    """One person's recordings on one timeline. They may follow each other, but no sensor can be in two at once."""
    ends: dict[str, tuple[float, Path]] = {}
    latest = None
    labelled = (_with_path(path) for path in paths)
    for event, path in heapq.merge(*labelled, key=lambda pair: pair[0].time):
        if isinstance(event, Chunk):
            end, other = ends.get(event.stream.kind, (-1.0, path))
            if other is not path and event.time < end - 1:
                raise MonitorError(f"{other} and {path} overlap in time. Replay them one by one.")
            if latest is not None and other is not path and event.time > latest + 86_400:
                raise MonitorError(f"{path} starts over a day after {other} has ended. Replay them one by one.")
            ends[event.stream.kind] = event.times[-1], path
            latest = max(latest or 0.0, event.times[-1])
        yield event


def _with_path(path: Path) -> Iterator[tuple[Chunk | Mark, Path]]:
    return ((event, path) for event in read(path))
