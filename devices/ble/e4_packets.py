"""The E4's Bluetooth notifications, as its owners have worked them out. The vendor never documented them."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import e4
from ..events import Floats, Kind, Stream

DEVICE = "Empatica E4 over direct BLE"
PULSE = Stream(Kind.PULSE, 64.0, DEVICE)
EDA_CHANGE = Stream(Kind.EDA_CHANGE, 4.0, DEVICE)
TEMPERATURE = Stream(Kind.TEMPERATURE, 4.0, DEVICE)
ACCELERATION = Stream(Kind.ACCELERATION, 32.0, DEVICE)

PACKET_BYTES = 20
STOP = b"\x0a"

Packet = tuple[int, Floats]
"""A counter, and values (samples, channels)."""


def start_command(unix_s: float) -> bytes:
    return struct.pack("<BI", 1, int(unix_s))


def decode_pulse(data: bytes) -> Packet:
    """Eleven pairs of 7-bit steps and a 6-bit counter. Only the first of each pair carries a pulse."""
    bits = int.from_bytes(data, "big")
    steps = [((bits >> (153 - 14 * index) & 0x7F) ^ 0x40) - 0x40 for index in range(11)]
    return bits & 0x3F, np.array(steps, dtype=float)[:, None]


def decode_acceleration(data: bytes) -> Packet:
    return data[19], np.frombuffer(data, np.int8, 18).reshape(6, 3) / e4.COUNTS_PER_G


def decode_temperature(data: bytes) -> Packet:
    """Sources disagree on the counter's byte order. The sum of its bytes changes with every packet in both."""
    return sum(data[16:]), np.frombuffer(data, "<u2", 8)[:, None] * 0.02 - 273.15


def decode_eda(data: bytes) -> Packet | None:
    """Six pairs of 12-bit readings, fine and coarse. None for the packet of floats that newer firmware mixes in."""
    if data[16:18] == b"\x00\x01" and all(
        value == 0 or 1e-6 < abs(value) < 1e3 for value in struct.unpack("<4f", data[:16])
    ):
        return None
    groups = [int.from_bytes(data[start : start + 3], "big") for start in range(0, 18, 3)]
    return data[19], np.array([divmod(group, 4096) for group in groups], dtype=float)


@dataclass(frozen=True)
class Sensor:
    stream: Stream
    decode: Callable[[bytes], Packet | None]
    cycle: int | None
    """After how many packets the counter repeats; None where it cannot be read."""


SENSORS = {
    "3ea1": Sensor(PULSE, decode_pulse, 63),
    "3ea3": Sensor(ACCELERATION, decode_acceleration, 255),
    "3ea6": Sensor(TEMPERATURE, decode_temperature, None),
    "3ea8": Sensor(EDA_CHANGE, decode_eda, 255),
}
BUTTON, COMMANDS = "3eb2", "3e71"


class Unpacker:
    """Turns one sensor's packets, in the order of arrival, into samples stamped in seconds since its first packet."""

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._index, self._counter, self._arrival = -1, -1, 0.0
        self._last: Floats | None = None

    def unpack(self, data: bytes, arrival: float) -> tuple[Floats, Floats] | None:
        """Stamps (n,) and values (n, channels); None for a repeat, or for what is no packet of this sensor."""
        packet = self._sensor.decode(data) if len(data) == PACKET_BYTES else None
        if packet is None:
            return None
        counter, values = packet
        rate_hz = self._sensor.stream.rate_hz
        advance = self._advance(counter, (arrival - self._arrival) * rate_hz / len(values)) if self._index >= 0 else 1
        if not advance:
            return None
        self._index, self._counter, self._arrival = self._index + advance, counter, arrival
        stamps = (self._index * len(values) + np.arange(len(values))) / rate_hz
        return stamps, self._samples(values, self._last if advance == 1 else None)

    def _advance(self, counter: int, periods: float) -> int:
        """By how many packets the stream has moved on. Only the time that has passed tells of whole cycles."""
        cycle = self._sensor.cycle
        if cycle is None:
            return max(1, int(periods + 0.25))
        advance = (counter - self._counter) % cycle
        if advance >= cycle - 3 and periods < 3:
            return 0
        return advance + cycle * max(0, round((periods - advance) / cycle))

    def _samples(self, values: Floats, before: Floats | None) -> Floats:
        kind = self._sensor.stream.kind
        if kind is Kind.PULSE:
            values = values.cumsum(0) + (0.0 if before is None else before)
        self._last = values[-1:]
        if kind is not Kind.EDA_CHANGE:
            return values
        fine, coarse = np.diff(values, axis=0, prepend=np.nan if before is None else before).T
        # The fine reading falls as conductance rises, and jumps when the coarse one moves by more than its noise.
        return np.where(np.abs(coarse) <= _COARSE_NOISE, -fine, np.nan)[:, None]


_COARSE_NOISE = 6
