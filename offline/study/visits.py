"""Reads a study's sessions as visits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Floats, Kind, Mark, Rating, SetBaseline, Stream, Swap, Tick, UseBaseline
from ...devices.session.layout import PROMPT, Heard
from ...devices.session.reader import Session
from ...devices.session.tally import Tally
from ...models.card import Header
from ...models.columns import Columns
from ...models.estimate import Estimate
from ...models.features import Features
from ...models.modalities import USES, Modality, modalities_of
from ...models.recorded import given, model_of
from ..labels.session import Sources, labels_of, refuse_shared
from ..recording import FACEREADER, SESSIONS, Recording, Span, unbroken, without
from ..skipping import skip
from .visit import BY_MARKER, Happening, Visit

_HEAD = 2**14
"""Enough of a stream's first samples for a recording's fingerprint."""
_MOST_CONDITIONS = 20


def read(paths: Sequence[Path], sources: Sources) -> list[Visit]:
    """In the order of their people, and then of time."""
    sessions: dict[Path, Session] = {}
    for path in paths:
        if not (some := Session.below(path)):
            hint = "To make one of another recording: wer-monitor replay FILE --person ID --record sessions"
            raise MonitorError(f"{path} is not a session, or a folder of them. {hint}")
        sessions |= {session.folder.resolve(): session for session in some}
    refuse_shared(sources.files, [*sessions.values()])
    headers: dict[str, Header] = {}
    found = [visit for session in sessions.values() if (visit := _visit(session, sources, headers))]
    if not found:
        raise MonitorError("These sessions end before their first second of signal.")
    found = _spelled_alike(sorted(found, key=lambda visit: (visit.person, visit.origin)))
    return found if any(visit.blocks or visit.ruled for visit in found) else _by_markers(found)


def _visit(session: Session, sources: Sources, headers: dict[str, Header]) -> Visit | None:
    estimates = [one for some in given(session) for one in some if one.elapsed and not one.elapsed % 1]
    tallies, heads, others = _events(session)
    if not estimates:
        skip(session.folder, "it ends before its first second of signal")
        return None
    origin = next(event.origin for event in others if isinstance(event, Tick) and event.origin is not None)
    for tally in tallies:
        if tally.stored:
            tally.end(estimates[-1].time)
    readings = [pair for estimate in estimates for pair in estimate.modalities.items()]
    used = dict.fromkeys(reading.model for _, reading in readings)
    headers |= {name: model_of(session, name).header for name in used if name not in headers}
    columns = Columns().of(estimates, lambda name: headers[name].classes)
    states = defaultdict[str, Counter[tuple[str, str | None]]](Counter)
    for name, reading in readings:
        states[name][reading.status, reading.reason] += 1
    labels = labels_of(session, others, sources)
    blocks = _blocks(labels.spans)
    return Visit(
        session,
        origin,
        columns,
        _series(estimates, columns),
        states,
        {(name, reading.caveat) for name, reading in readings},
        {name: headers[name] for name in used},
        blocks,
        sorted(_happenings(others, origin), key=lambda one: one.elapsed_s),
        tallies,
        _beginnings(session, heads, next((one.values for one in others if isinstance(one, Heard)), None)),
        labels.remarks() if blocks or labels.ruled else labels.notes,
        labels.ruled,
    )


def _events(session: Session) -> tuple[list[Tally], list[Chunk], list[object]]:
    """Each stream's tally, its first samples, and all that is no sample, with the first window of speech."""
    tallies: dict[Stream, Tally] = {}
    heads, others = defaultdict[Stream, list[Chunk]](list), list[object]()
    spoken = False
    for event in session.events(quiet=True):
        if isinstance(event, Heard):
            if event.values is not None and not spoken:
                spoken = True
                others.append(event)
        elif not isinstance(event, Chunk):
            others.append(event)
        else:
            stream = event.stream
            if (tally := tallies.get(stream)) is None:
                tally = tallies[stream] = Tally(stream, session.manifest.audio or stream.kind is not Kind.AUDIO)
            if tally.samples < _HEAD:
                heads[stream].append(event)
            tally.add(event)
    return [*tallies.values()], [unbroken(chunks)[0] for chunks in heads.values()], others


