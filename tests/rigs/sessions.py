"""Sessions of simulated people, written by the monitor's own recorder without a running command."""

import contextlib
import heapq
from datetime import UTC, datetime

import numpy as np
from wer_monitor.devices.events import Chunk, Mark, Tick
from wer_monitor.devices.session.conditions import Condition
from wer_monitor.devices.session.layout import Manifest
from wer_monitor.devices.session.reader import Session
from wer_monitor.devices.session.recorder import Recorder
from wer_monitor.devices.simulator import eeg, voice, wrist
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.engine import NO_SHELF
from wer_monitor.models.modalities import Modality
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.opening import Settings, open_modality
from wer_monitor.models.runtime import Device
from wer_monitor.monitor.running import Running
from wer_monitor.offline.personal.draft import Draft

from rigs.signals import START

SIMULATORS = {"wearable": wrist, "eeg": eeg, "voice": voice}
PHASES = ("simulated calm", "simulated stress", "simulated recovery")


def conditions(*labels):
    """For the script's three phases."""
    return [Condition(marker=marker, label=label) for marker, label in zip(PHASES, labels, strict=True)]


def simulated(modalities, seconds, seed=0, start=START, block_s=30):
    marks = (event for event in wrist.simulate(start, seed) if isinstance(event, Mark))
    parts = [(one for one in SIMULATORS[name].simulate(start, seed) if isinstance(one, Chunk)) for name in modalities]
    return with_ticks(heapq.merge(*parts, marks, key=lambda event: event.time), 1, seconds, block_s)


def record(parent, events, modalities=("wearable",), person="p01", rules=()):
    heard = []
    settings = Settings(front_end="attributes", keep_heard=heard.append)
    opened = [open_modality(Modality(name), None, Device.CPU, settings) for name in modalities]
    running, models = Running(person, opened, heard, NO_SHELF), {model.id: model.content for model, _ in opened}
    started = datetime.fromtimestamp(START, UTC).isoformat()
    manifest = Manifest(version="test", person=person, started=started, models=list(models), conditions=list(rules))
    running.recorder = Recorder(parent, manifest, models, getattr(opened[-1][1], "heard_names", ()))
    with contextlib.closing(running.recorder):
        for event in events:
            running.handle(event)
    return Session.at(running.recorder.folder)


def scripted(parent, modality="wearable", seconds=1080, labels=("calm", "stress", "other"), person="p01", seed=0):
    """Each seed is another day."""
    events = simulated([modality], seconds, seed, START + 86_400 * seed)
    return record(parent, events, [modality], person, conditions(*labels) if labels else ())


def only(folder):
    (session,) = Session.below(folder)
    return session


def events_of(session, kind):
    return [event for event in session.events() if isinstance(event, kind)]


def ticks_of(session):
    return [time for tick in events_of(session, Tick) for time in tick.times.tolist()]


def variant(name, path, shift=1.0):
    """A bundled model that leans towards its second class."""
    draft = Draft(Model(BUNDLED[name], Device.CPU))
    tensor = "output.bias" if name.startswith("voice") else "head.bias"
    draft[tensor] = draft[tensor] + shift * (np.arange(len(draft[tensor])) == 1)
    path.write_bytes(draft.sealed(draft.general_card).content)
    return Model(path, Device.CPU)
