"""What a running monitor does when it is asked. Each method's arguments are a request's, and it returns the reply."""

import logging
import os
import secrets
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ...devices.errors import MonitorError
from ...devices.events import Event, Mark, Rating
from ...models.estimate import Estimate
from ...models.feelings import FEELINGS, standard_label
from ...models.modalities import Modality
from ...models.model import BUNDLED, Model
from ...models.ratings import on_axis, scale_of
from ...models.runtime import Device
from ..choice import default_files, doubt_about, named, refuse_unused
from ..dashboard.history import History
from ..prompts import QUESTION
from ..run import Source
from ..running import Asked, Running
from .address import Address
from .guide import Guide

log = logging.getLogger(__name__)

Reply = dict[str, Any]
_Seconds = Annotated[float, Field(ge=1, le=86_400)]
RATED_S, ANSWER_S = 120.0, 120.0
"""How far back a rating reaches by default, and for how long a prompt waits."""
_ROLLBACKS = 3
_TRIAL_S = 60
_loader = ThreadPoolExecutor(1, "loader")
"""Each further thread that loaded models would keep a heap of its own."""
_LONGEST_MARK = 1000


class Desk:
    """One person's."""

    def __init__(self, running: Running, source: Source, device: Device) -> None:
        assert source.now
        self.running, self.person, self.history = running, running.person, History()
        self._command, self._now, self._scale = source.command, source.now, source.config.rating_scale
        self._device = device
        self.address: Address | None = None
        self.token = secrets.token_urlsafe(32)
        """Of the participant's page."""
        self._replaced: deque[Model] = deque(maxlen=_ROLLBACKS)
        self._swapping = threading.Lock()
        self._guide: Guide | None = None
        running.watchers += (self.history,)

    def status(self) -> Reply:
        running, recorder = self.running, self.running.recorder
        with running.turn:
            latest = self._latest()
            asked = self._asked()
            return {
                "pid": os.getpid(),
                "command": self._command,
                "url": self.address and self.address.url,
                "websocket": self.address and self.address.websocket,
                "participant_url": self.address and self.address.page(self.token),
                "person": running.person,
                "elapsed": latest.elapsed,
                "session": str(recorder.folder.resolve()) if recorder else None,
                "recording": bool(recorder and not recorder.problem),
                "recording_stopped": recorder and recorder.problem,
                "models": {modality.value: model.id for modality, model in running.models.items()},
                "rollback": self._replaced[-1].id if self._replaced else None,
                "rating_scale": "{:g}:{:g}".format(*scale_of(self._scale)),
                "prompt": asked and asked._asdict(),
                "baseline": self._guide and self._guide.state,
                "estimate": latest,
            }

    def model(self, modality: Modality) -> bytes:
        """The running one's file, whatever has become of the original."""
        if modality not in self.running.models:
            raise MonitorError(f"The monitor of {self.running.person} has no {modality}.")
        return self.running.models[modality].content

    def models(self) -> list[str]:
        """What is at hand to swap in."""
        bundled = [name for name in BUNDLED if name.partition("-")[0] in self.running.models]
        return [*map(str, sorted(Path().glob("*.onnx"))), *bundled, *map(str, default_files())]

    def prompt(self, text: Annotated[str, Field(min_length=1, max_length=500)] = QUESTION) -> Reply:
        self._latest()
        self.running.ask(self._now(), text)
        return {"text": text}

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
        asked, self.running.asked = self._asked(), None
        time = asked.time if asked else self._now()
        return self._note(Rating(time, time - last_s, *axes, emotion, ends)) | {"last_s": last_s}

    def baseline(self, rest_s: _Seconds, reading_s: Annotated[float, Field(ge=0, le=120)]) -> Reply:
        """It starts now, and `status` follows it."""
        with self.running.turn:
            if not self._latest().elapsed:
                raise MonitorError("No samples have arrived yet. Wait until `wer-monitor status` shows a signal.")
            if self._guide and not self._guide.over:
                raise MonitorError("A baseline is under way. Wait for its end, or cancel it on the dashboard.")
            self._guide = Guide(self.running, rest_s, reading_s)
            return self._guide.state

    def cancel_baseline(self) -> Reply:
        if self._guide:
            self._guide.cancel()
        return {}

    def swap(self, path: Path, tried: bool = False) -> Reply:
        """Loading a model checks it against its stored examples, and warms it up for each size of batch."""
        with self._swapping:
            if not tried:
                _try_apart(path if path.exists() else BUNDLED.get(str(path), path))
            model = _loader.submit(named, path, None, self._device).result()
            refuse_unused(model, list(self.running.models))
            self.running.engine.tracks[model.modality].check(model)
            if (old := self.running.models[model.modality]).id != model.id:
                self._replaced.append(self.running.swap(model))
            return self._swapped(old, model)

    def rollback(self) -> Reply:
        with self._swapping:
            if not self._replaced:
                raise MonitorError(
                    f"There is no swap to undo. The last {_ROLLBACKS} can be; else swap a model's file in."
                )
            model = self._replaced.pop()
            return self._swapped(self.running.swap(model), model)

    def _swapped(self, old: Model, new: Model) -> Reply:
        if old.id != new.id:
            log.info("%s has taken over from %s.", new.id, old.id)
        doubt = doubt_about(new, self.running.person)
        if not any(skill.axes for skill in new.header.card.skills):
            doubt = f"{new.id} has not been shown to beat chance, so it stays out of the fused values."
        return {"old": old.id, "new": new.id, "doubt": doubt}

    def _note(self, event: Event) -> Reply:
        """It is on the disk by the time of the reply."""
        running = self.running
        running.handle(event)
        time = getattr(event, "time", 0.0)
        elapsed_s = None if running.origin is None else round(time - running.origin, 1)
        return {"elapsed": elapsed_s, "stored": bool(running.recorder and running.recorder.sync())}

    def _latest(self) -> Estimate:
        """The clock starts with the first tick."""
        running = self.running
        with running.turn:
            running.turn.wait_for(lambda: running.latest, 10.0)
        if running.latest is None:
            raise MonitorError("The monitor has not given an estimate yet. Try again in a moment.")
        return running.latest

    def _asked(self) -> Asked | None:
        asked = self.running.asked
        return asked if asked and self._now() - asked.time < ANSWER_S else None


def _try_apart(path: Path) -> None:
    """A file that could crash ONNX Runtime, or take all the memory, does so in another process."""
    command = [sys.executable, "-P", "-m", "wer_monitor.monitor", "models", "--json", f"--model={path}"]
    try:
        tried = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_S, check=False)
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise MonitorError(f"{path} does not load. Copy or train it again.") from error
    if tried.returncode:
        refusal = tried.stderr.decode(errors="replace").strip() * (tried.returncode == 2)
        raise MonitorError(refusal or f"{path} crashes ONNX Runtime. Copy or train it again.")
