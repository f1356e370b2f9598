"""The user's own sessions, as recordings."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Event, Kind, SetBaseline, Stream, Tick, UseBaseline
from ...devices.session.layout import Heard, is_unnamed, refuse_lookalikes
from ...devices.session.reader import Session
from ...models.card import Source
from ...models.features import Features
from ...models.modalities import NEEDS, USES, Modality
from ...models.model import Model
from ...models.voice.opening import FRONT_ENDS, front_end_of, open_front_end
from ...models.voice.stored import Stored
from ...models.voice.windows import Windows
from .. import jobs
from ..labels.session import Sources, labels_of, refuse_shared
from ..recording import GAP_S, SESSIONS, Recording, Span, unbroken, without
from ..skipping import skip

log = logging.getLogger(__name__)

SOURCE = Source(name=SESSIONS, credit="own recordings", terms="as the participants have consented", commercial=True)
_WORTH_WORKERS = 4
"""Fewer sessions are read sooner than workers start."""


@dataclass(frozen=True)
class Reading:
    sources: Sources = field(default_factory=Sources)
    front_end: str = "whisper"
    whisper_folder: Path | None = None
    ratings: str = "self"
    """Which of AMIGOS's labels count."""

    def for_model(self, model: Model) -> Reading:
        return replace(self, front_end=front_end_of(model)) if model.modality is Modality.VOICE else self


def front_end_in(sessions: Iterable[Session]) -> str:
    """The best one whose features they all hold."""
    stored = [{*session.voice_names} for session in sessions if session.voice_names]
    return next((name for name, own in FRONT_ENDS.items() if all(some >= {*own} for some in stored)), "whisper")


def load(sessions: Sequence[Session], modality: Modality, reading: Reading) -> list[Recording]:
    """Their spans are as they were labelled, without their rests, and not yet any model's classes."""
    refuse_shared(reading.sources.files, sessions)
    refuse_lookalikes(session.manifest.person for session in sessions)
    found: dict[str, tuple[Session, Recording]] = {}
    if len(sessions) < _WORTH_WORKERS:
        read = [_recording(session, modality, reading) for session in sessions]
    else:
        read = jobs.run("Reading sessions", _recording, [(one, modality, reading) for one in sessions], local=True)
    for session, recording in zip(sessions, read, strict=True):
        if not recording:
            continue
        # One could be trained on and the other scored.
        if (other := found.setdefault(recording.samples_fingerprint(), (session, recording))[0]) is not session:
            raise MonitorError(f"{other.folder} and {session.folder} hold the same samples. Give one of them.")
    if not found:
        raise MonitorError(f"No session here has a signal for the {modality} model.")
    if len({session.manifest.person for session, _ in found.values()}) > 1 and (
        unnamed := [session.folder for session, _ in found.values() if is_unnamed(session.manifest.person)]
    ):
        raise MonitorError(
            f"{len(unnamed)} of these sessions had no --person, such as {unnamed[0]}. One person could then be both "
            "trained on and scored. Say whose each is: wer-monitor label SESSION --person ID"
        )
    return [recording for _, recording in found.values()]


def _recording(session: Session, modality: Modality, reading: Reading) -> Recording | None:
    streams: dict[Stream, list[Chunk]] = {}
    others: list[Event] = []
    voice = (
        _Voice(session, reading.front_end, reading.whisper_folder)
        if modality is Modality.VOICE and session.voice_names
        else None
    )
    events = session.events(quiet=True)
    for event in voice.hearing(events) if voice else events:
        if isinstance(event, Chunk):
            if event.stream.kind in USES[modality] and not (voice and streams):
                streams.setdefault(event.stream, []).append(event)
        elif not isinstance(event, Heard):
            others.append(event)
    last = next((event for event in reversed(others) if isinstance(event, Tick)), None)
    if not last or last.origin is None or not any(stream.kind in NEEDS[modality] for stream in streams):
        return skip(session.folder, f"it has no {modality} signal")
    labels = labels_of(session, others, reading.sources)
    for remark in labels.remarks():
        log.warning("%s: %s", session.folder, remark)
    heard = voice and voice.features()
    if heard:
        # Its windows count from the session's first sample, of whichever device.
        times = last.origin + np.array([0.0, len(heard.signals) - 0.5])
        chunks = [Chunk(next(iter(streams)), times, np.full((2, 1), np.nan))]
    else:
        chunks = sorted((part for some in streams.values() for part in unbroken(some)), key=lambda chunk: chunk.time)
        if (end := float(last.times[-1])) > max(chunk.times[-1] for chunk in chunks) + GAP_S:
            # A device that died gave no estimates until the session's end, and those count too.
            stream = min(streams, key=lambda stream: stream.kind is Kind.PULSE)
            chunks.append(Chunk(stream, np.array([end]), np.full((1, stream.channels), np.nan)))
    changes = tuple(_changes(others, modality))
    rests = [change for _, change in changes if isinstance(change, SetBaseline)]
    resting = [Span(rest.from_s, rest.to_s, "") for rest in rests]
    return Recording(
        SOURCE.name,
        f"{SOURCE.name}/{session.manifest.person}",
        f"{SOURCE.name}/{session.folder.resolve().name}",
        tuple(chunks),
        tuple(part for span in labels.spans for part in without(span, resting)),
        next(iter(rests), None),
        changes,
        session.manifest.seated,
        heard,
    ).shifted(chunks[0].time - last.origin)


def _changes(events: Iterable[Event], modality: Modality) -> Iterator[tuple[float, SetBaseline | UseBaseline]]:
    """The baselines that were reused, and the rests that were seen through."""
    elapsed_s, rest = 0.0, None
    for event in events:
        if isinstance(event, SetBaseline) and modality in (event.modalities or (modality,)):
            rest = elapsed_s, event
        elif isinstance(event, UseBaseline) and event.modality == modality:
            yield elapsed_s, event
        elif isinstance(event, Tick) and event.origin is not None:
            elapsed_s = round(float(event.times[-1]) - event.origin, 3)
            if rest and elapsed_s >= rest[1].to_s:
                yield rest
                rest = None


class _Voice:
    """Collects each second's window: as it was stored, or from the sound if that had another front end."""

    def __init__(self, session: Session, front_end: str, whisper_folder: Path | None) -> None:
        self._parts: list[Features] = []
        if {*FRONT_ENDS[front_end]} <= {*session.voice_names}:
            self._source: Stored | Windows = Stored(session.voice_names)
        elif session.manifest.audio:
            self._source = Windows(open_front_end(front_end, whisper_folder), session.manifest.voice_gate_db)
        else:
            raise MonitorError(
                f"{session.folder} holds neither sound nor the features of the front end {front_end}. "
                "Train and score the one that it was recorded with, or record with --record-audio."
            )

    def hearing(self, events: Iterable[Event | Heard]) -> Iterator[Event | Heard]:
        source, done_s = self._source, 0
        for event in source.taken_from(events) if isinstance(source, Stored) else events:
            if isinstance(event, Chunk) and event.stream.kind in NEEDS[Modality.VOICE]:
                source.push(event)
            elif isinstance(event, Tick) and event.origin is not None:
                seconds = range(done_s + 1, int(round(event.times[-1] - event.origin, 3)) + 1)
                if seconds:
                    part, done_s = source.at(event.origin, seconds), seconds[-1]
                    self._parts.append(replace(part, values=part.values.astype(np.float32)))
            yield event

    def features(self) -> Features | None:
        return Features.joined(self._parts) if self._parts else None
