"""A heart-rate strap for the fake BlueZ, and what it would notify."""

import math
import struct

import numpy as np

from rigs.bluez import Device

MEASUREMENT = "2a37"


class Strap(Device):
    def __init__(self, address, name="HRM-Dual:123456", services=()):
        super().__init__(address, name, {"180d": {MEASUREMENT: "notify"}, **dict(services)}, ["180d"])

    def sends(self, characteristic, data):
        return True

    @property
    def streaming(self):
        return self.characteristics[MEASUREMENT].notifying


def heartbeats(seconds, bpm=70, seed=0):
    """Simulated intervals in s, which follow the breath, in the strap's own steps."""
    count = int(seconds * bpm / 60)
    wobble = 0.04 * np.sin(np.arange(count) * 1.3) + np.random.default_rng(seed).normal(0, 0.015, count)
    return np.rint(60 / bpm * (1 + wobble) * 1024) / 1024


def measurement(intervals_s, bpm=70):
    return struct.pack(f"<BB{len(intervals_s)}H", 0x10, bpm, *(round(one * 1024) for one in intervals_s))


def reports(intervals_s, pace_s=1.0):
    """The time of each report, and the intervals that have ended since the one before."""
    due = np.ceil(intervals_s.cumsum() / pace_s)
    return [(number * pace_s, intervals_s[due == number].tolist()) for number in range(1, math.ceil(due[-1]) + 1)]


def packets(intervals_s):
    return [(seconds, MEASUREMENT, measurement(reported)) for seconds, reported in reports(intervals_s)]
