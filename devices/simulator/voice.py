"""A simulated speaker: babbled phrases from a glottal source and moving formants, with pauses between them."""

from collections.abc import Iterator

import numpy as np

from .. import audio
from ..events import Chunk, Floats
from .script import DEVICE, SCRIPT_S, stress_at

_STREAM = audio.stream(DEVICE)
_RATE_HZ = audio.RATE_HZ
_HOP = 160
_CHUNK = _RATE_HZ // 2
_BINS_HZ = np.fft.rfftfreq(2 * _HOP, 1 / _RATE_HZ)
_TAPER = np.hanning(2 * _HOP + 1)[:-1]
_VOWELS_HZ = np.array(
    [(730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2950), (570, 840, 2410), (320, 870, 2240), (660, 1720, 2410)]
)
_CONSONANTS_HZ = np.array([(250, 900, 2200), (250, 1700, 2600), (280, 2000, 2500), (340, 1200, 2700)])
_ROOM_NOISE = 1e-4


def simulate(start: float, seed: int = 0) -> Iterator[Chunk]:
    """One person who talks through the script again and again: higher, louder, faster and harsher under stress."""
    rng = np.random.default_rng([seed, 2])
    resting_hz, done = rng.uniform(105, 125), 0
    while True:
        stress = float(stress_at(np.array(done / _RATE_HZ % SCRIPT_S), 4, 8))
        sound = np.concatenate((_phrase(rng, resting_hz, stress), np.zeros(int(rng.uniform(0.3, 1.2) * _RATE_HZ))))
        sound += _ROOM_NOISE * (rng.random(len(sound)) - 0.5)
        for first in range(0, len(sound), _CHUNK):
            values = sound[first : first + _CHUNK, None]
            yield Chunk(_STREAM, start + np.arange(done, done + len(values)) / _RATE_HZ, values)
            done += len(values)


def _phrase(rng: np.random.Generator, resting_hz: float, stress: float) -> Floats:
    """Syllables of a consonant and a vowel. Each has three knots: closure, and the vowel's start and end."""
    syllables = int(rng.integers(7, 14))
    steps = rng.uniform(0.7, 1.4, (syllables, 3)) * np.array((6, 5, 11)) * (1.1 - 0.2 * stress)
    knots = steps.ravel().cumsum()
    hops = np.arange(int(knots[-1]) + 6)

    def course(consonants: Floats | float, vowels: Floats, edge: float | None = None) -> Floats:
        values = np.column_stack(np.broadcast_arrays(consonants, vowels, vowels)).ravel()
        places: Floats = np.concatenate(([0], knots, hops[-1:]))
        return np.interp(hops, places, np.pad(values, 1, "edge") * _ends(len(values), edge))

    consonants, vowels = rng.choice(_CONSONANTS_HZ, syllables), rng.choice(_VOWELS_HZ, syllables)
    vowels = vowels * (1 + stress * np.array((0.25, 0.05, 0)))
    formants_hz = [course(consonants[:, index], vowels[:, index]) for index in range(3)]
    hisses, accents = rng.random(syllables) < 0.3, rng.normal(size=syllables)
    voicing = course(np.where(hisses, 0, 0.15), np.exp((0.1 + 0.3 * stress) * accents), edge=0)
    hissing = course(np.where(hisses, 0.04, 0.0), np.zeros(syllables), edge=0)
    accent = np.interp(hops, knots[2::3] - 4, accents)
    pitch_hz = resting_hz * 2 ** (1.1 * stress + (0.05 + 0.17 * stress) * accent + 0.1 - 0.25 * hops / len(hops))

    tract = np.ones((len(hops), len(_BINS_HZ)), complex)
    for centre_hz, width_hz in zip((*formants_hz, 3500.0, 4500.0), (90, 110, 160, 250, 300), strict=True):
        centre = np.reshape(centre_hz, (-1, 1))
        tract *= centre**2 / (centre**2 - _BINS_HZ**2 + 1j * width_hz * _BINS_HZ)
    # A pressed voice closes its folds sharply, and so keeps more of its upper harmonics.
    tract /= 1 + 1j * _BINS_HZ / (400 + 3000 * stress)
    tract *= (1j * _BINS_HZ) / (1j * _BINS_HZ + 60 + 700 * stress)
    cycles = np.repeat(pitch_hz * (1 + 0.008 * rng.normal(size=len(hops))), _HOP).cumsum() / _RATE_HZ
    voiced = _filtered(cycles % 1 - 0.5 + 0.03 * (rng.random(len(cycles)) - 0.5), tract * voicing[:, None])
    hiss = _filtered(rng.random(len(cycles)) - 0.5, hissing[:, None] * np.interp(_BINS_HZ, (2500, 5000), (0, 12)))
    sound = voiced / voiced.std() + hiss
    return sound * (0.08 + 0.4 * stress) / np.abs(sound).max()


def _ends(count: int, edge: float | None) -> Floats:
    return np.pad(np.ones(count), 1, constant_values=1 if edge is None else edge)


def _filtered(source: Floats, responses: np.typing.NDArray[np.inexact]) -> Floats:
    """Through a filter that changes with every hop: `responses` is (hops, bins). Overlapping frames are added."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(source, (0, _HOP)), 2 * _HOP)[::_HOP]
    shaped = np.fft.irfft(np.fft.rfft(frames * np.sqrt(_TAPER)) * responses) * np.sqrt(_TAPER)
    return (shaped[:, :_HOP] + np.roll(shaped[:, _HOP:], 1, 0)).ravel()
