"""Muse headbands for the fake BlueZ, and what they would notify for EEG (samples, 4) in µV at 256 Hz."""

import numpy as np

from rigs.bluez import Device

CONTROL, TP9, AF7, AF8, TP10, AUX, ATHENA, ATHENA_TOO = (
    f"273e00{short}-4c4d-454d-96be-f03bac821358" for short in ("01", "03", "04", "05", "06", "07", "13", "14")
)


class Muse(Device):
    def __init__(self, address, name="Muse-1A2B", athena=False):
        sensors = dict.fromkeys((ATHENA, ATHENA_TOO) if athena else (TP9, AF7, AF8, TP10, AUX), "notify")
        super().__init__(address, name, {"fe8d": {CONTROL: "write-without-response notify", **sensors}}, ["fe8d"])
        self._start = ["dc001", "dc001"] if athena else ["d"]

    @property
    def commands(self):
        assert all(data[0] == len(data) - 1 and data.endswith(b"\n") for data in self.written)
        return [data[1:-1].decode() for data in self.written]

    def obey(self, command):
        if self.commands[-len(self._start) :] == self._start:
            self.started = set(self.characteristics)
        elif self.commands[-1] == "h":
            self.started = set()
        self.notify(CONTROL, b'\x08{"rc":0}'.ljust(20, b"?"))


def electrode_packet(sequence, counts):
    return (sequence % 65536).to_bytes(2, "big") + bytes.fromhex("".join(f"{count:03x}" for count in counts))


def packets(eeg_uv, first=0):
    """Four for every 12 samples, in the order that a headband keeps."""
    counts = np.rint(eeg_uv / 0.48828125 + 2048).clip(0, 4095).astype(int)
    return [
        (end / 256, characteristic, electrode_packet(first + end // 12 - 1, counts[end - 12 : end, column]))
        for end in range(12, len(counts) + 1, 12)
        for column, characteristic in ((3, TP10), (2, AF8), (0, TP9), (1, AF7))
    ]


def athena_packet(counter, blocks):
    """`blocks` are (tag, counter, payload)."""
    body = b"".join(bytes((tag, count % 256, 0, 0, 0)) + payload for tag, count, payload in blocks)
    return bytes((9 + len(body),)) + (counter % 65536).to_bytes(2, "little") + bytes(6) + body


def athena_packets(eeg_uv, first=0):
    """One for every 20 samples, with a block of motion among those of EEG."""
    counts = np.rint(eeg_uv * 16383 / 1450 + 8192).clip(0, 16383).astype(int)
    eeg = [
        (0x11, first + index, sum(count << 14 * place for place, count in enumerate(row)).to_bytes(28, "little"))
        for index, row in enumerate(counts[: len(counts) // 4 * 4].reshape(-1, 16).tolist())
    ]
    return [
        (end / 64, ATHENA, athena_packet(end // 5, [eeg[end - 5], (0x47, end, bytes(36)), *eeg[end - 4 : end]]))
        for end in range(5, len(eeg) + 1, 5)
    ]
