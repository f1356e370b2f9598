"""Estimates from samples that a program has got by itself."""

import math
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ...devices import plugins
from ...devices.errors import MonitorError
from ...devices.events import Chunk, Stream, Tick
from ...devices.ticks import BLOCK_S, SOUND_BLOCK_S
from ...models.estimate import Estimate
from ...models.modalities import USES, Modality
from ..run import Source, open_person, rest_of
from .choices import Choices, settled

_LONGEST_S = 86_400


class Feed:
    """One person's. It has no thread or clock: the same calls give the same estimates, which are those of `replay`."""

    def __init__(self, *modalities: Literal["wearable", "eeg", "voice"], **choices: Unpack[Choices]) -> None:
        if not modalities or not {*modalities} <= {*Modality}:
            raise MonitorError(f"Name one or more of: {', '.join(Modality)}.")
        chosen = [modality for modality in Modality if modality in modalities]
        config, options, _ = settled(choices, Choices)
        self._running = open_person(Source("feed", (), chosen, config), options)
        if rest := rest_of(options.baseline, chosen):
            self._running.handle(rest)
        self._kinds = {kind for modality in chosen for kind in USES[modality]}
        self._rate_hz = config.rate_hz
        self._block = int((SOUND_BLOCK_S if Modality.VOICE in chosen else BLOCK_S) * config.rate_hz)
        self._waiting: list[Chunk] = []
        self._ends: dict[Stream, float] = {}
        self._origin, self._ticked = math.inf, 0

    def push(self, stream: Stream, times: ArrayLike, values: ArrayLike) -> None:
        """`times` (n,) are seconds on one clock for all streams, and `values` (n,) or (n, channels). It copies them."""
        if not (chunk := plugins.checked(stream, times, values)):
            return
        if (stream := chunk.stream).kind not in self._kinds:
            raise MonitorError(f"This feed's modalities have no use for {stream.kind}.")
        if chunk.time <= (end := self._ends.get(stream, -math.inf)):
            raise MonitorError(f"{stream.kind} has been pushed up to {end}, and these samples start at {chunk.time}.")
        self._ends[stream] = float(chunk.times[-1])
        self._waiting.append(chunk)
        if not self._ticked:
            self._origin = min(self._origin, chunk.time)

    def until(self, time: float) -> list[Estimate]:
        """The estimates that have fallen due by `time`. Push every stream up to there first."""
        if not self._ends:
            return []
        if not abs(time - self._origin - self._ticked / self._rate_hz) <= _LONGEST_S:
            raise MonitorError(f"{time} is over a day from the last tick. Give it on the clock of the samples' times.")
        due, found = math.floor((time - self._origin + 1e-6) * self._rate_hz), list[Estimate]()
        while self._ticked < due:
            counts = np.arange(self._ticked + 1, min(due, self._ticked + self._block) + 1)
            times, self._ticked = self._origin + counts / self._rate_hz, int(counts[-1])
            for part in filter(None, (chunk.between(-math.inf, times[-1]) for chunk in self._waiting)):
                self._running.handle(part)
            self._waiting = [rest for chunk in self._waiting if (rest := chunk.between(times[-1], math.inf))]
            found += self._running.handle(Tick(times, self._origin))
        return found
