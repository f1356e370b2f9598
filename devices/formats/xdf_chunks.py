"""The chunks of an XDF file: an index of them, and then each stream's samples, a megabyte at a time."""

import logging
import math
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from ..errors import MonitorError
from ..events import Floats, Ints
from .recorded import readable

log = logging.getLogger(__name__)

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, STREAM_FOOTER = 1, 2, 3, 4, 6
DTYPES = {"float32": "<f4", "double64": "<f8", "int8": "i1", "int16": "<i2", "int32": "<i4", "int64": "<i8"}
_BATCH_BYTES = 2**20

Batch = tuple[Floats, Any, Ints]
"""Stamps (n,), values (n, channels) or each sample's texts, and where in the file each sample's chunk lies (n,)."""


@dataclass
class Track:
    """One stream of the file."""

    info: Element
    rate_hz: float
    channels: int
    dtype: np.dtype[Any] | None
    """None for text."""
    chunks: array[int] = field(default_factory=lambda: array("q"))
    """In pairs: the position and the size of each chunk of samples."""
    offsets: array[float] = field(default_factory=lambda: array("d"))
    """In threes: a measurement's position, its time on the sender's clock, and what leads to the recorder's."""


def index(path: Path) -> tuple[Element, list[Track]]:
    """The file's header, and its streams up to the first chunk that is cut or damaged."""
    header, tracks, size = Element("info"), dict[bytes, Track](), path.stat().st_size
    with path.open("rb") as file:
        at = len(MAGIC)
        try:
            while at < size:
                file.seek(at)
                lead = file.read(15)
                length, width = _count(lead, 0)
                body, end = at + width + 2, at + width + length
                if length < 2 or end > size:
                    raise ValueError("a chunk goes past its end")
                tag, number = int.from_bytes(lead[width : width + 2], "little"), lead[width + 2 : width + 6]
                if tag == FILE_HEADER:
                    header = _xml(file, body, end)
                elif tag == STREAM_HEADER:
                    tracks[number] = _track(_xml(file, body + 4, end))
                elif tag == SAMPLES and end > body + 4:
                    tracks[number].chunks.extend((body + 4, end - body - 4))
                elif tag == CLOCK_OFFSET:
                    file.seek(body + 4)
                    tracks[number].offsets.extend((at, *struct.unpack("<dd", file.read(16))))
                at = end
        except ValueError, LookupError, ParseError, struct.error:
            log.warning("%s is cut short or damaged after %d of its %d bytes, and is read up to there.", path, at, size)
    return header, list(tracks.values())


def batches(path: Path, track: Track) -> Iterator[Batch]:
    """A sample without a stamp follows the one before it by one period."""
    last, at = 0.0, 0
    try:
        for held in _gathered(path, track):
            at = held[-1][0]
            stamps, values, places = _texts(held, track) if track.dtype is None else _numbers(held, track)
            if len(stamps):
                stamps = _filled(stamps, last, track.rate_hz)
                last = float(stamps[-1])
                yield stamps, values, places
    except (ValueError, LookupError, struct.error) as error:
        raise MonitorError(f"{path} has damaged samples near byte {at}. Copy it again.") from error


def _gathered(path: Path, track: Track) -> Iterator[list[tuple[int, bytes]]]:
    """The position and the content of each chunk, for a batch at a time."""
    held, size = list[tuple[int, bytes]](), 0
    with path.open("rb", buffering=0) as file:
        for at, length in batched(track.chunks, 2, strict=True):
            file.seek(at)
            for piece in _pieces(file, length, track) if length > _BATCH_BYTES else [(at, file.read(length))]:
                held.append(piece)
                if (size := size + len(piece[1])) >= _BATCH_BYTES:
                    yield held
                    held, size = [], 0
    if held:
        yield held


def _pieces(file: BinaryIO, length: int, track: Track) -> Iterator[tuple[int, bytes]]:
    """A converter may write a whole recording as one chunk. If each sample has a stamp, it is read as several."""
    at = file.tell()
    count, start = _count(file.read(9), 0)
    if track.dtype is None or count * (size := 9 + track.channels * track.dtype.itemsize) != length - start:
        file.seek(at)
        yield at, file.read(length)
        return
    file.seek(at + start)
    for done in range(0, count, step := _BATCH_BYTES // size):
        some = min(step, count - done)
        yield file.tell(), struct.pack("<BI", 4, some) + file.read(some * size)


def _count(data: bytes, at: int) -> tuple[int, int]:
    """A number that says how many bytes it has, and where it ends."""
    end = at + 1 + data[at]
    if data[at] not in (1, 4, 8) or end > len(data):
        raise ValueError("no length")
    return int.from_bytes(data[at + 1 : end], "little"), end


def _xml(file: BinaryIO, start: int, end: int) -> Element:
    file.seek(start)
    return fromstring(file.read(max(0, end - start)).decode(errors="replace"))


def _track(info: Element) -> Track:
    rate_hz, channels = float(info.findtext("nominal_srate") or 0), int(info.findtext("channel_count") or 0)
    form = (info.findtext("channel_format") or "").strip()
    if not (0 <= rate_hz < math.inf and channels >= 0):
        raise ValueError("no stream")
    return Track(info, rate_hz, channels, None if form == "string" else np.dtype(DTYPES[form]))


def _numbers(chunks: list[tuple[int, bytes]], track: Track) -> Batch:
    """A sample is a byte that is 8 or 0, a stamp of that many bytes, and its values."""
    assert track.dtype is not None
    width = track.channels * track.dtype.itemsize
    starts: list[int] = []
    counts: list[int] = []
    base = 0
    for _, data in chunks:
        count, at = _count(data, 0)
        if count * (width + 9) == len(data) - at:
            starts += range(base + at, base + len(data), width + 9)
        else:
            for _ in range(count):
                starts.append(base + at)
                at += width + 1 + data[at]
            if at != len(data):
                raise ValueError("the samples do not fill their chunk")
        counts.append(count)
        base += len(data)
    raw, first = (
        np.frombuffer(b"".join([*(data for _, data in chunks), bytes(8 + width)]), np.uint8),
        np.array(starts, int),
    )
    if (raw[first] & ~np.uint8(8)).any():
        raise ValueError("a stamp has another size than 8 bytes")
    window = np.lib.stride_tricks.sliding_window_view
    stamps = np.where(raw[first], window(raw, 8)[first + 1].view("<f8")[:, 0], np.nan)
    values = window(raw, width)[first + 1 + raw[first]].view(track.dtype)
    return stamps, readable(values), np.repeat([at for at, _ in chunks], counts)


def _texts(chunks: list[tuple[int, bytes]], track: Track) -> Batch:
    stamps, values, places = list[float](), list[list[str]](), list[int]()
    for place, data in chunks:
        count, at = _count(data, 0)
        for _ in range(count):
            stamps.append(struct.unpack_from("<d", data, at + 1)[0] if data[at] else np.nan)
            at += 9 if data[at] else 1
            values.append([])
            places.append(place)
            for _ in range(track.channels):
                length, at = _count(data, at)
                values[-1].append(data[at : at + length].decode(errors="replace"))
                at += length
    return np.array(stamps), values, np.array(places)


def _filled(stamps: Floats, last: float, rate_hz: float) -> Floats:
    counts, stamps = np.arange(len(stamps) + 1), np.concatenate(([last], stamps))
    stamped = np.maximum.accumulate(np.where(np.abs(stamps) < 1e15, counts, 0))
    return (stamps[stamped] + (counts - stamped) * (1 / rate_hz if rate_hz else 0.0))[1:]
