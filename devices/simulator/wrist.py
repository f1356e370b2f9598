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
_PHASES = {from_s: phase for phase, from_s in SCRIPT}
_RESPONSE = np.exp(-np.arange(160) / _EDA.rate_hz / 5) - np.exp(-np.arange(160) / _EDA.rate_hz / 0.8)


def simulate(start: float, seed: int = 0, piece_s: int = SCRIPT_S) -> Iterator[Chunk | Mark]:
    """One person who goes through the script again and again, with a mark where each phase starts."""
    wrist = _Wrist(np.random.default_rng(seed))
    sensors = {_PULSE: wrist.pulse, _EDA: wrist.skin, _TEMPERATURE: wrist.temperature, _ACCELERATION: wrist.motion}
    for from_s in itertools.count(0, piece_s):
        for stream, sense in sensors.items():
            times = from_s + np.arange(int(piece_s * stream.rate_hz)) / stream.rate_hz
            yield Chunk.regular(stream, start + from_s, sense(times))
        for second in range(from_s, from_s + piece_s):
            if phase := _PHASES.get(second % SCRIPT_S):
                yield Mark(start + second, f"simulated {phase}")


def _stress(times: Floats, rise_s: float, fall_s: float) -> Floats:
    return stress_at(times % SCRIPT_S, rise_s, fall_s)


class _Wrist:
    """Each sensor's samples at `times`, in seconds since the start. They go on from where its last ones ended."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._resting_bpm, self._resting_us = rng.uniform(62, 72), rng.uniform(1.0, 3.0)
        self._resting_c = rng.uniform(32.5, 34)
        self._phase, self._fading = 0.0, np.zeros(len(_RESPONSE) - 1)
        self._wandered: dict[str, float] = {}

    def _wander(self, name: str, times: Floats, period_s: float) -> Floats:
        knots = times[0] + np.arange(0, np.ceil(times[-1] - times[0]) + period_s, period_s)
        heights = self._rng.normal(size=len(knots))
        heights[0] = self._wandered.get(name, heights[0])
        values = np.interp(times, knots, heights)
        self._wandered[name] = values[-1]
        return values

    def pulse(self, times: Floats) -> Floats:
        stress, breathing = _stress(times, 12, 25), np.sin(2 * np.pi * 0.23 * times)
        bpm = self._resting_bpm + 26 * stress + (3.5 - 2.5 * stress) * breathing + 1.5 * self._wander("bpm", times, 8)
        phase = self._phase + 2 * np.pi * np.cumsum(bpm / 60) / _PULSE.rate_hz
        self._phase = phase[-1] % (2 * np.pi)
        wave = np.sin(phase) + 0.4 * np.sin(2 * phase) + 0.12 * np.sin(3 * phase)
        return (50 - 22 * stress) * wave + self._rng.normal(0, 1, len(times))

    def skin(self, times: Floats) -> Floats:
        rng, stress = self._rng, _stress(times, 5, 8)
        per_minute = 0.4 + 10 * stress
        bursts = (rng.random(len(times)) < per_minute / 60 / _EDA.rate_hz) * rng.uniform(0.3, 1, len(times))
        responses = np.convolve(bursts * (0.02 + 0.15 * stress), _RESPONSE)
        responses[: len(self._fading)] += self._fading
        phasic, self._fading = np.split(responses, [len(times)])
        tonic = 1 + 0.7 * _stress(times, 70, 60) - 0.02 * (times % SCRIPT_S) / SCRIPT_S
        steps = self._resting_us * (tonic + phasic) / e4.EDA_STEP_US + rng.normal(0, 0.7, len(times))
        return steps.round() * e4.EDA_STEP_US

    def temperature(self, times: Floats) -> Floats:
        return (self._resting_c - 0.5 * _stress(times, 120, 80) + 0.01 * self._wander("warmth", times, 5)).round(2)

    def motion(self, times: Floats) -> Floats:
        fidgeting = self._wander("fidgeting", times, 2) > 1.7 - 0.9 * _stress(times, 5, 5)
        sway = np.column_stack([self._wander(axis, times, 0.3) for axis in "xyz"]) * 0.04 * fidgeting[:, None]
        g = np.array((0.3, -0.2, 0.93)) + sway + self._rng.normal(0, 0.003, sway.shape)
        return (g * e4.COUNTS_PER_G).round() / e4.COUNTS_PER_G
