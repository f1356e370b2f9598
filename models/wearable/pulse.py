"""Finds beats in a pulse wave of any scale or polarity, and describes the wave second by second."""

import math

import numpy as np

from ...devices.events import Floats
from ..batching import Call, Work
from . import beats
from .fir import low_pass
from .seconds import Lookback

RATE_HZ = 64
_BEFORE, _AFTER = 32, 24
"""Samples around a peak that decide whether it is a beat. A beat is therefore known 0.9 s after it happened."""
_ALONE = 18
_MIN_LIKENESS = 0.75
_MAX_SIZE_RATIO = 1.8
_MAX_FLAT = 0.8 * RATE_HZ
_AROUND = np.arange(_BEFORE + _AFTER)

# Inverted, because the foot of the wave is sharper than its crest.
_BAND_PASS = low_pass(0.7, RATE_HZ, RATE_HZ + 1) - low_pass(3.5, RATE_HZ, RATE_HZ + 1)
_SLOPE = np.convolve(low_pass(7.0, RATE_HZ, 11), (-1.0, 1.0))

_Peak = tuple[float, Floats, float]
"""Its place in samples from the start of its second, its shape, and the size of that."""


class Pulse:
    """A peak is a clean beat if it, and the one before it, resemble their predecessors in shape, size and spacing."""

    COLUMNS = {  # noqa: RUF012
        **{f"wave_{name}": "wave_beats" for name in beats.COLUMNS},
        "pulse_heard": "pulse_heard",
        "log_size": "wave_beats",
        "pulse_good": "pulse_good",
        "peaks": "pulse_good",
        "clean": "pulse_good",
        "log_power": "pulse_good",
        "log_power_squared": "pulse_good",
        "sharpness": "pulse_good",
        "skew": "pulse_good",
    }
    RATE_HZ = RATE_HZ
    LAG_S = 0.5

    def __init__(self) -> None:
        self._lookback = Lookback(RATE_HZ)
        self._shape, self._size = np.zeros(40), math.nan
        self._second = 0
        self._peak_s, self._interval_s = math.nan, math.nan
        self.clean_beats: list[tuple[float, float]] = []
        """Of the latest call: each clean beat's time, in seconds since the first sample taken, and its interval."""

    def summarise(self, samples: Floats, whole: list[bool]) -> Work[list[list[float]]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 1)."""
        rows, peaks = yield Call(_measure, self._lookback(samples))
        self.clean_beats = []
        for row, heard, own in zip(rows, whole, peaks, strict=True):
            row[5] = float(heard)
            for peak in own:
                self._follow(row, *peak)
            self._second += 1
        return rows

    def _follow(self, row: list[float], place: float, shape: Floats, size: float) -> None:
        alike = shape.dot(self._shape) > _MIN_LIKENESS * size * self._size
        alike = alike and self._size / _MAX_SIZE_RATIO < size < self._size * _MAX_SIZE_RATIO
        peak_s = self._second + place / RATE_HZ
        interval_s = peak_s - self._peak_s if alike else math.nan
        row[8] += 1.0
        if beats.tally(row, interval_s, self._interval_s):
            row[6] += math.log(size)
            row[9] += interval_s
            self.clean_beats.append((peak_s, interval_s))
        self._shape[:] = shape
        self._size, self._peak_s, self._interval_s = size, peak_s, interval_s


@np.errstate(all="ignore")
def _measure(raw: Floats) -> tuple[list[list[float]], list[list[_Peak]]]:
    """For the last second in each row of `raw` (seconds, 3 RATE_HZ): the columns that need no beats, and its peaks."""
    wave, slope = _filtered(raw, _BAND_PASS, _BEFORE + _AFTER + RATE_HZ), _filtered(raw, _SLOPE, RATE_HZ)
    passed = wave[:, -RATE_HZ:]
    rows: list[list[float]] = []
    for power, slope_power, cubed, repeats in zip(
        np.vecdot(passed, passed).tolist(),
        np.vecdot(slope, slope).tolist(),
        np.vecdot(slope * slope, slope).tolist(),
        (raw[:, -RATE_HZ:] == raw[:, -RATE_HZ - 1 : -1]).sum(1).tolist(),
        strict=True,
    ):
        row = [0.0] * len(Pulse.COLUMNS)
        if repeats < _MAX_FLAT and 1e-100 < power < 1e100 and 1e-100 < slope_power < 1e100:
            log_power = math.log(power) / 2
            sharpness = math.log(slope_power) / 2 - log_power
            row[7:] = 1.0, 0.0, 0.0, log_power, log_power * log_power, sharpness, 8 * cubed / slope_power**1.5
        rows.append(row)
    return rows, [own if row[7] else [] for row, own in zip(rows, _peaks(wave), strict=True)]


def _filtered(raw: Floats, taps: Floats, count: int) -> Floats:
    """The last `count` samples of each row. They do not reach back into the row before."""
    used = raw[:, 1 - count - len(taps) :]
    return np.correlate(used.ravel(), taps, "full")[: used.size].reshape(used.shape)[:, -count:]


def _peaks(wave: Floats) -> list[list[_Peak]]:
    """Those of each row of `wave` (seconds, _BEFORE + RATE_HZ + _AFTER) that stand alone."""
    middle = wave[:, _BEFORE:-_AFTER]
    rising, falling = middle > wave[:, _BEFORE - 1 : -_AFTER - 1], middle >= wave[:, _BEFORE + 1 : 1 - _AFTER]
    seconds, indices = (rising & falling).nonzero()
    around = wave[seconds[:, None], indices[:, None] + _AROUND]
    peaks: list[list[_Peak]] = [[] for _ in range(len(wave))]
    shapes = around[:, 4:44]
    for second, index, nearest, highest, (left, top, right), shape, power in zip(
        seconds.tolist(),
        indices.tolist(),
        around[:, _BEFORE - _ALONE : _BEFORE + _ALONE + 1].argmax(1).tolist(),
        around.max(1).tolist(),
        around[:, _BEFORE - 1 : _BEFORE + 2].tolist(),
        shapes,
        np.vecdot(shapes, shapes).tolist(),
        strict=True,
    ):
        # Under half the height of its neighbour, it is that beat's dicrotic wave. NaN fails here too.
        if nearest == _ALONE and top > 0 and top > highest / 2:
            offset = 0.5 * (left - right) / ((left - top) + (right - top))
            peaks[int(second)].append((index + offset - _AFTER - RATE_HZ // 2, shape, math.sqrt(power)))
    return peaks
