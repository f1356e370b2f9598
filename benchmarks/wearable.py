"""Times a wearable estimate beside the peer in peer.py, in one run.

python benchmarks/wearable.py DATA/wesad/S2/S2_E4_Data
"""

import argparse
import io
import statistics
import subprocess
import sys
import time
from pathlib import Path

import timing  # isort: skip

import psutil
from peer import WINDOW_S, Peer
from wer_monitor.devices import files
from wer_monitor.devices.events import Event
from wer_monitor.models.engine import Engine
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runtime import Device
from wer_monitor.monitor.outputs.files import json_lines

PACED_TICKS = 30


def tick_by_tick(export: Path) -> None:
    engine, write = Engine([Model(BUNDLED["wearable"], Device.CPU)], "p"), json_lines(io.BytesIO())
    peer, seconds = Peer(export), list(timing.seconds_of(files.read(export)))

    def estimate(events: list[Event]) -> None:
        write(list(engine.run(events)))

    count = (len(seconds) - PACED_TICKS) // timing.ROUNDS * timing.ROUNDS
    timing.compare("one estimate, back to back", estimate, seconds[:count], lambda at: peer.estimate(max(WINDOW_S, at)))
    paced: list[float] = []
    for events in seconds[count : count + PACED_TICKS]:
        time.sleep(1)
        paced.append(timing.timed_ms(estimate, events))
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
