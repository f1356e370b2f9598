"""Filter design, without the second that importing scipy.signal takes."""

import numpy as np

from ...devices.events import Floats


def low_pass(cutoff_hz: float, rate_hz: float, taps: int) -> Floats:
    """A windowed sinc with a gain of 1 at rest, so that the difference of two is a band-pass."""
    kernel = np.sinc(2 * cutoff_hz / rate_hz * (np.arange(taps) - taps // 2)) * np.hanning(taps + 2)[1:-1]
    return kernel / kernel.sum()
