"""A wearable estimate through each interface, on a short and a long recording, beside the peer in peer.py."""

import io
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import timing
from peer import WINDOW_S, Peer
from rigs import ordeals, signals
from wer_monitor.devices import files
from wer_monitor.devices.events import Chunk, Event
from wer_monitor.models.engine import Engine
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runtime import Device
from wer_monitor.monitor import Feed, replay
from wer_monitor.monitor.outputs.files import json_lines

EXPORTS = "physionet-stress/Wearable_Dataset/STRESS/S07", "wesad/S14/S14_E4_Data"
PACED_TICKS, REPEATS = 20, 5


def tick_by_tick(export: Path, seconds: list[list[Event]]) -> float:
    """Returns the peer's time for an estimate."""
    engine, write = Engine([Model(BUNDLED["wearable"], Device.CPU)], "p"), json_lines(io.BytesIO())
    peer = Peer(export)

    def estimate(events: list[Event]) -> None:
        write(list(engine.run(events)))

    count = (len(seconds) - PACED_TICKS) // timing.ROUNDS * timing.ROUNDS
    their_ms = timing.compare("tick by tick", estimate, seconds[:count], lambda at: peer.estimate(max(WINDOW_S, at)))
    paced: list[float] = []
    for events in seconds[count : count + PACED_TICKS]:
        time.sleep(1)
        paced.append(timing.timed_ms(estimate, events))
    print(f"  paced at 1 Hz: median {statistics.median(paced):.2f} ms, worst {max(paced):.2f} ms")
    return their_ms


def fed(seconds: list[list[Event]]) -> None:
    feed = Feed("wearable", device="cpu")
    for *events, tick in seconds:
        for chunk in (event for event in events if isinstance(event, Chunk)):
            feed.push(chunk.stream, chunk.times, chunk.values)
        feed.until(tick.times[-1])


def median_ms(work: Callable[..., object], argument: object) -> float:
    return statistics.median(timing.timed_ms(work, argument) for _ in range(REPEATS))


def measure(folder: Path) -> None:
    """The command's start-up is the time that it takes for a recording of one second."""
    tiny = signals.write_export(folder / "tiny", signals.simulated(1))
    start_up_ms = median_ms(lambda path: ordeals.timed("replay", path), tiny)
    for export in (timing.DATA / name for name in EXPORTS):
        seconds = list(timing.seconds_of(files.read(export)))
        print(f"{export.name}, {len(seconds)} s; times are for one estimate")
        their_ms = tick_by_tick(export, seconds)
        timing.report("Python's Feed, tick by tick", timing.timed_ms(fed, seconds) / len(seconds), their_ms)
        timing.report("Python's replay, from the files to a frame", median_ms(replay, export) / len(seconds), their_ms)
        whole_ms = median_ms(lambda path: ordeals.timed("replay", path), export)
        timing.report("the command replay, start-up aside", (whole_ms - start_up_ms) / len(seconds), their_ms)
        print(f"  with start-up: {whole_ms / 1000:.2f} s and {ordeals.timed('replay', export)[1]:.0f} MB")
