"""Silero VAD 6.2 (MIT), rearranged to take many frames in one call, which is several times as fast."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime import open_session
from .spectra import Sound, hann, power_of

FRAME = 512
"""The samples that get one probability."""
GRAPH = Path(__file__).parent.parent / "bundled" / "speech-detector.onnx"

_CONTEXT, _LENGTH = 64, 256
_TAPER = hann(_LENGTH)
# Each frame follows the end of the one before, is mirrored at its own end, and gives four spectra.
_PLACES = np.pad(np.arange(_CONTEXT + FRAME), (0, _CONTEXT), "reflect")[
    np.arange(4)[:, None] * _LENGTH // 2 + np.arange(_LENGTH)
]


@cache
def _session() -> Any:
    return open_session(GRAPH)


class Detector:
    def __init__(self) -> None:
        self._session = _session()
        self.reset()

    def reset(self) -> None:
        self._context = np.zeros((1, _CONTEXT), np.float32)
        self._state: dict[str, Sound] = dict.fromkeys(("hidden", "cell"), np.zeros((1, 1, 128), np.float32))

    def __call__(self, frames: Sound) -> Sound:
        """The probability that each of the next `frames` (frames, FRAME) holds speech."""
        ends = np.concatenate((self._context, frames[:, -_CONTEXT:]))
        powers = power_of(np.hstack((ends[:-1], frames)).take(_PLACES, 1), _TAPER)
        speech, hidden, cell = self._session.run(None, {"powers": powers, **self._state})
        self._context, self._state = ends[-1:], {"hidden": hidden, "cell": cell}
        return speech
