"""Simulated wearers at 1 Hz in one `wer-monitor demo`, whose records another process reads from its standard output."""

import subprocess
import time
from pathlib import Path

import numpy as np
import orjson
import psutil
from rigs import ordeals
from rigs.command import COMMAND

SETTLED_S = 30
"""By then everybody has warmed up, so that each tick runs the model for all of them."""


def paced(people: int, seconds: int) -> None:
    """A tick lasts from the moment at which it is due, which is its `time`, until its last record has been read."""
    command = [COMMAND, "demo", f"--people={people}", f"--duration={seconds}"]
    late_ms: list[float] = []
    good = peak_mb = 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as monitor:
        for second in range(1, seconds + 1):
            lines, read = [monitor.stdout.readline() for _ in range(people)], time.time()
            records = [orjson.loads(line) for line in lines]
            assert {one["elapsed"] for one in records} == {second}
            assert len({one["person"] for one in records}) == people
            if second == SETTLED_S:
                before_s = sum(monitor.cpu_times()[:2])
            elif second > SETTLED_S:
                late_ms.append(1000 * (read - records[0]["time"]))
                good += sum(one["modalities"]["wearable"]["status"] == "ok" for one in records)
            if second == seconds - 1:
                share = (sum(monitor.cpu_times()[:2]) - before_s) / (second - SETTLED_S)
                peak_mb = ordeals.peak_mb(monitor.pid)
    print(f"{people} wearers, {len(late_ms)} ticks, {good / people / len(late_ms):.1%} of the estimates ok:")
    print(f"  median, p99 and longest tick: {np.percentile(late_ms, (50, 99, 100)).round()} ms")
    print(f"  {share:.0%} of a core, with the simulator; {peak_mb:.0f} MB")


def measure(folder: Path) -> None:
    paced(100, 60)
    paced(1000, 330)  # By then every buffer is full, except the dashboard's hour.
