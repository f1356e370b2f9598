"""One person's voice features: each window's own, and the baseline as it stood before that window."""

import logging

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Floats, SetBaseline
from ..features import Features, Status
from ..model import Model
from . import quality
from .hearing import WINDOW_S
from .speaker import Speaker, feature_names
from .windows import WindowSource

log = logging.getLogger(__name__)


class Extractor:
    """The baseline lies among the model's own scores, so this belongs to one model."""

    no_measures = quality.NO_MEASURES

    def __init__(self, model: Model, windows: WindowSource) -> None:
        if model.header.voices is None:
            raise MonitorError(f"{model.path} has a damaged card. Copy or train it again.")
        self._model, self._windows, self._speaker = model, windows, Speaker(model.header.voices)
        self._own = len(windows.names)
        self.names = (*windows.names, *feature_names(len(self._speaker.offset)))
        self._rest: SetBaseline | None = None
        self._neutral: list[tuple[Floats, float]] = []
        self._recorded = False

    def push(self, chunk: Chunk) -> None:
        self._windows.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        """Windows end on whole seconds, so its ends move to the nearest ones."""
        self._rest, self._neutral = SetBaseline(int(rest.from_s + 0.5), int(rest.to_s + 0.5)), []

    def at(self, origin: float, seconds: range) -> Features:
        heard, speaker = self._windows.at(origin, seconds), self._speaker
        values = np.zeros((len(seconds), len(self.names)))
        values[:, : self._own] = heard.values
        features = Features(heard.elapsed_s, self.names, values, list(heard.signals))
        good = [at for at, signal in enumerate(heard.signals) if signal.status is Status.OK]
        scores = dict(zip(good, self._model.inspect(features.rows(good), "scores") if good else (), strict=True))
        for at, (second, signal) in enumerate(zip(seconds, heard.signals, strict=True)):
            if signal.measures:
                baseline = "recorded" if self._recorded else "running" if speaker.heard else "none"
                features.signals[at] = signal._replace(measures=signal.measures | {"baseline": baseline})
            if at in scores and np.isfinite(scores[at]).all():
                values[at, self._own :] = *speaker.offset, *speaker.variance
                speaker.add(scores[at], signal.quality)
                if self._rest and self._rest.from_s <= max(0, second - WINDOW_S) and second <= self._rest.to_s:
                    self._neutral.append((scores[at], signal.quality))
            if self._rest and second + 1 > self._rest.to_s:
                self._close(self._rest)
        return features

    def _close(self, rest: SetBaseline) -> None:
        self._rest = None
        if self._neutral:
            self._speaker.record(*(np.array(column) for column in zip(*self._neutral, strict=True)))
            self._recorded = True
        else:
            log.warning(
                "There was no speech from %g to %g s: the voice's running baseline stays.", rest.from_s, rest.to_s
            )
