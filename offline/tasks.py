"""The classes that an EEG or voice model tells apart, and what each of them says about arousal and valence."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..devices.events import Floats
from ..models.estimate import EMOTIONS, QUADRANTS
from .graph import Builder

Axis = Literal["arousal", "valence"]
HIGH: dict[Axis, dict[str, float]] = {
    "arousal": {
        **dict.fromkeys(("rest", "calm", "low_arousal", "hvla", "lvla", "neutral", "sadness", "boredom"), 0.0),
        **dict.fromkeys(("arithmetic", "stress", "high_arousal", "hvha", "lvha"), 1.0),
        **dict.fromkeys(("happiness", "anger", "fear", "surprise"), 1.0),
    },
    "valence": {
        **dict.fromkeys(("low_valence", "lvha", "lvla", "sadness", "anger", "fear", "disgust", "boredom"), 0.0),
        **dict.fromkeys(("high_valence", "hvha", "hvla", "happiness"), 1.0),
        "neutral": 0.5,
    },
}
"""How far each class counts as high. A class that is missing says nothing about that axis."""


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]

    @property
    def vector(self) -> str | None:
        """The output of an estimate that its classes feed."""
        vectors = {"emotions": EMOTIONS, "quadrants": QUADRANTS}
        return next((output for output, names in vectors.items() if set(self.classes) <= set(names)), None)

    @cached_property
    def axes(self) -> dict[Axis, Floats]:
        """For each axis with classes at both ends: how far each class counts as high, NaN if it says nothing."""
        highs: dict[Axis, Floats] = {
            axis: np.array([ends.get(name, np.nan) for name in self.classes]) for axis, ends in HIGH.items()
        }
        return {axis: high for axis, high in highs.items() if (high == 0).any() and (high == 1).any()}

    def _weights(self) -> tuple[Floats, Floats]:
        """Numerator and denominator of the axes, each (classes, axes), for classes that are equally common.

        The classes at each end share a prior of a half. Those in the middle, or on neither end, pull towards 0.
        """
        highs = np.array(list(self.axes.values())).reshape(-1, len(self.classes)).T
        high, low = (highs == 1) / (highs == 1).sum(0), (highs == 0) / (highs == 0).sum(0)
        between: Floats = 2 / np.isin(highs, (0, 1)).sum(0)
        return high - low, np.where(high + low > 0, high + low, between)

    def with_axes(self, probabilities: Floats) -> Floats:
        """(windows, classes + axes)"""
        above, below = self._weights()
        return np.hstack((probabilities, probabilities @ above / (probabilities @ below)))

    def add_axes(self, graph: Builder, probabilities: str) -> None:
        """The same as the output `axes` of a graph."""
        graph.op("Div", *(graph.op("MatMul", probabilities, weights) for weights in self._weights()), names=("axes",))
