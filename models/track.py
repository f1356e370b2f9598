"""One modality of one person: from their samples to a reading and its votes, second by second."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..devices.events import Stream
from ..devices.simulator import script
from . import fusion
from .estimate import DIGITS, EMOTIONS, QUADRANTS, Reading
from .features import Extractor, Signal, Status
from .modalities import NEEDS, Modality
from .model import Model

_EXERCISING = "exercise dominates, and hides arousal and valence; they return at rest"
_WAITING = Signal(Status.NO_SIGNAL, "no samples have arrived; check that the device is on and in reach")
_NO_NUMBER = Signal(Status.POOR_SIGNAL, "the model gives no number for this signal; check the sensors and their units")


class Window(NamedTuple):
    reading: Reading
    votes: list[fusion.Vote]


class Track:
    def __init__(self, model: Model, extractor: Extractor) -> None:
        self.extractor, self._model = extractor, model
        model.columns_in(extractor.names)
        header = model.header
        self._classes, self._axes, self._card = header.classes, header.axes, header.card
        self._skill = cache(partial(fusion.skill, header.card))
        self._needs = NEEDS[Modality(header.modality)]
        self._vectors = {
            output: names
            for output, names in (("emotions", EMOTIONS), ("quadrants", QUADRANTS))
            if set(names).issuperset(header.classes)
        }
        self._untested: list[str] = []
        self._caveat, self._trust = header.card.caveat, 1.0

    def meet(self, stream: Stream) -> None:
        """A make that the model was not scored on goes into the caveat, and lowers the weight, from now on."""
        if stream.kind not in self._needs or stream.device in (*self._card.devices, *self._untested):
            return
        self._untested.append(stream.device)
        doubt = "simulated signals" if script.DEVICE in self._untested else f"not tested on {', '.join(self._untested)}"
        self._caveat, self._trust = f"{doubt}; {self._card.caveat}", fusion.UNTESTED_DEVICE

    def waiting(self) -> Window:
        return Window(self._reading(_WAITING), [])

    def windows(self, origin: float, seconds: range) -> list[Window]:
        features = self.extractor.at(origin, seconds)
        windows = [Window(self._reading(signal), []) for signal in features.signals]
        good = [index for index, signal in enumerate(features.signals) if signal.status is Status.OK]
        if not good:
            return windows
        prediction = self._model.predict(features if len(good) == len(windows) else features.rows(good))
        for index, row in zip(
            good, np.hstack((prediction.classes, prediction.axes)).round(DIGITS).tolist(), strict=True
        ):
            total = sum(row)
            if total - total == 0:
                self._fill(windows[index], features.signals[index], row)
            else:
                windows[index] = Window(self._reading(_NO_NUMBER), [])
        return windows

    def _reading(self, signal: Signal) -> Reading:
        measures = dict(signal.measures or self.extractor.no_measures)
        return Reading(
            signal.status, signal.reason, round(signal.quality, 3), self._model.id, self._caveat, None, None, None,
            measures,
        )  # fmt: skip

    def _fill(self, window: Window, signal: Signal, row: list[float]) -> None:
        reading, votes = window
        classes = reading.classes = dict(zip(self._classes, row, strict=False))
        if classes.get("exercise") == max(classes.values()):
            reading.reason = _EXERCISING
            return
        trust = signal.quality * self._trust
        for axis, value in zip(self._axes, row[len(classes) :], strict=True):
            setattr(reading, axis, value)
            votes.append(fusion.Vote(axis, [value], trust * self._skill(axis, signal.sensors)))
        for output, names in self._vectors.items():
            shares = [classes.get(name, 0.0) for name in names]
            votes.append(fusion.Vote(output, shares, trust * self._skill(output, signal.sensors)))
