"""From sound to each window's features as they are, before any baseline."""

from typing import Protocol

import numpy as np

from ...devices.events import Chunk
from ..features import Features, Signal
from .hearing import Hearing
from .quality import judge
from .spectra import Sound


class FrontEnd(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def names(self) -> tuple[str, ...]: ...

    def __call__(self, samples: Sound) -> Sound:
        """From up to 3 s of speech with a mean square of 1 to a value for each name."""
        ...


class WindowSource(Protocol):
    """Scoring puts windows that it has computed once in the place of `Windows`."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def push(self, chunk: Chunk) -> None: ...

    def at(self, origin: float, seconds: range) -> Features: ...


class Windows:
    def __init__(self, front_end: FrontEnd, gate_db: float | None = None) -> None:
        self._front_end, self._gate_db, self.names = front_end, gate_db, front_end.names
        self._hearing = Hearing()

    def push(self, chunk: Chunk) -> None:
        self._hearing.push(chunk)

    def at(self, origin: float, seconds: range) -> Features:
        values = np.full((len(seconds), len(self.names)), np.nan)
        signals: list[Signal] = []
        for row, second in zip(values, seconds, strict=True):
            signal, speech = judge(self._hearing.window(origin + second), origin + second, self._gate_db)
            signals.append(signal)
            if speech is not None:
                row[:] = self._front_end(speech)
        return Features(np.array(seconds, float), self.names, values, signals)
