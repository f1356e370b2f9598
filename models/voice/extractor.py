"""One person's voice features: each window's own, and the baseline as it stood before that window."""

import logging
from collections import deque
from collections.abc import Sequence

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Floats, SetBaseline, UseBaseline
from ..batching import Work, alone
from ..features import Features, Status, columns_of
from ..model import Model
from . import quality
from .hearing import WINDOW_S
from .speaker import SLOTS, Speaker, feature_names
from .spectra import Sound
from .windows import WindowSource

log = logging.getLogger(__name__)

_Spoken = tuple[Sound, float]
"""A window's own features, and its quality."""
_QUALITY = "quality"
_AT_ONCE = 16


class Extractor:
    """The baseline lies among the model's own scores. The windows behind it are kept, for another model to score."""

    no_measures = quality.NO_MEASURES

    def __init__(self, model: Model, windows: WindowSource) -> None:
        self._windows, self._own = windows, len(windows.names)
        self.heard_names = windows.names
        """The front end's features, which do not depend on the model."""
        self._rest: SetBaseline | None = None
        self._reading: list[_Spoken] = []
        self._neutral: list[_Spoken] = []
        self._recent: deque[_Spoken] = deque(maxlen=SLOTS)
        self._kind = ""
        """Of the neutral speech: recorded in this run, or stored by an earlier one."""
        self.adopt(model)

    def names_for(self, model: Model) -> tuple[str, ...]:
        if model.header.voices is None:
            raise MonitorError(f"{model.path} has a damaged card. Copy or train it again.")
        return (*self._windows.names, *feature_names(len(model.header.voices.spreads)))

    def adopt(self, model: Model) -> None:
        """Finds the baseline among this model's scores, as if it had heard the recent windows."""
        self._model, self.names = model, self.names_for(model)
        assert model.header.voices
        self._speaker = Speaker(model.header.voices)
        if self._neutral:
            self._speaker.record(*self._scored(self._neutral))
        if self._recent:
            for scores, weight in zip(*self._scored(list(self._recent)), strict=True):
                self._speaker.add(scores, weight)

    def again(self, features: Features) -> Features:
        """Earlier windows, with the present baseline."""
        baseline = np.tile((*self._speaker.offset, *self._speaker.variance), (len(features.values), 1))
        values = np.hstack((features.values[:, : self._own], baseline))
        return Features(features.elapsed_s, self.names, values, features.signals)

    def push(self, chunk: Chunk) -> None:
        self._windows.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        """Windows end on whole seconds, so its ends move to the nearest ones."""
        self._rest, self._reading = SetBaseline(int(rest.from_s + 0.5), int(rest.to_s + 0.5)), []

    def rested(self) -> UseBaseline | None:
        if self._rest or not self._reading:
            return None
        rows = [[*values.tolist(), weight] for values, weight in self._reading]
        return UseBaseline("voice", (*self._windows.names, _QUALITY), rows)

    def restore(self, stored: UseBaseline) -> None:
        rows = columns_of(stored, (*self._windows.names, _QUALITY))
        if np.isfinite(rows[:, self._model.columns_in(self.names).clip(max=self._own)]).all():
            self._record([(row[:-1].astype(np.float32), float(row[-1])) for row in rows], "stored")
        else:
            log.warning("The voice's stored baseline is of another front end, and is not used.")

    def at(self, origin: float, seconds: range) -> Features:
        return alone(self.work_at(origin, seconds))

    def work_at(self, origin: float, seconds: range) -> Work[Features]:
        heard, speaker = self._windows.at(origin, seconds), self._speaker
        values = np.zeros((len(seconds), len(self.names)))
        values[:, : self._own] = heard.values
        features = Features(heard.elapsed_s, self.names, values, list(heard.signals))
        good = [at for at, signal in enumerate(heard.signals) if signal.status is Status.OK]
        given: Floats = (yield self._model.call(features.rows(good), "scores"))[0] if good else np.empty(0)
        scores: dict[int, Floats] = dict(zip(good, given, strict=True))
        for at, (second, signal) in enumerate(zip(seconds, heard.signals, strict=True)):
            if signal.measures:
                baseline = self._kind or ("running" if speaker.heard else "none")
                features.signals[at] = signal._replace(measures=signal.measures | {"baseline": baseline})
            if at in scores and np.isfinite(scores[at]).all():
                values[at, self._own :] = *speaker.offset, *speaker.variance
                speaker.add(scores[at], signal.quality)
                self._recent.append((heard.values[at].astype(np.float32), signal.quality))
                if self._rest and self._rest.from_s <= max(0, second - WINDOW_S) and second <= self._rest.to_s:
                    self._reading.append(self._recent[-1])
            if self._rest and second + 1 > self._rest.to_s:
                self._close(self._rest)
        return features

    def _close(self, rest: SetBaseline) -> None:
        self._rest = None
        if self._reading:
            self._record(self._reading, "recorded")
        else:
            log.warning(
                "There was no speech from %g to %g s: the voice's running baseline stays.", rest.from_s, rest.to_s
            )

    def _record(self, neutral: list[_Spoken], kind: str) -> None:
        self._neutral, self._kind = neutral, kind
        self._recent.clear()
        self._speaker.record(*self._scored(neutral))

    def _scored(self, spoken: Sequence[_Spoken]) -> tuple[Floats, Floats]:
        """Scores and weights. A few at a time, since ONNX Runtime keeps the memory that a batch has taken."""
        parts: list[Floats] = []
        for first in range(0, len(spoken), _AT_ONCE):
            some = [values for values, _ in spoken[first : first + _AT_ONCE]]
            values = np.zeros((len(some), len(self.names)))
            values[:, : self._own] = some
            parts.append(self._model.inspect(Features(np.zeros(len(some)), self.names, values, []), "scores"))
        scores, weights = np.concatenate(parts), np.array([weight for _, weight in spoken])
        return np.nan_to_num(scores), weights
