"""Recognises recordings by their content and reads them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from .errors import MonitorError
from .events import Chunk, Mark
from .formats import e4_export, edf, embraceplus, headsets, polar_logger, sound, xdf
from .formats.alignment import aligned
from .formats.recorded import Hints, Recorded

FORMATS = {
    "XDF": xdf,
    "EDF and BDF": edf,
    "audio (WAV, FLAC, Ogg, Opus, MP3, AIFF)": sound,
    "an Empatica E4 export (the folder or zip that holds BVP.csv and EDA.csv)": e4_export,
    "EmbracePlus Avro (a file, or a folder of them)": embraceplus,
    "the files of Polar Sensor Logger, or their folder": polar_logger,
    "the text exports of muselsl, Mind Monitor, OpenBCI and EmotivPRO, or a table of electrodes": headsets,
}
_HEAD_BYTES = 2**15
_NO_HINTS = Hints()


def read(path: Path) -> Iterable[Chunk | Mark]:
    """A recording's events, in the order in which they start."""
    return read_together([path]).events


def read_together(paths: Sequence[Path], hints: Hints = _NO_HINTS) -> Recorded:
    """One person's recordings on one timeline. Only their beginnings are read until the events are asked for."""
    return aligned([(member, _load(member, hints)) for path in paths for member in _members(path)], hints.zone)


def _members(path: Path) -> list[Path]:
    """A folder of Polar Sensor Logger's files stands for them."""
    if not path.exists():
        raise MonitorError(f"{path} does not exist.")
    if not path.is_dir() or e4_export.recognises(path, b"") or embraceplus.recognises(path, b""):
        return [path]
    return [child for child in sorted(path.iterdir()) if polar_logger.recognises(child, _head(child))] or [path]


def _load(path: Path, hints: Hints) -> Recorded:
    head = _head(path)
    for reader in FORMATS.values():
        if reader.recognises(path, head):
            return reader.load(path, head, hints)
    raise MonitorError(
        f"{path} is not a recording that can be read. These are: {'; '.join(FORMATS)}.{_hint(path, head)}"
    )


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _hint(path: Path, head: bytes) -> str:
    if path.is_dir():
        for child in sorted(path.iterdir()):
            if any(reader.recognises(child, _head(child)) for reader in FORMATS.values()):
                return f" Did you mean {child}?"
        return ""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return " This one is UTF-16 text: save it as UTF-8."
    return "" if head else " This one is empty."
