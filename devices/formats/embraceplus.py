"""Reads the Avro files of an Empatica EmbracePlus: one file, or a folder of them from one person."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from .. import e4
from ..errors import MonitorError
from ..events import Chunk, Floats, Kind, Mark, Stream
from ..limits import MAX_AVRO_BYTES, MAX_GAP_S
from .recorded import Clock, Hints, Recorded, check_rate, in_order, readable

DEVICE = "Empatica EmbracePlus"
_LONGEST_BREAK_S = 7 * 86_400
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
            if end is not None and events[0].time > end + _LONGEST_BREAK_S:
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

    if (size := file.stat().st_size) > MAX_AVRO_BYTES:
        raise MonitorError(
            f"{file} has {size / 1e6:.0f} MB, and the limit is {MAX_AVRO_BYTES / 1e6:.0f} MB. "
            "Give the folder of half-hour files that was downloaded."
        )
    try:
        # Unlike a file, this sets no memory aside for a damaged length.
        records = cast("Iterator[Any]", fastavro.reader(io.BytesIO(file.read_bytes())))
        parsed = [(record.get("enrollment", {}).get("participantID", ""), _events(file, record)) for record in records]
    except MonitorError:
        raise
    except Exception as error:  # fastavro's errors have no common base.
        raise MonitorError(
            f"{file} is damaged or not an EmbracePlus raw data file ({error!r:.200}). Download it again."
        ) from error
    return ((person, events) for person, events in parsed if events)


def _events(file: Path, record: Any) -> list[Chunk | Mark]:
    raw = record["rawData"]
    chunks: list[Chunk] = []
    for name, kind in _SENSORS.items():
        sensor = raw[name]
        values = _acceleration_g(record) if kind is Kind.ACCELERATION else np.array(sensor["values"], dtype=float)
        rate_hz = sensor["samplingFrequency"]
        if len(values) and rate_hz:
            check_rate(f"{file} ({name})", rate_hz)
            if not rate_hz >= 0.1:
                raise ValueError(f"{name} has a rate of {rate_hz} Hz")
            chunks.append(
                Chunk.regular(Stream(kind, rate_hz, DEVICE), sensor["timestampStart"] / 1e6, readable(values))
            )
    if not chunks:
        return []
    if max(chunk.time for chunk in chunks) - min(chunk.time for chunk in chunks) > MAX_GAP_S:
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
