"""Recordings for tests: simulated ones, written as the files that users have."""

import contextlib
import itertools
import threading
import time
from dataclasses import replace

import numpy as np
import soundfile
from scipy.signal import resample
from wer_monitor.devices import audio, e4
from wer_monitor.devices.events import Chunk, Kind, Mark, Stream
from wer_monitor.devices.formats import e4_export
from wer_monitor.devices.simulator import eeg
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
        for at in np.arange(start, end + 1e-6, step_s)
    ]


def simulated_eeg(seconds=60, seed=0, rate_hz=128, electrodes=None):
    """Passed off as a file's. At another rate it holds the same waves."""
    chunk = next(eeg.simulate(START, seed)).between(START, START + seconds)
    values = chunk.values if rate_hz == 128 else resample(chunk.values, round(seconds * rate_hz))
    names = electrodes or chunk.stream.electrodes
    return Chunk.regular(Stream(Kind.EEG, float(rate_hz), "EDF file", tuple(names)), START, values[:, : len(names)])


def speech(data, *names):
    """EmoDB's clips at 16 kHz, each followed by 0.3 s of silence."""
    clips = [soundfile.read(next((data / "emodb").rglob(f"{name}.*")))[0] for name in names]
    return np.concatenate([part for clip in clips for part in (clip, np.zeros(4800))])


def as_sound(samples):
    return [Chunk.regular(audio.stream("audio file"), START, np.asarray(samples, float))]


def readings(model, chunks, before=(), **ticking):
    return [estimate.modalities[model.modality] for estimate in estimates(model, chunks, before, **ticking)]


def joined(events):
    """One chunk for each kind, and under `Mark` the marks."""
    events = list(events)
    found = {Mark: [event for event in events if isinstance(event, Mark)]}
    for kind in {event.stream.kind for event in events if isinstance(event, Chunk)}:
        parts = [event for event in events if isinstance(event, Chunk) and event.stream.kind is kind]
        times, values = (np.concatenate([getattr(part, name) for part in parts]) for name in ("times", "values"))
        found[kind] = Chunk(parts[0].stream, times, values)
    return found


def linked(data, folder, *members):
    """A dataset with only some of its people."""
    for member in members:
        (folder / member).parent.mkdir(parents=True, exist_ok=True)
        (folder / member).symlink_to(data / member)
    return folder / members[0].partition("/")[0]


@contextlib.contextmanager
def feeding(chunks, send, step_s=0.2):
    """Sends in real time, stamped with the present, for as long as `live` is set."""
    live, stop, shift_s = threading.Event(), threading.Event(), time.time() - START

    def feed():
        for number, piece in enumerate(slices(chunks, step_s), 1):
            if stop.wait(max(0.0, START + shift_s + step_s * number - time.time())):
                return
            if live.is_set():
                send([replace(part, times=part.times + shift_s) for part in piece])

    thread = threading.Thread(target=feed)
    thread.start()
    try:
        yield live
    finally:
        stop.set()
        thread.join()
