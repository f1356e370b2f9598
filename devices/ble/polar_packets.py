"""Polar Measurement Data (PMD): the requests and replies of its control point, and its frames of samples."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..events import Floats

CONTROL, DATA = (f"fb005c8{number}-02e7-f387-1cad-8acd2d8df0c8" for number in (1, 2))


class Measure(IntEnum):
    ECG = 0
    PPG = 1
    ACC = 2
    PPI = 3


class Request(IntEnum):
    SETTINGS = 1
    START = 2
    STOP = 3


class Setting(IntEnum):
    RATE = 0
    RESOLUTION = 1
    RANGE = 2
    MILLI_RANGE = 3
    CHANNELS = 4
    FACTOR = 5


_SETTING_FORMATS: dict[int, str] = dict(zip(Setting, "HHHIBf", strict=True))
ALREADY = 6
_REFUSALS = {
    3: "not supported",
    5: "bad parameter",
    ALREADY: "already running",
    8: "bad sample rate",
    10: "the Bluetooth adapter's packets are too small",
    12: "busy",
    13: "it is on its charger",
}
_HEADER, _DELTA = struct.Struct("<BQB"), 0x80
_UNIX_AT_2000_S = 946_684_800
_LAYOUTS: dict[tuple[int, int], tuple[int, int]] = {
    (Measure.ECG, 0): (1, 3),
    (Measure.PPG, 0): (4, 3),
    (Measure.PPG, _DELTA): (4, 3),
    (Measure.ACC, 0): (3, 1),
    (Measure.ACC, 1): (3, 2),
    (Measure.ACC, 2): (3, 3),
    (Measure.ACC, _DELTA): (3, 2),
    (Measure.ACC, _DELTA | 1): (3, 2),
}
"""Channels, and bytes for each, by measure and frame type."""
_PPI = struct.Struct("<BHHB")
_MOVED, _CONTACT, _KNOWS_CONTACT = 1, 2, 4
_MAX_RATE_ERROR = 0.05


@dataclass(frozen=True, slots=True)
class Reply:
    request: int
    measure: int
    status: int
    more: bool
    """Further replies carry the rest of the payload."""
    payload: bytes

    @property
    def refusal(self) -> str:
        return _REFUSALS.get(self.status, f"error {self.status}")


@dataclass(frozen=True, slots=True)
class Frame:
    measure: Measure
    end: float
    """When the last sample was taken, in Unix seconds by the sensor's clock, which is seldom set."""
    values: Floats
    """(samples, channels): ECG in µV, acceleration in g, three optical channels and ambient light, or PPI in s."""


def offered(features: bytes) -> set[Measure]:
    """From what is read from the control point."""
    mask = features[1] if len(features) > 1 and features[0] == 0x0F else 0
    return {measure for measure in Measure if mask >> measure & 1}


def request(what: Request, measure: Measure, settings: Mapping[Setting, float] = {}) -> bytes:
    return bytes((what, measure)) + b"".join(
        struct.pack(f"<BB{_SETTING_FORMATS[setting]}", setting, 1, value) for setting, value in sorted(settings.items())
    )


def decode_reply(data: bytes) -> Reply | None:
    return Reply(data[1], data[2], data[3], any(data[4:5]), data[5:]) if len(data) > 3 and data[0] == 0xF0 else None


def stopped(data: bytes) -> set[int]:
    """The measures that the sensor says it has stopped of its own accord."""
    return set(data[1:]) if data[:1] == b"\x01" else set()


def decode_settings(payload: bytes) -> dict[Setting, tuple[float, ...]]:
    """Those before the first that is unknown or cut short."""
    settings: dict[Setting, tuple[float, ...]] = {}
    while len(payload) > 2 and payload[0] in _SETTING_FORMATS and payload[1]:
        values = struct.Struct(f"<{payload[1]}{_SETTING_FORMATS[payload[0]]}")
        if len(payload) < 2 + values.size:
            break
        settings[Setting(payload[0])] = values.unpack_from(payload, 2)
        payload = payload[2 + values.size :]
    return settings


def decode_frame(data: bytes, factors: Mapping[Measure, float] = {}) -> Frame | None:
    """None for a frame that is of an unknown type or malformed. `factors` are those of the replies to START."""
    if len(data) <= _HEADER.size:
        return None
    code, end_ns, frame_type = _HEADER.unpack_from(data)
    code, payload = code & 0x3F, data[_HEADER.size :]
    if (code, frame_type) == (Measure.PPI, 0):
        values = _intervals_s(payload)
    elif layout := _LAYOUTS.get((code, frame_type)):
        values = (_summed if frame_type & _DELTA else _plain)(payload, *layout)
    else:
        return None
    if values is None:
        return None
    if code == Measure.ACC:
        factor = factors.get(Measure.ACC, math.nan if frame_type == _DELTA else 1.0) if frame_type & _DELTA else 1.0
        if not 0 < factor < math.inf:
            return None
        values = values * (factor if frame_type == _DELTA else factor / 1000)
    return Frame(Measure(code), end_ns / 1e9 + _UNIX_AT_2000_S, values)


def pulse(optical: Floats) -> Floats:
    """From (samples, 4) to (samples, 1). Ambient light is taken out, and more blood lets less light through."""
    return optical[:, 3:] - optical[:, :3].mean(1, keepdims=True)


class Spacing:
    """Stamps the frames of one measure: evenly since the frame before, or at the last known rate after a gap."""

    def __init__(self, rate_hz: float) -> None:
        self._nominal_s = self._period_s = 1 / rate_hz
        self._end = -math.inf

    def stamps(self, frame: Frame) -> Floats | None:
        """None for a repeat."""
        count = len(frame.values)
        period_s, self._end = (frame.end - self._end) / count, frame.end
        if abs(period_s / self._nominal_s - 1) < _MAX_RATE_ERROR:
            self._period_s = period_s
        return frame.end - self._period_s * np.arange(count - 1, -1, -1, dtype=np.float64) if period_s else None


def _signed(data: bytes, bits: int, count: int) -> Floats:
    """The first `count` two's-complement numbers of a string of bits that starts with the least significant."""
    weights = 2.0 ** np.arange(bits)
    weights[-1:] *= -1
    return np.unpackbits(np.frombuffer(data, np.uint8), count=bits * count, bitorder="little").reshape(count, bits) @ (
        weights
    )


def _plain(payload: bytes, channels: int, size: int) -> Floats | None:
    if not payload or len(payload) % (channels * size):
        return None
    return _signed(payload, 8 * size, len(payload) // size).reshape(-1, channels)


def _summed(payload: bytes, channels: int, size: int) -> Floats | None:
    """One whole sample, and then blocks of differences, each with a width of its own."""
    start = channels * size
    if len(payload) < start:
        return None
    parts = [_signed(payload, 8 * size, channels)]
    while start < len(payload):
        if start + 2 > len(payload):
            return None
        bits, count = payload[start], payload[start + 1] * channels
        end = start + 2 + (bits * count + 7) // 8
        if bits > 32 or end > len(payload):
            return None
        parts.append(_signed(payload[start + 2 : end], bits, count) if bits else np.zeros(count))
        start = end
    return np.concatenate(parts).reshape(-1, channels).cumsum(0)


def _intervals_s(payload: bytes) -> Floats | None:
    if len(payload) % _PPI.size:
        return None
    return np.array(
        [
            [math.nan if flags & _MOVED or flags & (_CONTACT | _KNOWS_CONTACT) == _KNOWS_CONTACT else ms / 1000]
            for _, ms, _, flags in _PPI.iter_unpack(payload)
        ]
    )
