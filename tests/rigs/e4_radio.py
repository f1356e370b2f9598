"""What an E4 would notify for a recording."""

import struct

import numpy as np
from wer_monitor.devices import e4
from wer_monitor.devices.events import Kind

from rigs.signals import raw


def pulse_packet(steps, counter):
    fields = "".join(f"{int(step) & 0x7F:07b}0000000" for step in steps)
    return int(f"{fields}{counter:06b}", 2).to_bytes(20, "big")


def eda_packet(fine, counter, coarse=0xFA0):
    return b"".join((int(value) << 12 | coarse).to_bytes(3, "big") for value in fine) + bytes((0, counter))


def packets(chunks):
    """Seconds since the start, characteristic and bytes, in the order of sending."""
    wave = chunks[Kind.PULSE].values[:, 0]
    steps = np.diff(np.rint(wave / np.median(np.abs(np.diff(wave))) * 2), prepend=0).clip(-64, 63)
    eda = chunks[Kind.EDA].values[:, 0]
    fine = (2500 - np.rint((eda - eda[0]) / e4.EDA_STEP_US)).clip(0, 4095)
    kelvin = np.rint((chunks[Kind.TEMPERATURE].values[:, 0] + 273.15) / 0.02).astype("<u2")
    counts = raw(chunks[Kind.ACCELERATION]).astype(np.int8)
    sensors = (
        ("3ea1", steps, 11, 64, lambda part, n: pulse_packet(part, n % 63 + 1)),
        ("3ea3", counts, 6, 32, lambda part, n: part.tobytes() + bytes((0, n % 255 + 1))),
        ("3ea6", kelvin, 8, 4, lambda part, n: part.tobytes() + struct.pack(">I", n)),
        ("3ea8", fine, 6, 4, lambda part, n: eda_packet(part, n % 255 + 1)),
    )
    return sorted(
        ((n + 1) * size / rate, short, pack(values[n * size : (n + 1) * size], n))
        for short, values, size, rate, pack in sensors
        for n in range(len(values) // size)
    )
