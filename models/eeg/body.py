"""The features of the two further nodes, the heart and the skin, from the wearable's sums."""

import math

import numpy as np

from ...devices.events import Chunk, Floats
from ..batching import alone
from ..wearable.extractor import EXERTION_BPM
from ..wearable.sums import COLUMN, COUNTS, WINDOWS_S, Sums
from .nodes import BODY, BODY_WINDOWS_S, EPOCH_S, EPOCHS, QUANTITIES
from .reference import Reference

_LENGTHS = len(BODY_WINDOWS_S)
_MAIN = WINDOWS_S.index(10)
_WINDOWS = np.array([WINDOWS_S.index(length_s) for length_s in BODY_WINDOWS_S])[:, None]
_SUMMED = ("interval", "step", "interval_squared", "log_level", "log_travel", "rising")
_COLUMNS = np.array([COLUMN[name] for name in _SUMMED])
_FEWEST_S = 6
_CALMNESS = -np.eye(QUANTITIES)[[1, _LENGTHS + 1]] / [[0.05], [0.7]]
"""A slow heart, to within 5%, and a quiet skin, to within a factor of two."""
_HISTORY_S = (EPOCHS - 1) * EPOCH_S


class Body:
    """An epoch's features are the means over the windows that end with it."""

    channels = tuple(BODY)

    def __init__(self, seated: bool) -> None:
        self._fastest = math.inf if seated else math.log(EXERTION_BPM)
        self.reference = Reference()
        for calmness in _CALMNESS:
            self.reference.add_channel(calmness)
        self._sums = Sums()
        self._history = np.full((_HISTORY_S, len(BODY), QUANTITIES), np.nan)

    def push(self, chunk: Chunk) -> None:
        self._sums.push(chunk)

    def describe(self, origin: float, seconds: range, epochs: Floats, recorded: Floats) -> None:
        """Fills `epochs` (seconds, EPOCHS, BODY, 2 QUANTITIES) and `recorded` (seconds, BODY)."""
        totals = alone(self._sums.totals(origin, seconds))
        means = (totals[:, _WINDOWS, _COLUMNS] / totals[:, _WINDOWS, COUNTS[_COLUMNS]]).transpose(0, 2, 1)
        interval_s = means[:, 0].copy()
        means[:, 0] = np.log(60 / interval_s)
        means[:, 1] = np.log(means[:, 1] + 0.005)
        means[:, 2] = 0.5 * np.log(np.abs(means[:, 2] - interval_s**2) + 0.005**2)
        present = totals[:, _MAIN, [COLUMN["interval"], COLUMN["eda_good"]]] >= _FEWEST_S
        # Such a heart, and the sweat with it, may come from exercise, which the model has never seen.
        present[means[:, 0, -1] > self._fastest] = False
        values = np.where(present[:, :, None], means.reshape(len(seconds), len(BODY), QUANTITIES), np.nan)

        table = np.concatenate((self._history, values))
        self._history = table[-_HISTORY_S:]
        stacked = table[np.arange(len(seconds))[:, None] + np.arange(0, _HISTORY_S + 1, EPOCH_S)]
        # What an earlier epoch lacks it takes from the present, so that nothing tells how long the sensor has been on.
        stacked = np.where((stacked == stacked) & present[:, None, :, None], stacked, values[:, None])
        reference = self.reference.follow(seconds[0], values)
        epochs[..., :QUANTITIES], epochs[..., QUANTITIES:] = stacked, stacked - reference[:, None, :, :QUANTITIES]
        recorded[:] = np.where(present, reference[:, :, QUANTITIES], np.nan)
