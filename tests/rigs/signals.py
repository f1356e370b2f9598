"""Recordings for tests: simulated ones, written as the files that users have."""

import itertools
from dataclasses import replace

import numpy as np
from wer_monitor.devices import e4
from wer_monitor.devices.events import Chunk, Kind
from wer_monitor.devices.formats import e4_export
from wer_monitor.devices.simulator.wrist import simulate
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.engine import Engine

START = 1_700_000_000.0
FILES = {Kind.PULSE: "BVP.csv", Kind.EDA: "EDA.csv", Kind.TEMPERATURE: "TEMP.csv", Kind.ACCELERATION: "ACC.csv"}


def simulated(seconds=540, seed=0):
    """One chunk for each sensor, by kind, passed off as an E4's."""
    chunks = itertools.islice(simulate(START, seed), 4)
    return {
        chunk.stream.kind: replace(
            chunk.between(START, START + seconds), stream=replace(chunk.stream, device=e4.DEVICE)
        )
        for chunk in chunks
    }


def excerpt(export, from_s, to_s):
    chunks = [event for event in e4_export.read(export) if isinstance(event, Chunk)]
    return {chunk.stream.kind: chunk.between(chunk.time + from_s, chunk.time + to_s) for chunk in chunks}


def changed(chunks, kind, values, from_s=0, to_s=np.inf):
    """With one sensor's samples replaced, by a number or by a function of their shape."""
    chunk = chunks[kind]
    elapsed = (chunk.times - chunk.time)[:, None]
    new = values(chunk.values.shape) if callable(values) else values
    return {**chunks, kind: replace(chunk, values=np.where((elapsed >= from_s) & (elapsed < to_s), new, chunk.values))}


def raw(chunk):
    return chunk.values * (e4.COUNTS_PER_G if chunk.stream.kind is Kind.ACCELERATION else 1)


def write_export(folder, chunks, tags=(), stamp=lambda time: f"{time:.6f}"):
    folder.mkdir(parents=True, exist_ok=True)
    for kind, chunk in chunks.items():
        header = [stamp(chunk.time), f"{chunk.stream.rate_hz:.6f}"]
        lines = "\n".join(", ".join([cell] * chunk.stream.channels) for cell in header)
        np.savetxt(
            folder / FILES[kind],
            raw(chunk),
            "%d" if chunk.stream.channels == 3 else "%.6f",
            ",",
            header=lines,
            comments="",
        )
    (folder / "tags.csv").write_text("".join(f"{stamp(time)}\n" for time in tags))
    return folder


def estimates(model, chunks, before=(), **ticking):
    chunks = chunks.values() if isinstance(chunks, dict) else chunks
    events = with_ticks(sorted(chunks, key=lambda chunk: chunk.time), **ticking)
    return list(Engine([model], "p").run(itertools.chain(before, events)))


def slices(chunks, step_s=0.5):
    """The recording in consecutive pieces, each a list of chunks."""
    start = min(chunk.time for chunk in chunks.values())
    end = max(chunk.times[-1] for chunk in chunks.values())
    return [
        [part for chunk in chunks.values() if (part := chunk.between(at, at + step_s))]
        for at in np.arange(start, end, step_s)
    ]
