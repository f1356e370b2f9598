"""Short-time spectra, which the detector and both front ends start from."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...devices.audio import RATE_HZ

Sound = NDArray[np.float32]


def hann(length: int) -> Sound:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def power_spectra(samples: Sound, taper: Sound, hop: int) -> Sound:
    """(frames, len(taper) / 2 + 1)"""
    return power_of(sliding_window_view(samples, len(taper))[::hop], taper)


def power_of(frames: Sound, taper: Sound) -> Sound:
    # numpy transforms float32 in float64 unless its scale factor is a float32 too, which "forward" makes it.
    parts = np.square(np.fft.rfft(frames * (taper * len(taper)), norm="forward").view(np.float32))
    return parts[..., ::2] + parts[..., 1::2]


def mel_bank(bands: int, length: int) -> Sound:
    """Slaney's triangles of equal area, as Whisper has them: (length / 2 + 1, bands)."""
    mels = np.linspace(0, 15 + 27 * math.log(RATE_HZ / 2000, 6.4), bands + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    bins_hz = np.fft.rfftfreq(length, 1 / RATE_HZ)
    triangles = [
        np.interp(bins_hz, corners, (0, 2 / np.ptp(corners), 0)) for corners in sliding_window_view(edges_hz, 3)
    ]
    return np.array(triangles, np.float32).T.copy()
