"""The same recording as other circumstances would have given it: a later start, fewer sensors, longer stress."""

from dataclasses import replace

import numpy as np

from ...devices import e4
from ...devices.ble import e4_packets
from ...devices.events import Chunk, Kind, Stream
from ...models.batching import alone
from ...models.wearable.pulse import RATE_HZ, Pulse
from ..recording import Recording, Span

_ALIKE = {Kind.EDA: (Kind.EDA_CHANGE,), Kind.PULSE: (Kind.ECG, Kind.BEATS)}


def excerpt(recording: Recording, from_s: float, to_s: float = np.inf) -> Recording:
    """As if the monitor had been started at `from_s`."""
    origin = recording.origin
    parts = [part for chunk in recording.chunks if (part := chunk.between(origin + from_s, origin + to_s))]
    return _with_chunks(recording.with_baseline(None), parts)


def without(recording: Recording, *kinds: Kind) -> Recording:
    """EDA stands for its changes too, and the pulse for every source of beats."""
    gone = {*kinds, *(other for kind in kinds for other in _ALIKE.get(kind, ()))}
    return _with_chunks(recording, [chunk for chunk in recording.chunks if chunk.stream.kind not in gone])


def over_ble(recording: Recording, rng: np.random.Generator) -> Recording:
    """What direct BLE gives: EDA as changes in counts, and a coarse pulse wave of unknown scale and polarity."""
    chunks: list[Chunk] = []
    for chunk in recording.chunks:
        if chunk.stream.kind is Kind.EDA:
            # A count is thought to be about one step of the vendor's EDA, but nobody has confirmed it.
            counts = np.rint(chunk.values / e4.EDA_STEP_US * 2 ** rng.uniform(-1, 1))
            chunk = Chunk(e4_packets.EDA_CHANGE, chunk.times, np.diff(counts, axis=0, prepend=np.nan))
        elif chunk.stream.kind is Kind.PULSE:
            typical_step = np.nanmedian(np.abs(np.diff(chunk.values, axis=0))) or 1.0
            counts = np.rint(chunk.values / typical_step * 2 ** rng.uniform(0, 3) * rng.choice((-1, 1)))
            steps = np.clip(np.nan_to_num(np.diff(counts, axis=0, prepend=counts[:1])), -64, 63)
            chunk = Chunk(e4_packets.PULSE, chunk.times, steps.cumsum(0))
        chunks.append(chunk)
    return _with_chunks(recording, chunks)


def beats_alone(recording: Recording) -> Recording:
    """Only the clean beat intervals of the pulse wave. A chest strap would give more of them, and better ones."""
    chunks: list[Chunk] = []
    for chunk in recording.chunks:
        seconds = len(chunk.times) // RATE_HZ
        if chunk.stream.kind is Kind.PULSE and chunk.stream.rate_hz == RATE_HZ and seconds:
            detector = Pulse()
            samples = chunk.values[: seconds * RATE_HZ].reshape(seconds, RATE_HZ, 1)
            alone(detector.summarise(samples, [True] * seconds))
            if detector.clean_beats:
                beats = np.array(detector.clean_beats)
                chunks.append(
                    Chunk(Stream(Kind.BEATS, 0.0, chunk.stream.device), chunk.time + beats[:, 0], beats[:, 1:])
                )
    return _with_chunks(recording, chunks)


def prolonged(recording: Recording, span: Span, duration_s: float) -> Recording:
    """The recording up to `span`, which then repeats. Only the repeat that follows `duration_s` of it is labelled."""
    start_s, length_s = round(span.start_s), round(span.length_s)
    repeats = int(np.ceil(duration_s / length_s))
    start = recording.origin + start_s
    chunks = list(excerpt(recording, 0, start_s + length_s).chunks)
    once = [part for chunk in chunks if (part := chunk.between(start, start + length_s))]
    chunks += [replace(part, times=part.times + repeat * length_s) for repeat in range(1, repeats + 1) for part in once]
    last = replace(span, start_s=start_s + repeats * length_s, end_s=start_s + (repeats + 1) * length_s)
    return _with_chunks(replace(recording.with_baseline(None), spans=(last,)), chunks)


def _with_chunks(recording: Recording, chunks: list[Chunk]) -> Recording:
    """Spans count from the first sample, so they move when it does."""
    chunks = sorted(chunks, key=lambda chunk: chunk.time)
    shift_s = chunks[0].time - recording.origin if chunks else 0.0
    return replace(recording, chunks=tuple(chunks)).shifted(shift_s)
