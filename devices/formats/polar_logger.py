"""Reads the text files of the Polar Sensor Logger app, which writes one for each sensor."""

import re
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

import numpy as np

from ..ble.polar_packets import pulse
from ..errors import MonitorError
from ..events import Chunk, Floats, Kind, Mark, Stream
from ..table import AS_EXPORTED
from .grid import Stamped, beats, evened
from .recorded import Hints, Recorded, in_order
from .sheet import Sheet

H10, VERITY_SENSE = "Polar H10", "Polar Verity Sense"
_TIME = r"phone( data rx)? timestamp"
_ARM_HZ, _CHEST_HZ = (26.0, 52.0, 104.0, 208.0, 416.0), (25.0, 50.0, 100.0, 200.0)
_REGULAR = (
    (Kind.ECG, H10, (r"ecg \[[uµμ]v\]",), (130.0,)),
    (Kind.PULSE, VERITY_SENSE, ("channel 0", "channel 1", "channel 2", "ambient"), (28.0, 44.0, 55.0, 135.0, 176.0)),
    (Kind.ACCELERATION, VERITY_SENSE, (r"x \[mg\]", r"y \[mg\]", r"z \[mg\]"), _ARM_HZ + _CHEST_HZ),
)
_INTERVALS = {r"rr-interval \[ms\]": H10, r"pp-interval \[ms\]": VERITY_SENSE}


def recognises(path: Path, head: bytes) -> bool:
    return _sheet(path, head) is not None


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    sheet = _sheet(path, head)
    assert sheet is not None
    time = sheet.column(_TIME)
    clock = sheet.clock(time)

    def unusable(cause: str) -> Recorded:
        return Recorded(frozenset(), clock, (), f"{path} {cause}")

    if sheet.is_empty:
        return unusable("holds no samples")
    for kind, device, patterns, usual_hz in _REGULAR:
        columns = [column for pattern in patterns if (column := sheet.column(pattern)) is not None]
        if len(columns) == len(patterns):
            rate_hz, blocks = evened(str(path), _samples(sheet, columns), None, usual_hz)
            if rate_hz < min(usual_hz) / 2:
                raise MonitorError(f"{path} has only {rate_hz:.3g} rows a second. {AS_EXPORTED}")
            # An OH1 on the arm has the chest strap's rate of 50 Hz, and only the file's name tells them apart.
            if kind is Kind.ACCELERATION and rate_hz not in _ARM_HZ and not re.search("OH1|Sense", path.name):
                return unusable("has a chest strap's motion, and the model knows only that of an arm")
            stream = Stream(kind, rate_hz, device)
            return Recorded(frozenset({kind}), clock, (Chunk(stream, at, _convert(kind, raw)) for at, raw in blocks))
    for pattern, device in _INTERVALS.items():
        if (column := sheet.column(pattern)) is not None:
            return Recorded(frozenset({Kind.BEATS}), clock, _beats(sheet, column, Stream(Kind.BEATS, 0.0, device)))
    if (column := sheet.column("marker.*")) is not None:
        notes = ((rows.stamps[row], text) for rows in sheet.blocks([], time, column) for row, text in rows.notes)
        return Recorded(frozenset(), clock, in_order(Mark(float(at), text) for at, text in notes if np.isfinite(at)))
    if sheet.column(r"hr \[bpm\]") is not None:
        return unusable(
            "has only an averaged heart rate, where the intervals of an RR, PPI, ECG or PPG file are needed"
        )
    return unusable(f"has no ECG, RR, PPI, PPG or acceleration among its columns ({', '.join(sheet.labels)})")


def _sheet(path: Path, head: bytes) -> Sheet | None:
    return Sheet.find(path, head, lambda cells: any(re.fullmatch(_TIME, cell, re.IGNORECASE) for cell in cells))


def _samples(sheet: Sheet, columns: list[int]) -> Iterator[Stamped]:
    for stamps, values, _ in sheet.blocks(columns, sheet.column(_TIME)):
        for value in values[values - np.floor(values) > 0][:1]:
            raise MonitorError(
                f"{sheet.path} has the value {value:g}, but the app writes whole numbers: the mark in it may separate "
                f"thousands. {AS_EXPORTED}"
            )
        yield stamps, values


def _convert(kind: Kind, values: Floats) -> Floats:
    if kind is Kind.PULSE:
        return pulse(values)
    return values / 1000 if kind is Kind.ACCELERATION else values


def _beats(sheet: Sheet, column: int, stream: Stream) -> Iterator[Chunk]:
    blocker = sheet.column("blocker")

    def intervals(stamps: Floats, values: Floats) -> Stamped:
        values[:, 0] = np.where((values[:, 0] > 0) & (values[:, 0] < 2**16), values[:, 0] / 1000, np.nan)
        return stamps, values

    blocks = starmap(intervals, _samples(sheet, [column] if blocker is None else [column, blocker]))
    for times, values in beats(sheet.name, blocks):
        # The sensor blocks the beats that it measured during movement.
        yield Chunk(stream, times, np.where(values[:, 1:].any(1, keepdims=True), np.nan, values[:, :1]))
