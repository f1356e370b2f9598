"""A simulated E4."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .. import e4
from ..events import Chunk, Floats, Mark
from .script import DEVICE, SCRIPT, SCRIPT_S, stress_at

_PULSE, _EDA, _TEMPERATURE, _ACCELERATION = (
    replace(stream, device=DEVICE) for stream in (e4.PULSE, e4.EDA, e4.TEMPERATURE, e4.ACCELERATION)
)


def simulate(start: float, seed: int = 0) -> Iterator[Chunk | Mark]:
    """One person who goes through the script again and again, with a mark where each phase starts."""
    rng = np.random.default_rng(seed)
    resting_bpm, resting_us, resting_c = rng.uniform(62, 72), rng.uniform(1.0, 3.0), rng.uniform(32.5, 34)
    for begin in itertools.count(start, SCRIPT_S):
        yield Chunk.regular(_PULSE, begin, _pulse(rng, resting_bpm))
        yield Chunk.regular(_EDA, begin, _conductance(rng, resting_us))
        yield Chunk.regular(_TEMPERATURE, begin, _temperature(rng, resting_c))
        yield Chunk.regular(_ACCELERATION, begin, _acceleration(rng))
        yield from (Mark(begin + from_s, f"simulated {phase}") for phase, from_s in SCRIPT)


def _stress(rate_hz: float, rise_s: float, fall_s: float) -> tuple[Floats, Floats]:
    """The script's sample times, and how stressed the body is at each, from 0 to 1."""
    times = np.arange(int(SCRIPT_S * rate_hz)) / rate_hz
    return times, stress_at(times, rise_s, fall_s)


def _wander(rng: np.random.Generator, times: Floats, period_s: float) -> Floats:
    knots = np.arange(0, SCRIPT_S + period_s, period_s)
    return np.interp(times, knots, rng.normal(size=len(knots)))


def _pulse(rng: np.random.Generator, resting_bpm: float) -> Floats:
    times, stress = _stress(_PULSE.rate_hz, 12, 25)
    breathing = np.sin(2 * np.pi * 0.23 * times)
    bpm = resting_bpm + 26 * stress + (3.5 - 2.5 * stress) * breathing + 1.5 * _wander(rng, times, 8)
    phase = 2 * np.pi * np.cumsum(bpm / 60) / _PULSE.rate_hz
    wave = np.sin(phase) + 0.4 * np.sin(2 * phase) + 0.12 * np.sin(3 * phase)
    return (50 - 22 * stress) * wave + rng.normal(0, 1, len(times))


def _conductance(rng: np.random.Generator, resting_us: float) -> Floats:
    times, stress = _stress(_EDA.rate_hz, 5, 8)
    per_minute = 0.4 + 10 * stress
    bursts = (rng.random(len(times)) < per_minute / 60 / _EDA.rate_hz) * rng.uniform(0.3, 1, len(times))
    response = np.exp(-times[:160] / 5) - np.exp(-times[:160] / 0.8)
    phasic = np.convolve(bursts * (0.02 + 0.15 * stress), response)[: len(times)]
    tonic = 1 + 0.7 * _stress(_EDA.rate_hz, 70, 60)[1] - 0.02 * times / SCRIPT_S
    steps = resting_us * (tonic + phasic) / e4.EDA_STEP_US + rng.normal(0, 0.7, len(times))
    return steps.round() * e4.EDA_STEP_US


def _temperature(rng: np.random.Generator, resting_c: float) -> Floats:
    times, stress = _stress(_TEMPERATURE.rate_hz, 120, 80)
    return (resting_c - 0.5 * stress + 0.01 * _wander(rng, times, 5)).round(2)


def _acceleration(rng: np.random.Generator) -> Floats:
    times, stress = _stress(_ACCELERATION.rate_hz, 5, 5)
    fidgeting = _wander(rng, times, 2) > 1.7 - 0.9 * stress
    sway = np.column_stack([_wander(rng, times, 0.3) for _ in range(3)]) * 0.04 * fidgeting[:, None]
    g = np.array((0.3, -0.2, 0.93)) + sway + rng.normal(0, 0.003, sway.shape)
    return (g * e4.COUNTS_PER_G).round() / e4.COUNTS_PER_G
