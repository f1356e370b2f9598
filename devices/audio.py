"""Sound of any rate and channel count, brought to the one form that the voice models take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .events import Floats, Kind, Stream

RATE_HZ = 16_000


def stream(device: str) -> Stream:
    return Stream(Kind.AUDIO, RATE_HZ, device)


class Converter:
    """Mixes down and resamples one unbroken stretch of sound, block by block."""

    def __init__(self, rate_hz: float) -> None:
        import soxr

        self._resampler: Any = None if rate_hz == RATE_HZ else soxr.ResampleStream(rate_hz, RATE_HZ, 1, "float64")
        self._opposed = False

    def convert(self, block: NDArray[np.floating], last: bool = False) -> Floats:
        """From (frames, channels) to (samples, 1). The filter holds some samples back until the `last` block."""
        mono = block.mean(1, dtype=np.float64)
        # A balanced microphone on a stereo input gives two channels that cancel.
        self._opposed |= block.shape[1] == 2 and 100 * (mono @ mono) < block[:, 0] @ block[:, 0]
        mono = block[:, 0].astype(np.float64) if self._opposed else mono
        return (self._resampler.resample_chunk(mono, last) if self._resampler else mono)[:, None]
