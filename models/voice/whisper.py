"""The default front end: means over time inside the first three blocks of Whisper's encoder, and the attributes."""

from pathlib import Path

import numpy as np

from ..runtime import open_session
from .attributes import Attributes
from .spectra import Sound, hann, mel_bank, power_spectra
from .whisper_weights import BANDS, INNER, REVISION, WIDTH

GRAPH = Path(__file__).parent.parent / "bundled" / "whisper-encoder.onnx"
"""It has no weights of its own."""
POOLED = {"block2": WIDTH, "block1": WIDTH, "inner2": INNER, "inner3": INNER}
"""A block's output, or the wide layer inside it, and how many values each has."""

_LENGTH, _HOP = 400, 160
_TAPER, _BANK = hann(_LENGTH), mel_bank(BANDS, _LENGTH)
_USUAL_POWER = 0.05**2


class Whisper:
    name = "whisper"
    names = (
        *(f"whisper-{REVISION[:7]}.{part}.{at}" for part, count in POOLED.items() for at in range(count)),
        *Attributes.names,
    )

    def __init__(self, weights: dict[str, Sound]) -> None:
        # Its 8-bit products have no CUDA kernel.
        self._session = open_session(GRAPH, weights)
        self._attributes = Attributes()

    def __call__(self, samples: Sound) -> Sound:
        (pooled,) = self._session.run(None, {"mel": log_mel(samples)})
        return np.concatenate((pooled, self._attributes(samples)))


def log_mel(samples: Sound) -> Sound:
    """As Whisper takes it, but not padded to 30 s: (1, BANDS, frames)."""
    powers = power_spectra(np.pad(samples, _LENGTH // 2, "reflect"), _TAPER, _HOP)[:-1]
    levels = np.log10(_BANK.T @ powers.T * _USUAL_POWER + 1e-10)
    return (np.maximum(levels, levels.max() - 8)[None] / 4).astype(np.float32) + 1
