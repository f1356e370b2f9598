"""The one path from events to estimates, for live running, replay and evaluation alike."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache, partial

from ..devices.events import Chunk, Event, SetBaseline, Tick
from ..devices.simulator import script as simulator
from . import fusion
from .estimate import DIGITS, SCHEMA, Estimate, Reading
from .features import Signal, Status
from .model import AXES, Model
from .wearable.baseline import Baseline, CalmRule, fixed_rule
from .wearable.extractor import Extractor
from .wearable.quality import NO_MEASURES, NO_SIGNAL

log = logging.getLogger(__name__)

_EXERCISING = "exercise dominates, and hides arousal and valence; they return at rest"


def _warn_of_empty_rest(rest: SetBaseline) -> None:
    log.warning("The rest from %g to %g s had no good signal: the running baseline stays.", rest.from_s, rest.to_s)


class Engine:
    """Follows one person. It has no threads, sockets or wall clock: the same events give the same estimates."""

    def __init__(self, model: Model, person: str, rule: CalmRule | None = None) -> None:
        self._model, self._person = model, person
        self._extractor, self._baseline = Extractor(), Baseline(rule or fixed_rule(), _warn_of_empty_rest)
        self._skill = cache(partial(fusion.skill, model.header.card))
        self._caveat = model.header.card.caveat
        self._devices: set[str] = set()
        self._trust = 1.0
        self._fused = fusion.Fused()
        self._second = 0
        self._window: tuple[Signal, list[float], list[float]] = (NO_SIGNAL, [], [])

    def run(self, events: Iterable[Event]) -> Iterator[Estimate]:
        for event in events:
            if isinstance(event, Chunk):
                if event.stream.device not in self._devices:
                    self._meet(event.stream.device)
                self._extractor.push(event)
            elif isinstance(event, Tick):
                yield from self._tick(event)
            elif isinstance(event, SetBaseline):
                self._baseline.expect_rest(event)

    def _meet(self, device: str) -> None:
        self._devices.add(device)
        card = self._model.header.card
        if device == simulator.DEVICE:
            self._caveat, self._trust = f"simulated signals; {card.caveat}", fusion.UNTESTED_DEVICE
        elif device not in card.devices:
            self._caveat, self._trust = f"not tested on {device}; {card.caveat}", fusion.UNTESTED_DEVICE

    def _tick(self, tick: Tick) -> Iterator[Estimate]:
        times: list[float] = tick.times.tolist()
        if tick.origin is None:
            yield from (self._estimate(time, 0.0) for time in times)
            return
        elapsed_s = [round(time - tick.origin, 3) for time in times]
        # Every second is worked through, ticked or not, so that the baseline does not depend on the tick rate.
        first = self._second + 1
        seconds = range(first, int(elapsed_s[-1]) + 1)
        windows = self._windows(tick.origin, seconds) if seconds else []
        for time, elapsed in zip(times, elapsed_s, strict=True):
            if int(elapsed) > self._second:
                self._second = int(elapsed)
                self._window = windows[self._second - first]
            yield self._estimate(time, elapsed)

    def _windows(self, origin: float, seconds: range) -> list[tuple[Signal, list[float], list[float]]]:
        features = self._baseline.apply(self._extractor.at(origin, seconds))
        prediction = self._model.predict(features)
        classes, axes = prediction.classes.round(DIGITS).tolist(), prediction.axes.round(DIGITS).tolist()
        return list(zip(features.signals, classes, axes, strict=True))

    def _estimate(self, time: float, elapsed: float) -> Estimate:
        signal, probabilities, axes = self._window
        reading = Reading(
            signal.status, signal.reason, round(signal.quality, 3), self._model.id, self._caveat, None, None, None,
            dict(signal.measures or NO_MEASURES),
        )  # fmt: skip
        votes: list[list[fusion.Vote]] = [[], []]
        if signal.status is Status.OK:
            reading.classes = dict(zip(self._model.header.classes, probabilities, strict=True))
            if reading.classes.get("exercise") == max(probabilities):
                reading.reason = _EXERCISING
            else:
                reading.arousal, reading.valence = axes
                trust = signal.quality * self._trust
                votes = [
                    [fusion.Vote(value, trust * self._skill(axis, signal.sensors))]
                    for axis, value in zip(AXES, axes, strict=True)
                ]
        _, arousal, valence, confidence = self._fused = fusion.fuse(self._fused, time, *votes)
        return Estimate(
            schema=SCHEMA,
            person=self._person,
            time=round(time, 3),
            elapsed=elapsed,
            arousal=None if arousal is None else round(arousal, DIGITS),
            valence=None if valence is None else round(valence, DIGITS),
            confidence=round(confidence, 3),
            quadrants=None if arousal is None or valence is None else fusion.quadrants(arousal, valence),
            emotions=None,
            modalities={"wearable": reading},
        )
