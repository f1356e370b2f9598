"""A simulated headset with eight electrodes."""

import itertools
from collections.abc import Iterator

import numpy as np

from ..events import Chunk, Floats, Kind, Stream
from .script import DEVICE, SCRIPT_S, stress_at

# The share of the alpha rhythm that reaches each electrode, and of the frontal slow waves.
_REACH = {
    "Fp1": (0.4, 1.0), "Fp2": (0.4, 1.0), "C3": (0.65, 0.3), "C4": (0.65, 0.3),
    "P7": (0.7, 0.1), "P8": (0.7, 0.1), "O1": (1.0, 0.05), "O2": (1.0, 0.05),
}  # fmt: skip
STREAM = Stream(Kind.EEG, 128.0, DEVICE, tuple(_REACH))
_SAMPLES = int(SCRIPT_S * STREAM.rate_hz)


def simulate(start: float, seed: int = 0) -> Iterator[Chunk]:
    """One person who goes through the script again and again. Stress blocks their alpha rhythm and tenses them."""
    rng = np.random.default_rng([seed, 1])
    alpha_hz, alpha_uv = rng.uniform(9.5, 11), rng.uniform(10, 13)
    offsets_uv = rng.uniform(-300, 300, STREAM.channels)
    times = np.arange(_SAMPLES) / STREAM.rate_hz
    stress = stress_at(times, 4, 12)[:, None]
    hz = np.fft.rfftfreq(_SAMPLES, 1 / STREAM.rate_hz).astype(np.float64)
    occipital, frontal = np.array(list(_REACH.values())).T
    for begin in itertools.count(start, SCRIPT_S):
        values = 7 * _noise(rng, 1 / (hz + 2) * (hz > 0.3)) + offsets_uv
        values += alpha_uv * occipital * (1 - 0.65 * stress) * _noise(rng, _peak(hz, alpha_hz, 1.2))
        values += 3 * occipital * (1 - 0.5 * stress) * _noise(rng, _peak(hz, 2 * alpha_hz, 4))
        values += frontal * (2 + 4 * stress) * _noise(rng, _peak(hz, 3, 3))
        values += (0.3 + 1.2 * stress) * _noise(rng, _peak(hz, 40, 12))
        yield Chunk.regular(STREAM, begin, values + 3 * np.sin(2 * np.pi * 50 * times)[:, None])


def _peak(hz: Floats, centre_hz: float, width_hz: float) -> Floats:
    return np.exp(-0.5 * ((hz - centre_hz) / width_hz) ** 2)


def _noise(rng: np.random.Generator, amplitudes: Floats) -> Floats:
    """Of unit variance and with this spectrum, half of it shared by all electrodes: (samples, electrodes)."""
    phases = np.exp(2j * np.pi * rng.random((len(amplitudes), STREAM.channels + 1)))
    sources = np.fft.irfft(amplitudes[:, None] * phases, _SAMPLES, axis=0)
    mixed = sources[:, 1:] + sources[:, :1]
    return mixed / mixed.std()
