"""Joins the three streams in which an EmotiBit publishes its acceleration."""

import numpy as np

from ..events import Floats, Kind, Stream
from .publishers import Make

_TOGETHER_S = 0.03
"""The axes of one sample are pushed one after another, each with the stamp of that moment."""
_MAX_WAITING = 4096


class Axes:
    def __init__(self) -> None:
        self._waiting: list[Floats] = [np.empty((0, 2))] * 3

    @staticmethod
    def stream(rate_hz: float) -> Stream:
        return Stream(Kind.ACCELERATION, rate_hz, Make.EMOTIBIT.value)

    def join(self, axis: int, stamps: Floats, values: Floats) -> tuple[Floats, Floats] | None:
        """Take one axis's (n,). Gives the stamps (m,) and values (m, 3) of the samples that are now complete."""
        rows = np.column_stack((stamps, values))[np.isfinite(stamps)]
        self._waiting[axis] = np.concatenate((self._waiting[axis], rows))[-_MAX_WAITING:]
        if not all(map(len, self._waiting)):
            return None
        # An axis that was opened sooner, or lost nothing, holds samples that the others never will.
        start = max(rows[0, 0] for rows in self._waiting) - _TOGETHER_S
        aligned = [rows[np.maximum.accumulate(rows[:, 0]).searchsorted(start) :] for rows in self._waiting]
        count = min(map(len, aligned))
        self._waiting = [rows[count:] for rows in aligned]
        return (aligned[0][:count, 0], np.column_stack([rows[:count, 1] for rows in aligned])) if count else None
