"""Finds the R peaks of one ECG lead of any scale or polarity."""

import math

import numpy as np

from ...devices.events import Floats
from . import beats
from .fir import low_pass

SLOWEST_HZ = 100
_BAND_HZ = (8.0, 24.0)
"""The QRS complex, without the T wave below it and the mains above it."""
_BEFORE_S, _AFTER_S = 1.0, 0.4
"""The stretch around a peak that decides whether it is a beat."""
_ALONE_S, _SHAPE_S, _LOBE_S, _T_WAVE_S = 0.22, 0.1, 0.05, 0.45
_MIN_PROMINENCE = 8.0
"""Times the level that a third of the stretch stays under. Noise seldom gets there."""
_MIN_LIKENESS = 0.7


class Ecg:
    """A peak is a clean beat if it stands out, and resembles the one before it in shape and spacing."""

    COLUMNS = beats.SOURCE_COLUMNS
    LAG_S = 0.5

    def __init__(self, rate_hz: float) -> None:
        rate = self.RATE_HZ = round(rate_hz)
        self._before, self._after, self._alone, self._half, self._lobe = (
            round(length_s * rate) for length_s in (_BEFORE_S, _AFTER_S, _ALONE_S, _SHAPE_S, _LOBE_S)
        )
        self._t_wave = round(_T_WAVE_S * rate)
        taps = 2 * self._half + 1
        self._band_pass = low_pass(_BAND_HZ[1], rate, taps) - low_pass(_BAND_HZ[0], rate, taps)
        self._raw = np.full(taps - 1, np.nan)
        self._wave = np.full(self._before + self._after, np.nan)
        self._shape = np.zeros(taps)
        self._upward = 0.0
        self._position = 0
        self._peak_s, self._interval_s = math.nan, math.nan

    @np.errstate(all="ignore")
    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 1)."""
        raw = np.concatenate((self._raw, samples.ravel()))
        wave = np.concatenate((self._wave, np.correlate(raw, self._band_pass)))
        self._raw, self._wave = raw[-len(self._raw) :], wave[-len(self._wave) :]
        # A gap counts as a huge value, so that no beat is found next to one.
        size = np.nan_to_num(np.abs(wave), nan=np.inf, posinf=np.inf)
        before, after = self._before, self._after
        middle = size[before:-after]
        tops = (middle > size[before - 1 : -after - 1]) & (middle >= size[before + 1 : 1 - after])
        rows = [[*[0.0] * len(beats.COLUMNS), float(heard)] for heard in whole]
        for index in tops.nonzero()[0].tolist():
            at = index + before
            if size[at - self._alone : at + self._alone + 1].argmax() == self._alone and self._stands_out(size, at):
                self._beat(wave, at, rows[index // self.RATE_HZ])
        self._position += len(middle)
        return rows

    def _stands_out(self, size: Floats, at: int) -> bool:
        around = np.sort(size[at - self._before : at + self._after])
        # A tall T wave gets through the filter, but is well under the beat that it follows.
        t_wave = 0.7 * size[at - self._t_wave : at].max()
        return bool(size[at] > max(_MIN_PROMINENCE * around[len(around) // 3], 0.35 * around[-1], t_wave, 1e-6))

    def _beat(self, wave: Floats, at: int, row: list[float]) -> None:
        # The R and S lobes can be of one size. Timing now one and now the other would look like variability.
        self._upward = 0.97 * self._upward + math.copysign(1.0, wave[at])
        near = wave[at - self._lobe : at + self._lobe + 1] * math.copysign(1.0, self._upward)
        lobe = int(near[1:-1].argmax()) + 1
        left, top, right = near[lobe - 1 : lobe + 2].tolist()
        at += lobe - self._lobe
        shape = wave[at - self._half : at + self._half + 1]
        shape = shape / math.sqrt(shape.dot(shape))
        offset = 0.5 * (left - right) / ((left - top) + (right - top)) if top > max(left, right) else 0.0
        peak_s = (self._position + at + offset) / self.RATE_HZ
        interval_s = peak_s - self._peak_s if shape.dot(self._shape) > _MIN_LIKENESS else math.nan
        beats.tally(row, interval_s, self._interval_s)
        self._shape, self._peak_s, self._interval_s = shape, peak_s, interval_s
