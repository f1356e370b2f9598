"""A recording of any modality with a later start, fewer sensors, or a span that lasts longer."""

from dataclasses import replace

import numpy as np

from ..devices.events import Chunk, Kind
from .recording import Recording, Span

_ALIKE = {Kind.EDA: (Kind.EDA_CHANGE,), Kind.PULSE: (Kind.ECG, Kind.BEATS)}


def excerpt(recording: Recording, from_s: float, to_s: float = np.inf) -> Recording:
    """As if the monitor had been started at `from_s`."""
    origin = recording.origin
    parts = [part for chunk in recording.chunks if (part := chunk.between(origin + from_s, origin + to_s))]
    return with_chunks(recording.with_baseline(None), parts)


def without(recording: Recording, *kinds: Kind) -> Recording:
    """EDA stands for its changes too, and the pulse for every source of beats."""
    gone = {*kinds, *(other for kind in kinds for other in _ALIKE.get(kind, ()))}
    return with_chunks(recording, [chunk for chunk in recording.chunks if chunk.stream.kind not in gone])


def prolonged(recording: Recording, span: Span, duration_s: float) -> Recording:
    """The recording up to `span`, which then repeats. Only the repeat that follows `duration_s` of it is labelled."""
    start_s, length_s = round(span.start_s), round(span.length_s)
    repeats = int(np.ceil(duration_s / length_s))
    start = recording.origin + start_s
    chunks = list(excerpt(recording, 0, start_s + length_s).chunks)
    once = [part for chunk in chunks if (part := chunk.between(start, start + length_s))]
    chunks += [replace(part, times=part.times + repeat * length_s) for repeat in range(1, repeats + 1) for part in once]
    last = replace(span, start_s=start_s + repeats * length_s, end_s=start_s + (repeats + 1) * length_s)
    return with_chunks(replace(recording.with_baseline(None), spans=(last,)), chunks)


def with_chunks(recording: Recording, chunks: list[Chunk]) -> Recording:
    """Spans count from the first sample, so they move when it does."""
    chunks = sorted(chunks, key=lambda chunk: chunk.time)
    shift_s = chunks[0].time - recording.origin if chunks else 0.0
    return replace(recording, chunks=tuple(chunks)).shifted(shift_s)
