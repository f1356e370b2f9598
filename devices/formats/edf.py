"""Reads EDF and BDF, plain or with annotations and interruptions (EDF+, BDF+), a block of records at a time."""

import contextlib
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import MonitorError
from ..events import Chunk, Floats, Mark
from ..limits import MAX_GAP_S
from .channels import Channel, Choice, choose
from .recorded import LARGEST, Clock, Hints, Recorded, check_channels, with_marks

log = logging.getLogger(__name__)

_SAMPLE_BYTES = {b"0       ": 2, b"\xffBIOSEMI": 3}
_FIELD_BYTES = (16, 80, 8, 8, 8, 8, 8, 80, 8, 32)
_BLOCK_BYTES = 2**18
_ROUNDING_S = 2e-4
_ANNOTATION = re.compile(rb"([+-]\d+(?:\.\d*)?)(?:\x15[\d.]*)?\x14([^\x00]*)")

Records = NDArray[np.uint8]


class _Signal(NamedTuple):
    label: str
    unit: str
    ranges: list[str]
    """Physical minimum and maximum, then digital."""
    span: slice
    """Its bytes in a record."""


@dataclass(frozen=True)
class _Header:
    sample_bytes: int
    start: float | None
    records: int
    record_s: float
    interrupted: bool
    signals: list[_Signal]

    @property
    def record_bytes(self) -> int:
        return self.signals[-1].span.stop

    def rate_hz(self, signal: _Signal) -> float:
        return (signal.span.stop - signal.span.start) // self.sample_bytes / self.record_s


def recognises(path: Path, head: bytes) -> bool:
    return head[:8] in _SAMPLE_BYTES and b"\n" not in head[:256]


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    try:
        header = _header(path)
        signals = [signal for signal in header.signals if not _is_notes(signal) and not _is_triggers(signal)]
        labels = hints.named([signal.label for signal in signals], path)
        channels = [
            Channel(label, header.rate_hz(signal), signal.unit) for label, signal in zip(labels, signals, strict=True)
        ]
        choices = choose(path, channels, "EDF file" if header.sample_bytes == 2 else "BDF file", quiet=hints.quiet)
        chosen = [(choice, [signals[column] for column in choice.columns]) for choice in choices]
        scaled = [(choice, members, np.array([_scale(signal) for signal in members])) for choice, members in chosen]
    except ValueError as error:
        raise MonitorError(f"{path} has a damaged header ({error}). Export or copy it again.") from error
    kinds = frozenset(choice.stream.kind for choice in choices)
    clock, marks = Clock.NONE if header.start is None else Clock.LOCAL, list[Mark]()
    return Recorded(kinds, clock, with_marks(_chunks(path, header, scaled, marks), marks))


def _header(path: Path) -> _Header:
    with path.open("rb") as file:
        head = file.read(256)
        count = int(_text(head[252:256]) or 0)
        check_channels(path, count)
        table = file.read(256 * max(0, count))
    if count < 1 or len(table) < 256 * count:
        raise ValueError("it lists no channels, or ends among them")
    starts = accumulate((width * count for width in _FIELD_BYTES), initial=0)
    labels, _, units, *ranges, _, samples, _ = (
        [_text(table[at : at + width]) for at in range(start, start + width * count, width)]
        for start, width in zip(starts, _FIELD_BYTES, strict=False)
    )
    sample_bytes, record_s = _SAMPLE_BYTES[head[:8]], _number(_text(head[244:252]))
    edges = list(accumulate((int(cell) * sample_bytes for cell in samples), initial=0))
    if edges != sorted(edges) or not edges[-1]:
        raise ValueError("a channel has no number of samples")
    if not 1e-5 <= record_s <= 1e6:
        raise ValueError(f"its records last {record_s:g} s, so it holds no signal")
    signals = [
        _Signal(labels[index], units[index], [column[index] for column in ranges], slice(*span))
        for index, span in enumerate(pairwise(edges))
    ]
    # A recorder that is still running, or has crashed, leaves -1 or 0 as the count.
    declared, present = int(_text(head[236:244]) or -1), (path.stat().st_size - 256 - len(table)) // edges[-1]
    if 0 < present < declared:
        log.warning("%s is cut short: it has %g s of %g s.", path, present * record_s, declared * record_s)
    records = min(declared, present) if declared > 0 else present
    return _Header(sample_bytes, _start(head), records, record_s, head[195:197] == b"+D", signals)


def _text(field: bytes) -> str:
    # The format allows only ASCII, but µ is written in Latin-1 and in UTF-8 alike.
    return field.replace("µ".encode(), b"\xb5").replace("μ".encode(), b"\xb5").decode("latin-1").strip(" \0")


def _number(cell: str) -> float:
    if not abs(value := float(cell.replace(",", "."))) < LARGEST:
        raise ValueError(f"{cell!r} is not a number")
    return value


