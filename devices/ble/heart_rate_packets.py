"""The measurement of the standard heart-rate service."""

import struct
from dataclasses import dataclass

_WIDE_RATE, _CONTACT, _KNOWS_CONTACT, _ENERGY, _INTERVALS = 1, 2, 4, 8, 16
_TICKS_PER_S = 1024


@dataclass(frozen=True, slots=True)
class Measurement:
    rate_bpm: int
    contact: bool | None
    """None where the device cannot tell."""
    intervals_s: tuple[float, ...]
    """Of the beats since the previous measurement, oldest first."""


def decode(data: bytes) -> Measurement | None:
    """None where the length is not what the flags announce."""
    if not data:
        return None
    flags = data[0]
    rate_end = 3 if flags & _WIDE_RATE else 2
    start = rate_end + (2 if flags & _ENERGY else 0)
    rest = len(data) - start
    if rest < 0 or rest % 2 or (rest and not flags & _INTERVALS):
        return None
    return Measurement(
        int.from_bytes(data[1:rate_end], "little"),
        bool(flags & _CONTACT) if flags & _KNOWS_CONTACT else None,
        tuple(ticks / _TICKS_PER_S for ticks in struct.unpack_from(f"<{rest // 2}H", data, start)),
    )
