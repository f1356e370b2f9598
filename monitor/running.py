"""The engine of a run, with its recording. Whichever thread an event comes from, both get it in the same order."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..devices.errors import MonitorError
from ..devices.events import Chunk, Event, Mark, SetBaseline, Stream, Swap, Tick
from ..devices.session.encoder import Given
from ..devices.session.layout import PROMPT, Heard
from ..devices.session.recorder import Recorder
from ..models.batching import Work, alone
from ..models.engine import Engine, Shelf
from ..models.estimate import Estimate
from ..models.features import Extractor
from ..models.modalities import Modality
from ..models.model import Model
from .baselines import Baselines
from .prompts import Schedule

log = logging.getLogger(__name__)

_TICK_WAIT_S = 1.2


class Asked(NamedTuple):
    time: float
    text: str


class Running:
    def __init__(
        self,
        person: str,
        opened: Sequence[tuple[Model, Extractor]],
        heard: list[Heard],
        shelf: Shelf,
    ) -> None:
        """The voice's extractor appends its windows to `heard`. `shelf` has the models of a session's own swaps."""
        self.person, self._heard, self._shelf = person, heard, shelf
        models, extractors = [model for model, _ in opened], {model.modality: one for model, one in opened}
        self.engine = Engine(models, person, extractors, self._take_down)
        self.classes = {model.id: model.header.classes for model in models}
        """Of each model that has run."""
        self.recorder: Recorder | None = None
        self.baselines: Baselines | None = None
        self.schedule = Schedule(())
        self.asked: Asked | None = None
        """The latest prompt, until it is answered."""
        self.latest: Estimate | None = None
        self.origin: float | None = None
        self.ended: str | None = None
        """Why there are no more estimates. Other people of the run may go on."""
        self.watchers: tuple[Callable[[Event, list[Estimate]], None], ...] = ()
        """They see each event, and the estimates that it gave."""
        self.turn = threading.Condition()
        """Held around each event, and notified after each tick."""
        self._ready: Model | None = None
        self._rest: SetBaseline | None = None
        self._streams: set[Stream] = set()

    @property
    def models(self) -> Mapping[Modality, Model]:
        return {modality: track.model for modality, track in self.engine.tracks.items()}

    def handle(self, event: Event) -> list[Estimate]:
        if isinstance(event, Tick):
            return alone(self.tick(event))
        with self.turn:
            self.engine.take(event)
            self._pass_on(event, [])
            if self.baselines and isinstance(event, Chunk) and event.stream not in self._streams:
                self._streams.add(event.stream)
                for stored in self.baselines.meet(event.stream):
                    self.handle(stored)
        return []

    def tick(self, tick: Tick) -> Work[list[Estimate]]:
        with self.turn:
            estimates = yield from self.engine.tick(tick)
            self._pass_on(tick, estimates)
            self.latest, self.origin = estimates[-1], tick.origin
            self._prompt(self.latest)
            self.turn.notify_all()
            return estimates

    def _pass_on(self, event: Event, estimates: list[Estimate]) -> None:
        if self.recorder:
            for heard in self._heard:
                self.recorder.add(heard)
            self._heard.clear()
            self.recorder.add(Given(event, estimates) if isinstance(event, Tick) else event)
        for watcher in self.watchers:
            watcher(event, estimates)

    def keep(self, left: Iterable[object]) -> None:
        """The samples and markers among what was still waiting when the run ended go into the session."""
        for event in left:
            if self.recorder and isinstance(event, Chunk | Mark):
                self.recorder.add(event)

    def rest(self, rest: SetBaseline) -> None:
        """The one that the user has named in advance."""
        self._rest = rest
        self.handle(rest)

    def finish(self) -> None:
        """Their events are over."""
        self.ended = "Their run has reached its end."
        if self.latest is None:
            raise MonitorError("There was less than one tick of signal, so there are no estimates.")
        if self._rest and self._rest.to_s > (end_s := self.latest.elapsed):
            log.warning("The signal ended at %g s, before the rest did, so --baseline had no effect.", end_s)

    def swap(self, model: Model) -> Model:
        """Just after a tick, where there is most time until the next. Returns the model that it has replaced."""
        with self.turn:
            self.turn.wait(_TICK_WAIT_S)
            old, self._ready = self.models[model.modality], model
            self.handle(Swap(model.id))
            return old

    def ask(self, time: float, text: str) -> None:
        """For a rating."""
        self.asked = Asked(time, text)
        self.handle(Mark(time, PROMPT + text))

    def _take_down(self, model_id: str) -> Model:
        model, self._ready = self._ready or self._shelf(model_id), None
        self.classes[model.id] = model.header.classes
        if self.recorder:
            self.recorder.keep_model(model.id, model.content)
        return model

    def _prompt(self, estimate: Estimate) -> None:
        if text := self.schedule.due(estimate.elapsed):
            self.ask(estimate.time, text)
            log.warning("%s Answer with: wer-monitor rate", text)
