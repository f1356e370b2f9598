"""The EEG notifications of Muse headbands, as their owners have worked them out. The Athena's are different."""

from dataclasses import dataclass

import numpy as np

from ..events import Floats, Kind, Stream

EEG = Stream(Kind.EEG, 256.0, "Muse", ("TP9", "AF7", "AF8", "TP10"))

CONTROL, *ELECTRODES, ATHENA, ATHENA_TOO = (
    f"273e00{short}-4c4d-454d-96be-f03bac821358" for short in ("01", "03", "04", "05", "06", "13", "14")
)

_PACKET_BYTES, _SAMPLES, _CYCLE = 20, 12, 1 << 16
_UV_PER_COUNT = 1000 / 2048
_PATIENCE = 3
"""For how many further packets a missing one is waited for."""
_STALE = 32

_HEADER_BYTES, _BLOCK_HEADER_BYTES, _BLOCK_CYCLE = 9, 5, 256
_PAYLOAD_BYTES = {0x11: 28, 0x12: 28, 0x34: 30, 0x35: 40, 0x36: 40, 0x47: 36, 0x53: 24, 0x98: 20}
_EEG_CHANNELS = {0x11: 4, 0x12: 8}
_ATHENA_UV_PER_COUNT = 1450 / 16383
_BITS = 2.0 ** np.arange(14)


@dataclass(frozen=True, slots=True)
class Block:
    """A few samples of an Athena's EEG."""

    counter: int
    packet: int
    """Its packet's counter."""
    values: Floats
    """(samples, 4) in µV."""


def command(text: str) -> bytes:
    return bytes((len(text) + 1,)) + text.encode("ascii") + b"\n"


def decode_electrode(data: bytes) -> tuple[int, Floats] | None:
    """A sequence number, and one electrode's samples (12,) in µV."""
    if len(data) != _PACKET_BYTES:
        return None
    bits = int.from_bytes(data[2:], "big")
    counts = np.array([bits >> shift & 0xFFF for shift in range(132, -1, -12)], dtype=np.float64)
    return int.from_bytes(data[:2], "big"), (counts - 2048) * _UV_PER_COUNT


def decode_athena(data: bytes) -> list[Block]:
    """The EEG in a notification's packets. Nothing is read past an unknown tag, or from a packet that is cut short."""
    blocks: list[Block] = []
    while data and _HEADER_BYTES <= data[0] <= len(data):
        packet, data = data[: data[0]], data[data[0] :]
        start = _HEADER_BYTES
        while start < len(packet) and (tag := packet[start]) in _PAYLOAD_BYTES:
            end = start + _BLOCK_HEADER_BYTES + _PAYLOAD_BYTES[tag]
            if tag in _EEG_CHANNELS and end <= len(packet):
                payload = np.frombuffer(packet[start + _BLOCK_HEADER_BYTES : end], np.uint8)
                counts = np.unpackbits(payload, bitorder="little").reshape(-1, _EEG_CHANNELS[tag], len(_BITS)) @ _BITS
                number = int.from_bytes(packet[1:3], "little")
                blocks.append(Block(packet[start + 1], number, (counts[:, :4] - 8192) * _ATHENA_UV_PER_COUNT))
            start = end
    return blocks


class Joiner:
    """Joins the electrodes' packets by their sequence number. An electrode whose packet never comes is NaN."""

    def __init__(self) -> None:
        self._newest: int | None = None
        self._done = -_STALE
        self._waiting: dict[int, Floats] = {}

    def add(self, electrode: int, data: bytes) -> tuple[Floats, Floats] | None:
        """What is ready after this packet: stamps (n,) in seconds by the count, and values (n, 4)."""
        packet = decode_electrode(data)
        if packet is None:
            return None
        sequence, samples = packet
        newest = sequence if self._newest is None else self._newest
        index = newest + (sequence - newest + _STALE) % _CYCLE - _STALE
        self._newest = max(newest, index)
        if index <= self._done:
            return None
        self._waiting.setdefault(index, np.full((_SAMPLES, EEG.channels), np.nan))[:, electrode] = samples
        # Each electrode's packets come in order, so nothing more can come for those before a complete set.
        due = index if not np.isnan(self._waiting[index][0]).any() else self._newest - _PATIENCE
        ready = sorted(waiting for waiting in self._waiting if waiting <= due)
        if not ready:
            return None
        self._done = ready[-1]
        stamps = np.add.outer(np.array(ready) * _SAMPLES, np.arange(_SAMPLES)).ravel() / EEG.rate_hz
        return stamps, np.concatenate([self._waiting.pop(waiting) for waiting in ready])


class AthenaUnpacker:
    """Places blocks by their counter. The headband's clock is of no use: its unit differs between firmwares."""

    def __init__(self) -> None:
        self._last: Block | None = None
        self._arrival = 0.0
        self._samples = 0

    def add(self, data: bytes, arrival: float) -> tuple[Floats, Floats] | None:
        """Stamps (n,) in seconds since the first block, and values (n, 4)."""
        stamps: list[Floats] = []
        values: list[Floats] = []
        for block in decode_athena(data):
            if advance := self._advance(block, arrival - self._arrival):
                self._last, self._arrival = block, arrival
                self._samples += advance * len(block.values)
                stamps.append(np.arange(-len(block.values), 0, dtype=np.float64) + self._samples)
                values.append(block.values)
        return (np.concatenate(stamps) / EEG.rate_hz, np.concatenate(values)) if stamps else None

    def _advance(self, block: Block, since_s: float) -> int:
        """By how many blocks the stream has moved on; 0 for a repeat."""
        if self._last is None:
            return 1
        advance = (block.counter - self._last.counter) % _BLOCK_CYCLE
        packets = (block.packet - self._last.packet) % _CYCLE
        by_clock = since_s * EEG.rate_hz / len(block.values)
        if advance > _BLOCK_CYCLE - _STALE and by_clock < _BLOCK_CYCLE / 2 and not 0 < packets < _CYCLE - _STALE:
            return 0
        # The counter repeats within seconds. Once packets are missing, only the clock tells of whole cycles.
        cycles = max(0, round((by_clock - advance) / _BLOCK_CYCLE)) if packets > _PATIENCE else 0
        return advance + _BLOCK_CYCLE * cycles
