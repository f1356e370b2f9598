"""Plays a session again: its own events and ticks, with its own models and settings unless others are given."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

import orjson

from ..devices.errors import MonitorError
from ..devices.events import Event, SetBaseline, Swap, Tick, UseBaseline
from ..devices.session.layout import Heard, model_file
from ..devices.session.reader import Session
from ..models.estimate import Estimate, Reading
from ..models.modalities import Modality
from ..models.model import Model
from ..models.opening import Settings, by_modality
from ..models.runtime import Device
from ..models.voice.opening import source_for
from . import outputs
from .config import Config
from .run import Options, Source, at_speed, run


def replay(session: Session, options: Options, config: Config, duration_s: float | None, speed: float | None) -> None:
    """A modality that has a model in `options` keeps it throughout. A baseline there replaces all of the session's."""
    manifest, device = session.manifest, options.device or config.device
    _refuse_empty(session)
    named = by_modality(options.model or [], Device.CPU)
    own = {_modality(model): model for model in manifest.models}
    models = named | {one: _model(session, Device.CPU, model) for one, model in own.items() if one not in named}
    events = _within(session.events(), duration_s or math.inf, named.keys(), baselines=not options.baseline)
    stored = source_for(session, models[Modality.VOICE]) if Modality.VOICE in own else None
    source = Source(
        "replay",
        stored.taken_from(events) if stored else (event for event in events if not isinstance(event, Heard)),
        list(own),
        settings=Settings(windows=stored),
        shelf=lru_cache(4)(partial(_model, session, device)),
    )
    recorded = {name: getattr(manifest, name) for name in ("person", "seated", "voice_gate_db", "conditions")}
    config = config.model_copy(update=recorded | {"voice_front_end": None})
    run(at_speed(source, speed), replace(options, model=[model.path for model in models.values()]), config)


def show_given(session: Session, options: Options, duration_s: float | None) -> None:
    """The estimates as they were given live, with no model run."""
    _refuse_empty(session)
    if options.out:
        outputs.check_target(options.out, list(outputs.FORMATS), options.overwrite)

    @cache
    def classes(model_id: str) -> list[str]:
        return _model(session, Device.CPU, model_id).header.classes

    with outputs.opened(options.out, options.overwrite, classes, lasting=False) as show:
        for texts in session.given():
            if not (estimates := [one for one in map(_estimate, texts) if one.elapsed <= (duration_s or math.inf)]):
                return
            show(estimates)


def _refuse_empty(session: Session) -> None:
    if next(session.given(), None) is None:
        raise MonitorError(f"{session.folder} ends before its first tick, so there are no estimates.")


def _modality(model: str) -> Modality:
    if (name := model.partition("-")[0]) not in list(Modality):
        raise MonitorError(f"The session ran {model}, but this version has {', '.join(Modality)}. Upgrade wer-monitor.")
    return Modality(name)


def _model(session: Session, device: Device, model_id: str) -> Model:
    path = model_file(session.folder, model_id)
    if not path.is_file() or (model := Model(path, device)).id != model_id:
        raise MonitorError(f"{path} is missing or not the model that ran. Put it back, or choose one with --model.")
    return model


def _within(
    events: Iterable[Event | Heard], duration_s: float, fixed: Collection[Modality], baselines: bool
) -> Iterator[Event | Heard]:
    for event in events:
        if isinstance(event, Tick) and event.origin is not None and event.times[-1] > event.origin + duration_s + 1e-6:
            if len(times := event.times[event.times <= event.origin + duration_s + 1e-6]):
                yield Tick(times, event.origin)
            return
        if isinstance(event, Swap) and _modality(event.model) in fixed:
            continue
        if baselines or not isinstance(event, SetBaseline | UseBaseline):
            yield event


def _estimate(text: bytes) -> Estimate:
    fields = orjson.loads(text)
    return Estimate(**fields | {"modalities": {name: Reading(**one) for name, one in fields["modalities"].items()}})