def _series(estimates: Sequence[Estimate], columns: Columns) -> dict[str, Floats]:
    table = np.full((int(estimates[-1].elapsed) + 1, len(columns.values)), np.nan)
    rows = np.array([*map(columns.row, estimates)], object)
    table[[int(one.elapsed) for one in estimates]] = rows[:, [*columns.values.values()]].astype(float)
    return dict(zip(columns.values, table.T, strict=True))


def _happenings(events: Iterable[object], origin: float) -> Iterator[Happening]:
    now, rest = origin, None
    for event in events:
        if isinstance(event, Tick):
            now = float(event.times[-1])
            if rest and now - origin >= rest.to_s - 1e-3:
                yield Happening(rest.to_s, "baseline", f"the rest from {rest.from_s:g} s")
                rest = None
        elif isinstance(event, SetBaseline):
            rest = event
        elif isinstance(event, UseBaseline):
            yield Happening(round(now - origin, 3), "baseline", f"an earlier run's, for {event.modality}")
        elif isinstance(event, Swap):
            yield Happening(round(now - origin, 3), "swap", event.model)
        elif isinstance(event, Rating):
            yield Happening(round(event.time - origin, 3), "rating", event.emotion or "", event.valence, event.arousal)
        elif isinstance(event, Mark):
            prompt = not event.source and event.text.startswith(PROMPT)
            text = event.text.removeprefix(PROMPT * prompt)
            yield Happening(round(event.time - origin, 3), "prompt" if prompt else "marker", text)


def _beginnings(session: Session, heads: Sequence[Chunk], speech: Any | None) -> dict[str, Recording]:
    person, found = f"{SESSIONS}/{session.manifest.person}", dict[str, Recording]()
    for modality in modalities_of(chunk.stream.kind for chunk in heads):
        own = tuple(chunk for chunk in heads if chunk.stream.kind in USES[modality])
        heard = (
            Features(np.zeros(1), (), speech[None], []) if modality is Modality.VOICE and speech is not None else None
        )
        found[modality] = Recording(SESSIONS, person, person, own, (), heard=heard)
    return found


def _blocks(spans: Iterable[Span]) -> list[Span]:
    """Ratings and faces are what a person felt, and not what they were put through."""
    blocks: list[Span] = []
    for span in spans:
        if (name := span.name or span.label) and span.origin != "rating" and not span.origin.startswith(FACEREADER):
            blocks += without(replace(span, name=name), blocks)
    return sorted(blocks, key=lambda block: block.start_s)


def _spelled_alike(visits: Sequence[Visit]) -> list[Visit]:
    """Markers and conditions that differ only in case or spacing are one, as it was first written."""
    first: dict[str, str] = {}

    def spelled(text: str) -> str:
        return first.setdefault(" ".join(text.casefold().split()), text.strip())

    return [
        replace(
            visit,
            blocks=[replace(block, name=spelled(block.name)) for block in visit.blocks],
            happenings=[
                one._replace(text=spelled(one.text)) if one.kind == "marker" else one for one in visit.happenings
            ],
        )
        for visit in visits
    ]


def _by_markers(visits: Sequence[Visit]) -> list[Visit]:
    """Where nothing says what the markers mean, each starts a condition of its own name."""
    markers = [[one for one in visit.happenings if one.kind == "marker"] for visit in visits]
    if not 0 < len({one.text for some in markers for one in some}) <= _MOST_CONDITIONS:
        return [*visits]
    found: list[Visit] = []
    for visit, own in zip(visits, markers, strict=True):
        ends = [*(one.elapsed_s for one in own[1:]), visit.end_s]
        spans = (
            Span(max(0, one.elapsed_s), end_s, "", name=one.text, origin=BY_MARKER)
            for one, end_s in zip(own, ends, strict=False)
        )
        found.append(replace(visit, blocks=[span for span in spans if span.length_s > 0]))
    return found
