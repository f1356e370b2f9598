"""Polar sensors for the fake BlueZ, and the frames that they would notify."""

import asyncio
import struct

import numpy as np
from dbus_fast import DBusError

from rigs.strap_radio import MEASUREMENT, Strap

SERVICE, CONTROL, DATA = (f"fb005c8{number}-02e7-f387-1cad-8acd2d8df0c8" for number in range(3))
ECG, PPG, ACC, PPI = range(4)
UNSET_CLOCK_NS = 599_616_000_000_000_000
G_PER_COUNT = 1 / 4096


class Polar(Strap):
    """`offers` has, for each measure, the settings that it lists and the only ones with which it starts.

    Asked for one of the `faulty`, it refuses with the status `fault`, or "drops" the link, or stays "mute".
    A "locked" one wants pairing.
    """

    def __init__(self, address, name, offers, fault=None, faulty=(ECG, PPG, ACC, PPI)):
        pmd = {SERVICE: {CONTROL: "read write indicate", DATA: "notify"}}
        super().__init__(address, name, pmd if offers else {})
        self.offers, self.fault, self.faulty = offers, fault, faulty

    def sends(self, characteristic, data):
        return characteristic == MEASUREMENT or data[0] in self.started

    def read(self):
        if self.fault == "locked":
            raise DBusError("org.bluez.Error.NotPermitted", "Not paired")
        return bytes((0x0F, sum(1 << measure for measure in self.offers))) + bytes(15)

    def obey(self, command):
        request, measure = command[:2]
        listed, accepted = map(bytes.fromhex, self.offers[measure])
        fault = self.fault if measure in self.faulty and request == 2 else None
        status, payload = 0, b""
        if fault == "drops":
            asyncio.get_running_loop().call_soon(self.lose_link)
        if fault in ("drops", "mute") or not self.characteristics[DATA].notifying:
            return
        if request == 1:
            # In two parts, as over a link with small packets.
            self.notify(CONTROL, bytes((0xF0, request, measure, 0, 1)) + listed[:5])
            payload = listed[5:]
        elif request == 3:
            self.started = self.started - {measure}
        elif not (status := fault or (6 if measure in self.started else 0 if command[2:] == accepted else 5)):
            self.started = self.started | {measure}
            payload = struct.pack("<BBf", 5, 1, G_PER_COUNT) if measure == ACC else b""
        self.notify(CONTROL, bytes((0xF0, request, measure, status, 0)) + payload)


def h10(address, **faults):
    offers = {ECG: ("00018200 01010e00",) * 2, ACC: ("0001c800 01011000 02010200",) * 2}
    return Polar(address, "Polar H10 B5073A26", offers, **faults)


def verity_sense(address, listed_hz=55, name="Polar Sense 8C4CAD2D", **faults):
    offers = {
        PPG: (f"0001{listed_hz:02x}00 01011600 040104",) * 2,
        ACC: ("00013400 01011000 02010800 040103",) * 2,
        PPI: ("", ""),
    }
    return Polar(address, name, offers, **faults)


def frame(measure, end_s, frame_type, payload):
    return struct.pack("<BQB", measure, UNSET_CLOCK_NS + round(end_s * 1e9), frame_type) + payload


def plain(values, size=3):
    return b"".join(int(value).to_bytes(size, "little", signed=True) for value in np.ravel(values))


def deltas(values, size, block=8):
    """Integers (samples, channels) as one whole sample and blocks of differences, each as narrow as can be."""
    payload, steps = plain(values[0], size), np.diff(values, axis=0)
    for start in range(0, len(steps), block):
        part = steps[start : start + block].ravel().tolist()
        bits = max((~step if step < 0 else step).bit_length() + 1 for step in part)
        packed = sum((step % (1 << bits)) << bits * index for index, step in enumerate(part))
        payload += bytes((bits, len(part) // values.shape[1])) + packed.to_bytes((bits * len(part) + 7) // 8, "little")
    return payload


def packets(measure, values, rate_hz):
    """For integers (samples, channels): µV, counts of light, or counts of G_PER_COUNT."""
    size, frame_type, pack = {
        ECG: (73, 0, plain),
        PPG: (36, 0x80, lambda part: deltas(part, 3)),
        ACC: (52, 0x80, lambda part: deltas(part, 2)),
    }[measure]
    return [
        (end / rate_hz, DATA, frame(measure, (end - 1) / rate_hz, frame_type, pack(values[end - size : end])))
        for end in range(size, len(values) + 1, size)
    ]


def ecg_uv(intervals_s, rate_hz=130):
    """A simulated lead (samples, 1), with an R wave at the end of each interval and a T wave after it."""
    beats = intervals_s.cumsum()
    since = np.arange(int(beats[-1] * rate_hz))[:, None] / rate_hz - beats
    waves = ((0, 0.012, 1100), (0.035, 0.012, -250), (0.26, 0.05, 220))
    wave = sum(height * np.exp(-0.5 * ((since - at) / width) ** 2).sum(1) for at, width, height in waves)
    return np.rint(wave + np.random.default_rng(0).normal(0, 10, len(wave))).astype(int)[:, None]
