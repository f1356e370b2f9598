"""Plays recordings again: a session with its own ticks, models and settings unless others are given, or files."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from ..devices.errors import MonitorError
from ..devices.events import Event, SetBaseline, Swap, Tick, UseBaseline
from ..devices.files import read_together
from ..devices.formats.recorded import Hints
from ..devices.session.layout import LABELS, Heard
from ..devices.session.reader import Session
from ..devices.ticks import Pace
from ..models.columns import Columns
from ..models.modalities import Modality, modalities_of
from ..models.opening import Settings, by_modality
from ..models.recorded import given, model_of
from ..models.runtime import Device
from .config import Config
from .outputs import files
from .run import Options, Source
from .sources import paced, played
from .targets import check_file

_WARM_HEAP_BYTES = 2**23


def session_among(paths: Sequence[Path], hints: Hints) -> Session | None:
    if session := next(filter(None, map(Session.at, paths)), None):
        if len(paths) > 1 or hints != Hints():
            raise MonitorError(f"{session.folder} is a session, which is replayed alone and describes itself.")
    elif inside := [found for path in paths for found in Session.below(path)]:
        raise MonitorError(f"{inside[0].folder.parent} holds sessions. Name one of them, such as {inside[-1].folder}.")
    return session


def sources_of(
    paths: Sequence[Path], hints: Hints, config: Config, options: Options, duration_s: float | None, speed: float | None
) -> list[Source]:
    # Once glibc has freed a block of this size, it stops handing each block's arrays back to the system. That would be
    # a quarter of a replay's time.
    np.empty(_WARM_HEAP_BYTES, np.uint8)
    if session := session_among(paths, hints):
        source = _of_session(session, config, options, duration_s)
    else:
        recorded = read_together(paths, replace(hints, streams=config.streams))
        source = played("replay", recorded.events, modalities_of(recorded.kinds), config, duration_s, speed)
    return [paced(source, Pace(speed)) if speed else source]


def _of_session(session: Session, config: Config, options: Options, duration_s: float | None) -> Source:
    """A modality that has a model in `options` keeps it throughout. A baseline there replaces all of the session's."""
    manifest = session.manifest
    _refuse_empty(session)
    if options.record_audio and not manifest.audio:
        raise MonitorError(f"{session.folder} holds no sound. Leave out --record-audio.")
    named = by_modality(options.model or [], Device.CPU)
    ran = {_modality(model): model for model in manifest.models}
    own = {modality: model_of(session, model) for modality, model in ran.items() if modality not in named}
    events = _within(session.events(), duration_s or math.inf, named.keys(), baselines=not options.baseline)
    stored = None
    if voice := Modality.VOICE in ran and (own | named)[Modality.VOICE]:
        from ..models.voice.opening import source_for

        stored = source_for(session, voice)
    recorded = {name: getattr(manifest, name) for name in ("person", "seated", "voice_gate_db", "conditions")}
    return Source(
        "replay",
        stored.taken_from(events) if stored else (event for event in events if not isinstance(event, Heard)),
        list(ran),
        config.model_copy(update=recorded | {"voice_front_end": None}),
        models=[model.path for model in own.values()],
        labels=[file for file in (session.folder / LABELS).glob("[!.]*") if file.is_file()],
        settings=Settings(windows=stored),
        shelf=lru_cache(4)(partial(model_of, session, device=options.device or config.device)),
    )


def show_given(session: Session, out: Path | None, overwrite: bool, duration_s: float | None) -> None:
    """The estimates as they were given live, with no model run."""
    _refuse_empty(session)
    if out:
        check_file(out, list(files.FORMATS), overwrite)

    @cache
    def classes(model_id: str) -> list[str]:
        return model_of(session, model_id).header.classes

    with files.opened(out, overwrite, Columns(), classes, False, {}) as show:
        for some in given(session):
            if not (estimates := [one for one in some if one.elapsed <= (duration_s or math.inf)]):
                return
            show(estimates)


def _refuse_empty(session: Session) -> None:
    if next(session.given(), None) is None:
        raise MonitorError(f"{session.folder} ends before its first tick, so there are no estimates.")


def _modality(model: str) -> Modality:
    if (name := model.partition("-")[0]) not in list(Modality):
        raise MonitorError(f"The session ran {model}, but this version has {', '.join(Modality)}. Upgrade wer-monitor.")
    return Modality(name)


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
