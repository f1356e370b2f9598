"""What scoring needs from a run of the engine: the features that went in, and the numbers that came out."""

from collections.abc import Sequence

import numpy as np

from ..devices.events import Chunk, Floats, SetBaseline, UseBaseline
from ..models.card import Header
from ..models.estimate import Reading
from ..models.features import Extractor, Features


class Keeping:
    """An extractor that keeps its features, for a plain baseline or a model's further output."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self.names, self.no_measures = extractor, extractor.names, extractor.no_measures
        self._kept: list[Features] = []

    def push(self, chunk: Chunk) -> None:
        self._extractor.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        self._extractor.expect_rest(rest)

    def rested(self) -> UseBaseline | None:
        return self._extractor.rested()

    def restore(self, stored: UseBaseline) -> None:
        self._extractor.restore(stored)

    def at(self, origin: float, seconds: range) -> Features:
        self._kept.append(self._extractor.at(origin, seconds))
        return self._kept[-1]

    def features(self) -> Features:
        """Of every second so far."""
        elapsed_s = np.concatenate([part.elapsed_s for part in self._kept])
        values = np.concatenate([part.values for part in self._kept])
        return Features(elapsed_s, self.names, values, [signal for part in self._kept for signal in part.signals])


def said_in(readings: Sequence[Reading], header: Header) -> Floats:
    """The classes' probabilities, then the axes, with a row of NaN for an abstention: (readings, classes + axes)."""
    said = np.full((len(readings), len(header.classes) + len(header.axes)), np.nan)
    for row, reading in zip(said, readings, strict=True):
        if reading.classes:
            row[:] = [*reading.classes.values(), *(getattr(reading, axis) for axis in header.axes)]
    return said
