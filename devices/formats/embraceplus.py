"""Reads the Avro files of an Empatica EmbracePlus: one file, or a folder of them from one person."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import e4
from ..errors import MonitorError
from ..events import Chunk, Floats, Kind, Mark, Stream
from .recorded import Clock, Hints, Recorded, in_order

DEVICE = "Empatica EmbracePlus"
MAX_GAP_S = 7 * 86_400
_MAX_RATE_HZ = 2048
_SENSORS = {"bvp": Kind.PULSE, "eda": Kind.EDA, "temperature": Kind.TEMPERATURE, "accelerometer": Kind.ACCELERATION}


def recognises(path: Path, head: bytes) -> bool:
    return bool(_files(path)) if path.is_dir() else head.startswith(b"Obj\x01")


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    return Recorded(frozenset(_SENSORS.values()), Clock.UNIX, read(path))


def read(path: Path) -> Iterator[Chunk | Mark]:
    """Samples and button presses in the order in which they start, holding one file in memory at a time."""
    wearer, end = None, None
    for file in sorted(_files(path), key=_start):
        for person, events in _records(file):
            if wearer not in (None, person):
                raise MonitorError(
                    f"{file} is from participant {person}, the files before it from {wearer}. Split them."
                )
            if end is not None and events[0].time > end + MAX_GAP_S:
                raise MonitorError(f"{file} starts over a week after the file before it. Replay them one by one.")
            wearer, end = person, max(event.times[-1] for event in events if isinstance(event, Chunk))
            yield from events
    if end is None:
        raise MonitorError(f"{path} holds no pulse, EDA, temperature or motion samples.")


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return [child for child in path.iterdir() if child.suffix.lower() == ".avro" and child.name[0] != "."]
    return [path]


def _start(file: Path) -> float:
    """Empatica ends each name in its start time, which saves reading the file twice."""
    if match := re.search(r"_(\d{10})$", file.stem):
        return float(match[1])
    return next((events[0].time for _, events in _records(file)), 0.0)


def _records(file: Path) -> Iterator[tuple[str, list[Chunk | Mark]]]:
    """The participant and the events of each record that has samples."""
    import fastavro

    try:
        with file.open("rb") as stream:
            records: list[Any] = list(fastavro.reader(stream))
        parsed = [(record.get("enrollment", {}).get("participantID", ""), _events(record)) for record in records]
    except (ValueError, EOFError, LookupError, TypeError, AttributeError, zlib.error) as error:
        raise MonitorError(
            f"{file} is damaged or not an EmbracePlus raw data file ({error!r}). Download it again."
        ) from error
    return ((person, events) for person, events in parsed if events)


def _events(record: Any) -> list[Chunk | Mark]:
    raw = record["rawData"]
    chunks: list[Chunk] = []
    for name, kind in _SENSORS.items():
        sensor = raw[name]
        values = _acceleration_g(record) if kind is Kind.ACCELERATION else np.array(sensor["values"], dtype=float)
        rate_hz = sensor["samplingFrequency"]
        if len(values) and rate_hz:
            if not 0.1 <= rate_hz <= _MAX_RATE_HZ:
                raise ValueError(f"{name} has a rate of {rate_hz} Hz")
            chunks.append(Chunk.regular(Stream(kind, rate_hz, DEVICE), sensor["timestampStart"] / 1e6, values))
    if not chunks:
        return []
    if max(chunk.time for chunk in chunks) - min(chunk.time for chunk in chunks) > 86_400:
        raise ValueError("its sensors start on different days")
    end = max(chunk.times[-1] for chunk in chunks)
    marks = [Mark(micros / 1e6, e4.BUTTON) for micros in raw["tags"]["tagsTimeMicros"] if micros / 1e6 <= end]
    return in_order([*chunks, *marks])


def _acceleration_g(record: Any) -> Floats:
    sensor, version = record["rawData"]["accelerometer"], record["schemaVersion"]
    counts, imu = np.array([sensor[axis] for axis in "xyz"], dtype=float).T, sensor["imuParams"]
    if (version["major"], version["minor"]) >= (6, 5):
        return counts * imu["conversionFactor"]
    return counts * (imu["physicalMax"] - imu["physicalMin"]) / max(1, imu["digitalMax"] - imu["digitalMin"])
