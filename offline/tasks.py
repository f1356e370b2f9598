"""The classes that a model tells apart, and what each of them says about arousal and valence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..devices.events import Floats, Ints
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
WRIST: dict[Axis, dict[str, float]] = {
    "arousal": {"stress": 1, "excitement": 1, "calm": 0, "sadness": 0},
    "valence": {"stress": 0, "sadness": 0, "calm": 1, "amusement": 1, "excitement": 1},
}
"""The same for a wearable, whose datasets have ratings that place calm and stress on both axes."""
_GAINS = np.geomspace(0.5, 2, 29)


@dataclass(frozen=True)
class Task:
    classes: tuple[str, ...]
    ends: Mapping[Axis, Mapping[str, float]] = field(default_factory=lambda: HIGH)
    shares: Mapping[str, float] = field(default_factory=dict[str, float])
    """How common its probabilities take each class to be. By default 1."""

    @property
    def priors(self) -> Floats:
        shares = np.array([self.shares.get(name, 1.0) for name in self.classes])
        return shares / shares.sum()

    @property
    def vector(self) -> str | None:
        """The output of an estimate that its classes feed."""
        vectors = {"emotions": EMOTIONS, "quadrants": QUADRANTS}
        return next((output for output, names in vectors.items() if set(self.classes) <= set(names)), None)

    @property
    def axes(self) -> dict[Axis, Floats]:
        """For each axis with classes at both ends: how far each class counts as high, NaN if it says nothing."""
        highs: dict[Axis, Floats] = {
            axis: np.array([ends.get(name, np.nan) for name in self.classes]) for axis, ends in self.ends.items()
        }
        return {axis: high for axis, high in highs.items() if (high == 0).any() and (high == 1).any()}

    def at_end(self, axis: Axis, end: int) -> list[str]:
        """The classes that are high (1) or low (0)."""
        return [name for name in self.classes if self.ends[axis].get(name) == end]

    def _weights(self) -> tuple[Floats, Floats]:
        """Numerator and denominator of the axes, each (classes, axes).

        The classes at each end share a prior of a half. Those in the middle, or on neither end, pull towards 0.
        """
        highs, priors = np.array(list(self.axes.values())).reshape(-1, len(self.classes)).T, self.priors
        high, low = (highs == 1) / (priors @ (highs == 1)), (highs == 0) / (priors @ (highs == 0))
        between: Floats = 2 / (priors @ np.isin(highs, (0, 1)))
        return high - low, high + low + (high + low == 0) * between

    def with_axes(self, probabilities: Floats) -> Floats:
        """(windows, classes + axes)"""
        above, below = self._weights()
        return np.hstack((probabilities, probabilities @ above / (probabilities @ below)))

    def widened(self, said: Floats, classes: Sequence[str], axes: Iterable[str]) -> Floats:
        """What a model with these columns said, in the task's. It gives 0 to whatever it lacks."""
        columns, own = [*classes, *axes], (*self.classes, *self.axes)
        padded = np.column_stack((said, 0 * said[:, 0]))
        return padded[:, [columns.index(name) if name in columns else -1 for name in own]]

    def axis_gains(self, probabilities: Floats, labels: Ints, weights: Floats) -> Floats:
        """For each axis, the factor on its log odds that makes these held-out labels most likely."""
        values = self.with_axes(probabilities)[:, len(self.classes) :].clip(-1 + 1e-9, 1 - 1e-9)
        highs = np.array(list(self.axes.values())).reshape(-1, len(self.classes)).T[labels]
        masses = weights[:, None] * self._weights()[1][labels]
        odds = _GAINS[:, None, None] * 2 * np.arctanh(values)
        return _GAINS[np.nansum(masses * (np.logaddexp(0, odds) - highs * odds), 1).argmin(0)]

    def add_axes(self, graph: Builder, probabilities: str, gains: Floats | None = None) -> None:
        """The output `axes` of a graph: as `with_axes` gives them, and then with `axis_gains`."""
        parts = [graph.op("MatMul", probabilities, weights) for weights in self._weights()]
        if gains is not None:
            powers = graph.tensor("calibration.axes", gains)
            ends = [graph.op("Pow", graph.op("Abs", graph.op(kind, *parts[::-1])), powers) for kind in ("Add", "Sub")]
            parts = [graph.op(kind, *ends) for kind in ("Sub", "Add")]
        graph.op("Div", *parts, names=("axes",))
