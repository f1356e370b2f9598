"""Times a wearable estimate beside the peer in peer.py, in one run.

python benchmarks/wearable.py DATA/wesad/S2/S2_E4_Data
"""

import argparse
import io
import itertools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import psutil
from peer import WINDOW_S, Peer
from wer_monitor.devices import files
from wer_monitor.devices.events import Event, Tick
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.engine import Engine
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runtime import Device
from wer_monitor.monitor.outputs import json_lines

ROUNDS, PEER_TICKS, PACED_TICKS = 10, 20, 30


def seconds_of(export: Path) -> Iterator[list[Event]]:
    """Each second's chunks and its tick, as the live loop hands them over."""
    second: list[Event] = []
    for event in with_ticks(files.read(export), block_s=1):
        second.append(event)
        if isinstance(event, Tick):
            yield second
            second = []


def timed_ms(work: Callable[..., object], argument: object) -> float:
    began = time.perf_counter()
    work(argument)
    return (time.perf_counter() - began) * 1000


def tick_by_tick(export: Path) -> None:
    """Means, so that the ticks that also update the baseline count. The two take turns through the recording."""
    engine, write = Engine([Model(BUNDLED["wearable"], Device.CPU)], "p"), json_lines(io.BytesIO())
    peer, seconds = Peer(export), list(seconds_of(export))

    def estimate(events: list[Event]) -> None:
        write(list(engine.run(events)))

    peer.estimate(WINDOW_S)
    per_round = (len(seconds) - PACED_TICKS) // ROUNDS
    ours: list[float] = []
    theirs: list[float] = []
    for first in range(0, ROUNDS * per_round, per_round):
        ours += [timed_ms(estimate, events) for events in seconds[first : first + per_round]]
        theirs += [timed_ms(peer.estimate, max(WINDOW_S, first + tick)) for tick in range(PEER_TICKS)]
    our_ms, their_ms = statistics.mean(ours), statistics.mean(theirs)
    print(f"one estimate, back to back: {our_ms:.3f} ms; peer {their_ms:.1f} ms; {their_ms / our_ms:.0f} times faster")
    paced: list[float] = []
    for events in itertools.islice(seconds, ROUNDS * per_round, ROUNDS * per_round + PACED_TICKS):
        time.sleep(1)
        paced.append(timed_ms(estimate, events))
    print(f"one estimate, paced at 1 Hz: median {statistics.median(paced):.2f} ms, worst {max(paced):.2f} ms")


def process(*command: str | Path) -> tuple[float, float]:
    """Seconds from start to exit, and the most megabytes seen resident."""
    began, peak = time.perf_counter(), 0
    child = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.005)
    if child.returncode:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - began, peak / 1e6


def whole_process(export: Path) -> None:
    runs = [process(Path(sys.executable).with_name("wer-monitor"), "replay", export) for _ in range(5)]
    our_s, our_mb = statistics.median(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)
    their_s, their_mb = process(sys.executable, Path(__file__).with_name("peer.py"), export)
    print(f"replay, whole process: {our_s:.2f} s; peer {their_s:.0f} s; {their_s / our_s:.0f} times faster")
    print(f"resident memory: {our_mb:.0f} MB; peer {their_mb:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path, help="the folder of an E4 export")
    export = parser.parse_args().export
    tick_by_tick(export)
    whole_process(export)
