"""Reads the folder or zip of CSV files that Empatica's software exported for one E4 session, a block at a time.

HR.csv and IBI.csv are not read: the vendor's detector drops most beats under stress, so beats come from the pulse wave.
"""

import heapq
import logging
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from .. import e4
from ..errors import MonitorError
from ..events import Chunk, Floats, Mark
from ..table import Cells, rows_in
from ..ticks import BLOCK_S
from .e4_files import Member, members
from .e4_sensor import Reading, Sensor
from .recorded import Clock, Hints, Recorded, in_order

log = logging.getLogger(__name__)

STREAMS = {"bvp": e4.PULSE, "eda": e4.EDA, "temp": e4.TEMPERATURE, "acc": e4.ACCELERATION}
_CHUNK_S = 2 * BLOCK_S
"""Whole blocks of a replay, so that the engine meets no seam within one."""
_UNEVEN_END_S = 10.0


def recognises(path: Path, head: bytes) -> bool:
    return bool(members(path).keys() & STREAMS.keys())


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    files = members(path)
    for file in files.values():
        file.verify()
    sensors = [one for name, stream in STREAMS.items() if name in files and (one := Sensor.of(files[name], stream))]
    if not sensors:
        raise MonitorError(f"{path} holds no samples. An E4 export has BVP.csv, EDA.csv, TEMP.csv and ACC.csv.")
    marks = _marks(files["tags"]) if "tags" in files else []
    return Recorded(frozenset(sensor.stream.kind for sensor in sensors), Clock.UNIX, _events(sensors, marks))


def read(path: Path) -> list[Chunk | Mark]:
    """One chunk for each sensor and a mark for each press of the button, in the order in which they start."""
    events = list(load(path, b"", Hints()).events)
    whole = [
        Chunk.regular(stream, parts[0].time, np.concatenate([part.values for part in parts]))
        for stream in STREAMS.values()
        if (parts := [event for event in events if isinstance(event, Chunk) and event.stream == stream])
    ]
    return in_order([*whole, *(event for event in events if isinstance(event, Mark))])


def _events(sensors: list[Sensor], marks: list[Chunk | Mark]) -> Iterator[Chunk | Mark]:
    """Only the sensors' ends show whether they are in step. At the first doubt of that, all is read ahead."""
    check = cache(lambda: _check_in_step(sensors))
    if len({sensor.start for sensor in sensors}) > 1:
        check()
    readings = [Reading(sensor) for sensor in sensors]
    chunks = (_chunks(reading, check) for reading in readings)
    for event in heapq.merge(*chunks, marks, key=lambda event: event.time):
        if isinstance(event, Chunk) or event.time <= max(reading.end for reading in readings):
            yield event
    for reading, short_s in _ending_early(readings):
        log.warning(
            "%s ends %.0f s before the other sensors. If rows were deleted from it, it is out of step.",
            reading.name,
            short_s,
        )


def _chunks(reading: Reading, check: Callable[[], None]) -> Iterator[Chunk]:
    stream, start = reading.sensor.stream, reading.sensor.start
    size, done, held = int(_CHUNK_S * stream.rate_hz), 0, np.empty((0, stream.channels))

    def chunk(values: Floats) -> Chunk:
        return Chunk(stream, start + np.arange(done, done + len(values), dtype=np.float64) / stream.rate_hz, values)

    for block in reading.blocks():
        if reading.empty_rows:
            check()
        held = np.concatenate((held, block))
        while len(held) >= size:
            yield chunk(held[:size])
            done, held = done + size, held[size:]
    if len(held):
        yield chunk(held)


def _check_in_step(sensors: list[Sensor]) -> None:
    """Samples have no stamps of their own, so each lost row moves all later ones."""
    readings = [Reading(sensor) for sensor in sensors]
    for reading in readings:
        for _ in reading.blocks():
            pass
    ended = min(readings, key=lambda reading: reading.end)
    for reading in readings:
        if reading.sensor.start > ended.end + 60:
            raise reading.error(
                1, f"it starts after {ended.sensor.file.name} has ended, so they are not from one session."
            )
    for reading, short_s in _ending_early(readings):
        if abs(reading.empty_rows / reading.sensor.stream.rate_hz - short_s) < _UNEVEN_END_S / 2:
            raise reading.error(
                reading.first_empty_line,
                f"its {reading.empty_rows} empty rows seem to be lost samples: it ends {short_s:.0f} s early. "
                "Write NaN in them.",
            )


def _ending_early(readings: list[Reading]) -> list[tuple[Reading, float]]:
    """And by how many seconds."""
    end = max(reading.end for reading in readings)
    return [(reading, end - reading.end) for reading in readings if end - reading.end >= _UNEVEN_END_S]


def _marks(file: Member) -> list[Chunk | Mark]:
    marks, cells = list[Mark](), Cells(str(file))
    for line, (cell, *_) in rows_in(file.blocks(), 1):
        if (time := cells.moment(line, cell)) is not None:
            marks.append(Mark(time, e4.BUTTON))
        elif marks or re.search(r"\d:\d\d:\d\d", cell):
            raise cells.error(line, f"{cell[:40]!r} is not a time in UTC or with an offset. Mend or delete that line.")
    return in_order(marks)