def _start(head: bytes) -> float | None:
    """None where the date is missing, or is one that stands in for it: the first of January at midnight, or of 1985."""
    with contextlib.suppress(ValueError):
        day, month, year, hour, minute, second = (int(head[at : at + 2]) for at in (168, 171, 174, 176, 179, 182))
        anonymous = (day, month) == (1, 1) and (year == 85 or not hour + minute + second)
        if not anonymous and not head[88:168].startswith(b"Startdate X"):
            return datetime(year + (1900 if year >= 85 else 2000), month, day, hour, minute, second, 0, UTC).timestamp()
    return None


def _is_notes(signal: _Signal) -> bool:
    return signal.label in ("EDF Annotations", "BDF Annotations")


def _is_triggers(signal: _Signal) -> bool:
    return signal.label == "Status" and signal.span.stop > signal.span.start


def _scale(signal: _Signal) -> tuple[float, float]:
    """The gain and the offset that lead from counts to the declared unit."""
    low, high, digital_low, digital_high = map(_number, signal.ranges)
    if low == high or abs(digital_high - digital_low) < 1 / LARGEST:
        raise ValueError(f"the range of {signal.label!r} is empty")
    gain = (high - low) / (digital_high - digital_low)
    return gain, low - gain * digital_low


def _chunks(
    path: Path, header: _Header, scaled: list[tuple[Choice, list[_Signal], Floats]], marks: list[Mark]
) -> Iterator[Chunk]:
    """Adds annotations and triggers to `marks` as it goes."""
    origin, due_s, trigger = header.start or 0.0, None, None
    triggers = next(filter(_is_triggers, header.signals), None)
    for records in _blocks(path, header):
        stored_s, notes = _annotations(records, header)
        onsets_s = _onsets(path, header, stored_s, due_s)
        due_s = float(onsets_s[-1]) + header.record_s
        marks += [Mark(origin + onset_s, text) for onset_s, text in notes]
        if triggers:
            codes = _counts(records, triggers, header.sample_bytes).ravel().astype(np.uint16).astype(int)
            times = _times(origin + onsets_s, header.rate_hz(triggers), len(codes))
            changed = np.diff(codes, prepend=codes[0] if trigger is None else trigger) != 0
            marks += [Mark(float(times[at]), str(codes[at])) for at in np.flatnonzero(changed & (codes > 0))]
            trigger = codes[-1]
        for choice, members, scales in scaled:
            counts = np.stack([_counts(records, signal, header.sample_bytes) for signal in members])
            values = counts.reshape(len(members), -1).T.astype(np.float64, order="C")
            values *= scales[:, 0]
            values += scales[:, 1]
            values = choice.convert(values)
            yield Chunk(choice.stream, _times(origin + onsets_s, choice.stream.rate_hz, len(values)), values)


def _onsets(path: Path, header: _Header, stored_s: Floats, due_s: float | None) -> Floats:
    """When each record starts. Only a file that declares interruptions can have them."""
    due_s = float(np.nan_to_num(stored_s[0])) if due_s is None else due_s
    if not header.interrupted:
        return due_s + np.arange(len(stored_s), dtype=np.float64) * header.record_s
    pauses_s = np.diff(stored_s, prepend=due_s - header.record_s) - header.record_s
    if not ((pauses_s > -_ROUNDING_S) & (pauses_s < MAX_GAP_S)).all():
        raise MonitorError(
            f"{path} has records whose times are missing, overlap or lie over a day apart. Export it again, in parts."
        )
    return stored_s


def _blocks(path: Path, header: _Header) -> Iterator[Records]:
    """(records, bytes) each."""
    per_block = max(1, _BLOCK_BYTES // header.record_bytes)
    with path.open("rb") as file:
        file.seek(256 * (len(header.signals) + 1))
        for done in range(0, header.records, per_block):
            data = file.read(min(per_block, header.records - done) * header.record_bytes)
            yield np.frombuffer(data, np.uint8).reshape(-1, header.record_bytes)


def _counts(records: Records, signal: _Signal, sample_bytes: int) -> NDArray[np.signedinteger]:
    """(records, samples in each)."""
    raw = records[:, signal.span]
    if sample_bytes == 2:
        return raw.view("<i2")
    return raw[:, 2::3].view(np.int8).astype(np.int32) << 16 | raw[:, 1::3].astype(np.int32) << 8 | raw[:, ::3]


def _times(onsets: Floats, rate_hz: float, samples: int) -> Floats:
    return (onsets[:, None] + np.arange(samples // len(onsets)) / rate_hz).ravel()


def _annotations(records: Records, header: _Header) -> tuple[Floats, list[tuple[float, str]]]:
    """When each record starts, or NaN, and each annotation's time and text."""
    onsets_s = np.full(len(records), np.nan)
    notes: list[tuple[float, str]] = []
    for order, signal in enumerate(filter(_is_notes, header.signals)):
        data, size = records[:, signal.span].tobytes(), signal.span.stop - signal.span.start
        for index in range(len(records)):
            for place, (onset, texts) in enumerate(_ANNOTATION.findall(data, index * size, (index + 1) * size)):
                if not order and not place:
                    onsets_s[index] = float(onset)
                if texts != b"\x14":
                    notes += [(float(onset), text.decode(errors="replace")) for text in texts.split(b"\x14") if text]
    return onsets_s, notes
