"""The user's own sessions, as recordings."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Event, SetBaseline, Stream, Tick, UseBaseline
from ...devices.session.layout import Heard
from ...devices.session.reader import Session
from ...models.card import Source
from ...models.features import Features
from ...models.modalities import NEEDS, USES, Modality
from ...models.model import Model
from ...models.voice.opening import FRONT_ENDS, front_end_of, open_front_end
from ...models.voice.stored import Stored
from ...models.voice.windows import Windows
from ..labels.classes import without
from ..labels.session import Sources, labels_of, refuse_shared
from ..recording import Recording, Span

log = logging.getLogger(__name__)

SOURCE = Source(name="sessions", credit="own recordings", terms="as the participants have consented", commercial=True)
_GAP_S = 1.0


@dataclass(frozen=True)
class Reading:
    sources: Sources = field(default_factory=Sources)
    front_end: str = "whisper"
    whisper_folder: Path | None = None

    def for_model(self, model: Model) -> "Reading":
        return replace(self, front_end=front_end_of(model)) if model.modality is Modality.VOICE else self


def front_end_in(sessions: Iterable[Session]) -> str:
    """The best one whose features they all hold."""
    stored = [{*session.voice_names} for session in sessions if session.voice_names]
    return next((name for name, own in FRONT_ENDS.items() if all(some >= {*own} for some in stored)), "whisper")


def load(sessions: Sequence[Session], modality: Modality, reading: Reading) -> list[Recording]:
    """Their spans are as they were labelled, without their rests, and not yet any model's classes."""
    refuse_shared(reading.sources.files, sessions)
    found: dict[str, tuple[Session, Recording]] = {}
    for session in sessions:
        if not (recording := _recording(session, modality, reading)):
            continue
        # One could be trained on and the other scored.
        if (other := found.setdefault(recording.samples_fingerprint(), (session, recording))[0]) is not session:
            raise MonitorError(f"{other.folder} and {session.folder} hold the same samples. Give one of them.")
    if not found:
        raise MonitorError(f"No session here has a signal for the {modality} model.")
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
        log.warning("%s has no %s signal, and is left out.", session.folder, modality)
        return None
    labels = labels_of(session, others, reading.sources)
    for remark in labels.remarks():
        log.warning("%s: %s", session.folder, remark)
    heard = voice and voice.features()
    if heard:
        # Its windows count from the session's first sample, of whichever device.
        times = last.origin + np.array([0.0, len(heard.signals) - 0.5])
        chunks = [Chunk(next(iter(streams)), times, np.full((2, 1), np.nan))]
    else:
        chunks = sorted((part for some in streams.values() for part in _unbroken(some)), key=lambda chunk: chunk.time)
    shift_s = chunks[0].time - last.origin
    rests = [Span(rest.from_s, rest.to_s, "") for rest in _rests(others, modality)]
    spans = [part for span in labels.spans for part in without(span, rests)]
    stored = [event for event in others if isinstance(event, UseBaseline) and event.modality == modality]
    return Recording(
        SOURCE.name,
        f"{SOURCE.name}/{session.manifest.person}",
        f"{SOURCE.name}/{session.folder.resolve().name}",
        tuple(chunks),
        tuple(replace(span, start_s=span.start_s - shift_s, end_s=span.end_s - shift_s) for span in spans),
        SetBaseline(max(0.0, rests[0].start_s - shift_s), rests[0].end_s - shift_s) if rests else None,
        stored[-1] if stored else None,
        session.manifest.seated,
        heard,
    )


def _rests(events: Iterable[Event], modality: Modality) -> Iterator[SetBaseline]:
    """Those that were seen through."""
    rest = None
    for event in events:
        if isinstance(event, SetBaseline) and modality in (event.modalities or (modality,)):
            rest = event
        elif (
            rest
            and isinstance(event, Tick)
            and event.origin is not None
            and event.times[-1] >= event.origin + rest.to_s
        ):
            yield rest
            rest = None


def _unbroken(chunks: Sequence[Chunk]) -> list[Chunk]:
    """One stream's samples, without repeats, in a chunk for each stretch between gaps."""
    stream = chunks[0].stream
    times, values = np.concatenate([one.times for one in chunks]), np.concatenate([one.values for one in chunks])
    if not (new := np.append(True, times[1:] > np.maximum.accumulate(times)[:-1])).all():
        times, values = times[new], values[new]
    gaps = np.flatnonzero(np.diff(times) > (_GAP_S + 1 / stream.rate_hz if stream.rate_hz else np.inf)) + 1
    return [Chunk(stream, *part) for part in zip(np.split(times, gaps), np.split(values, gaps), strict=True)]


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
