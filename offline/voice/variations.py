"""A clip as other circumstances would have given it: other speech before it, a room, noise, another microphone."""

from collections.abc import Sequence

import numpy as np

from ...devices.audio import RATE_HZ
from ...devices.events import Floats

TEST_SNR_DB = 10.0


def with_test_noise(samples: Floats, rng: np.random.Generator) -> Floats:
    """White or pink noise, TEST_SNR_DB under the clip's mean power."""
    return _plus(samples, _coloured(len(samples), rng.choice((0.0, 0.5)), rng), TEST_SNR_DB)


def varied(samples: Floats, alike: Sequence[Floats], others: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """For training. `alike` are clips of the same speaker and emotion, and `others` any, for a babble."""

    def pause() -> Floats:
        return np.zeros(int(rng.uniform(0, 0.6) * RATE_HZ))

    before = [alike[int(rng.integers(len(alike)))], pause()] if rng.random() < 0.5 else []
    samples = np.concatenate((pause(), *before, samples, pause()))
    size = 1 << (len(samples) + RATE_HZ // 2).bit_length()
    response = _microphone(size, rng) * (np.fft.rfft(_room(rng), size) if rng.random() < 0.4 else 1.0)
    samples = np.fft.irfft(np.fft.rfft(samples, size) * response)[: len(samples)]
    if rng.random() < 0.25:
        return samples
    if rng.random() < 0.2:
        voices = (np.resize(others[int(at)], len(samples)) for at in rng.integers(len(others), size=8))
        babble = np.sum([np.roll(one, rng.integers(len(one))) / (one.std() + 1e-9) for one in voices], 0)
        return _plus(samples, babble, rng.uniform(14, 30))
    return _plus(samples, _coloured(len(samples), rng.uniform(-0.1, 1), rng), rng.uniform(5, 30))


def _microphone(size: int, rng: np.random.Generator) -> Floats:
    """A few dB of tilt and ripple, and sometimes the band of a telephone or a Bluetooth headset."""
    hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    gain = 10 ** (np.interp(hz, (0, 200, 600, 1500, 3500, 8000), rng.normal(0, 3, 6)) / 20)
    if rng.random() < 0.15:
        gain *= np.interp(hz, (100, 300, 3400, 3900), (0, 1, 1, 0))
    return gain


def _room(rng: np.random.Generator) -> Floats:
    """The direct sound, and a tail that falls by 60 dB in 0.15 to 0.7 s."""
    times = np.arange(RATE_HZ // 2) / RATE_HZ
    tail = rng.normal(size=len(times)) * 10 ** (-3 * times / rng.uniform(0.15, 0.7)) * (times > 0.003)
    return (times == 0) + tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-12, 2) / 20)


def _coloured(count: int, slope: float, rng: np.random.Generator) -> Floats:
    """Noise whose amplitude falls with this power of the frequency: 0 is white, 0.5 pink and 1 brown."""
    size = 1 << count.bit_length()
    hz = np.fft.rfftfreq(size, 1 / RATE_HZ).clip(50)
    return np.fft.irfft(np.fft.rfft(rng.normal(size=size)) / hz**slope)[:count]


def _plus(samples: Floats, noise: Floats, snr_db: float) -> Floats:
    return samples + noise * (samples.std() / noise.std() * 10 ** (-snr_db / 20))
