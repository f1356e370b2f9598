"""Finds beats in a pulse wave of any scale or polarity, and describes the wave second by second."""

import math

import numpy as np

from ...devices.events import Floats
from . import beats
from .fir import low_pass

RATE_HZ = 64
_BEFORE, _AFTER = 32, 24
"""Samples around a peak that decide whether it is a beat. A beat is therefore known 0.9 s after it happened."""
_ALONE = 18
_MIN_LIKENESS = 0.75
_MAX_SIZE_RATIO = 1.8
_MAX_FLAT = 0.8 * RATE_HZ


# Inverted, because the foot of the wave is sharper than its crest.
_BAND_PASS = low_pass(0.7, RATE_HZ, RATE_HZ + 1) - low_pass(3.5, RATE_HZ, RATE_HZ + 1)
_SLOPE = np.convolve(low_pass(7.0, RATE_HZ, 11), (-1.0, 1.0))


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
        self._raw = np.full(RATE_HZ, np.nan)
        self._wave = np.full(_BEFORE + _AFTER, np.nan)
        self._shape, self._size = np.zeros(40), math.nan
        self._position = 0
        self._peak_s, self._interval_s = math.nan, math.nan
        self.clean_beats: list[tuple[float, float]] = []
        """Of the latest call: each clean beat's time, in seconds since the first sample taken, and its interval."""

    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 1)."""
        raw = np.concatenate((self._raw, samples.ravel()))
        passed = np.correlate(raw, _BAND_PASS)
        wave = np.concatenate((self._wave, passed))
        self._raw, self._wave = raw[-RATE_HZ:], wave[-_BEFORE - _AFTER :]
        passed = passed.reshape(-1, RATE_HZ)
        slope = np.correlate(raw[RATE_HZ + 1 - len(_SLOPE) :], _SLOPE).reshape(-1, RATE_HZ)
        squared = slope * slope
        flat = (raw[RATE_HZ:] == raw[RATE_HZ - 1 : -1]).reshape(-1, RATE_HZ).sum(1)
        rows: list[list[float]] = []
        for heard, power, slope_power, cubed, repeats in zip(
            whole,
            np.vecdot(passed, passed).tolist(),
            np.vecdot(slope, slope).tolist(),
            np.vecdot(squared, slope).tolist(),
            flat.tolist(),
            strict=True,
        ):
            row = [0.0] * 14
            row[5] = float(heard)
            if repeats < _MAX_FLAT and 1e-100 < power < 1e100 and 1e-100 < slope_power < 1e100:
                log_power = math.log(power) / 2
                sharpness = math.log(slope_power) / 2 - log_power
                row[7:] = 1.0, 0.0, 0.0, log_power, log_power * log_power, sharpness, 8 * cubed / slope_power**1.5
            rows.append(row)
        self._find_beats(wave, rows)
        return rows

    def _find_beats(self, wave: Floats, rows: list[list[float]]) -> None:
        middle = wave[_BEFORE:-_AFTER]
        tops = (middle > wave[_BEFORE - 1 : -_AFTER - 1]) & (middle >= wave[_BEFORE + 1 : 1 - _AFTER]) & (middle > 0)
        self.clean_beats = []
        for index in tops.nonzero()[0].tolist():
            row = rows[index // RATE_HZ]
            around = wave[index : index + _BEFORE + _AFTER]
            near = around[_BEFORE - _ALONE : _BEFORE + _ALONE + 1]
            if not row[7] or near.argmax() != _ALONE:
                continue
            left, top, right = near[_ALONE - 1 : _ALONE + 2].tolist()
            # Under half the height of its neighbour, it is that beat's dicrotic wave. NaN fails here too.
            if not top > around[around.argmax()] / 2:
                continue
            shape = around[4:44]
            size = math.sqrt(shape.dot(shape))
            alike = shape.dot(self._shape) > _MIN_LIKENESS * size * self._size
            alike = alike and self._size / _MAX_SIZE_RATIO < size < self._size * _MAX_SIZE_RATIO
            offset = 0.5 * (left - right) / ((left - top) + (right - top))
            peak_s = (self._position + index + offset - _AFTER - RATE_HZ // 2) / RATE_HZ
            interval_s = peak_s - self._peak_s if alike else math.nan
            row[8] += 1.0
            if beats.tally(row, interval_s, self._interval_s):
                row[6] += math.log(size)
                row[9] += interval_s
                self.clean_beats.append((peak_s, interval_s))
            self._shape, self._size, self._peak_s, self._interval_s = shape, size, peak_s, interval_s
        self._position += len(middle)
