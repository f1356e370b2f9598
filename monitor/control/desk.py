"""What a running monitor does when it is asked. Each method's arguments are a request's, and it returns the reply."""

import logging
import math
import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ...devices.errors import MonitorError
from ...devices.events import Event, Mark, Rating, SetBaseline
from ...models.estimate import Estimate
from ...models.feelings import FEELINGS, standard_label
from ...models.modalities import SHORTEST_BASELINE_S, Modality
from ...models.model import Model
from ...models.ratings import on_axis, scale_of
from ...models.runtime import Device
from ...models.wearable.baseline import EVERY_S
from ..choice import doubt_about, refuse_unused
from ..running import Asked, Running

log = logging.getLogger(__name__)

Reply = dict[str, Any]
_Seconds = Annotated[float, Field(ge=1, le=86_400)]
RATED_S, ANSWER_S = 120.0, 120.0
"""How far back a rating reaches by default, and for how long a prompt waits."""
_ROLLBACKS = 3
_NEVER = SetBaseline(1e12, 1e12)
_LONGEST_MARK = 1000


class Desk:
    def __init__(self, running: Running, command: str, now: Callable[[], float], device: Device, scale: str) -> None:
        self._running, self._command, self._now, self._device, self._scale = running, command, now, device, scale
        self._replaced: deque[Model] = deque(maxlen=_ROLLBACKS)
        self._swapping = threading.Lock()
        self._resting: list[Modality] = []

    def status(self) -> Reply:
        running, recorder = self._running, self._running.recorder
        with running.turn:
            latest = self._latest()
            asked = self._asked()
            return {
                "pid": os.getpid(),
                "command": self._command,
                "person": running.person,
                "elapsed": latest.elapsed,
                "session": str(recorder.folder.resolve()) if recorder else None,
                "recording": bool(recorder and not recorder.problem),
                "recording_stopped": recorder and recorder.problem,
                "models": {modality.value: model.id for modality, model in running.models.items()},
                "rollback": self._replaced[-1].id if self._replaced else None,
                "rating_scale": self._scale,
                "prompt": asked and asked._asdict(),
                "estimate": latest,
            }

    def model(self, modality: Modality) -> bytes:
        """The running one's file, whatever has become of the original."""
        if modality not in self._running.models:
            raise MonitorError(f"The monitor of {self._running.person} has no {modality}.")
        return self._running.models[modality].content

    def mark(self, text: str) -> Reply:
        if not text.strip() or len(text) > _LONGEST_MARK:
            raise MonitorError(f"A mark needs a text of 1 to {_LONGEST_MARK} characters.")
        self._latest()
        return self._note(Mark(self._now(), text))

    def rate(
        self,
        valence: float | None = None,
        arousal: float | None = None,
        emotion: str | None = None,
        scale: str | None = None,
        last_s: _Seconds = RATED_S,
    ) -> Reply:
        """An answer to a prompt is about the time before that prompt, not about the time that answering took."""
        ends, emotion = scale_of(scale or self._scale), standard_label(emotion) if emotion else None
        if emotion and emotion not in FEELINGS:
            raise MonitorError(f"{emotion!r} is not one of: {', '.join(FEELINGS)}.")
        if (valence, arousal, emotion) == (None, None, None):
            raise MonitorError("A rating needs --valence and --arousal, or --emotion.")
        axes = on_axis("arousal", arousal, ends), on_axis("valence", valence, ends)
        self._latest()
        asked, self._running.asked = self._asked(), None
        time = asked.time if asked else self._now()
        return self._note(Rating(time, time - last_s, *axes, emotion, ends)) | {"last_s": last_s}

    def rest(self, seconds: _Seconds, reading: bool) -> Reply:
        """A rest for the wearable and the EEG, or a reading aloud for the voice, which starts now."""
        modalities = [modality for modality in self._running.models if (modality is Modality.VOICE) == reading]
        if seconds < (shortest_s := max((SHORTEST_BASELINE_S[modality] for modality in modalities), default=math.inf)):
            raise MonitorError(f"A baseline for {' and '.join(modalities)} takes at least {shortest_s} s.")
        with self._running.turn:
            if not (elapsed_s := self._latest().elapsed):
                raise MonitorError("No samples have arrived yet. Wait until `wer-monitor status` shows a signal.")
            from_s = math.ceil(elapsed_s)
            step_s = EVERY_S if Modality.WEARABLE in modalities else 1
            to_s = math.ceil((from_s + seconds) / step_s) * step_s
            self._resting = modalities
            self._running.handle(SetBaseline(from_s, to_s, tuple(modalities)))
        return {"from_s": from_s, "to_s": to_s}

    def end_rest(self, cancel: bool) -> Reply:
        """Says for each modality whether the rest gave a baseline, and keeps those that it did."""
        running, modalities, self._resting = self._running, self._resting, []
        with running.turn:
            found = {modality.value: running.engine.tracks[modality].extractor.rested() for modality in modalities}
            if cancel and modalities:
                running.handle(SetBaseline(_NEVER.from_s, _NEVER.to_s, tuple(modalities)))
        if running.baselines:
            for baseline in filter(None, found.values()):
                running.baselines.keep(baseline)
        return {"good": {name: bool(baseline) for name, baseline in found.items()}, "kept": bool(running.baselines)}

    def swap(self, path: Path) -> Reply:
        """Loading a model checks it against its stored examples, which also warms it up."""
        with self._swapping:
            model = Model(path, self._device)
            refuse_unused(model, list(self._running.models))
            self._running.engine.tracks[model.modality].check(model)
            if (old := self._running.models[model.modality]).id != model.id:
                self._replaced.append(self._running.swap(model))
            return self._swapped(old, model)

    def rollback(self) -> Reply:
        with self._swapping:
            if not self._replaced:
                raise MonitorError(
                    f"There is no swap to undo. The last {_ROLLBACKS} can be; else swap a model's file in."
                )
            model = self._replaced.pop()
            return self._swapped(self._running.swap(model), model)

    def _swapped(self, old: Model, new: Model) -> Reply:
        if old.id != new.id:
            log.info("%s has taken over from %s.", new.id, old.id)
        doubt = doubt_about(new, self._running.person)
        if not any(skill.axes for skill in new.header.card.skills):
            doubt = f"{new.id} has not been shown to beat chance, so it stays out of the fused values."
        return {"old": old.id, "new": new.id, "doubt": doubt}

    def _note(self, event: Event) -> Reply:
        """It is on the disk by the time of the reply."""
        running = self._running
        running.handle(event)
        time = getattr(event, "time", 0.0)
        elapsed_s = None if running.origin is None else round(time - running.origin, 1)
        return {"elapsed": elapsed_s, "stored": bool(running.recorder and running.recorder.sync())}

    def _latest(self) -> Estimate:
        """The clock starts with the first tick."""
        running = self._running
        with running.turn:
            running.turn.wait_for(lambda: running.latest, 10.0)
        if running.latest is None:
            raise MonitorError("The monitor has not given an estimate yet. Try again in a moment.")
        return running.latest

    def _asked(self) -> Asked | None:
        asked = self._running.asked
        return asked if asked and self._now() - asked.time < ANSWER_S else None
