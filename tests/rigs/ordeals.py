"""A monitor that is killed, timed, or has its model swapped again and again. Tests and benchmarks share these."""

import contextlib
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from wer_monitor.devices.events import Chunk, Kind
from wer_monitor.monitor.control import client

from rigs import sessions, signals
from rigs.command import COMMAND, Monitor, records, run
from rigs.e4_server import Server

_STEP_S, _PER_COUNT = 0.1, 1e-4


@contextlib.contextmanager
def counting(folder, *arguments, head_start_s=0, rate_hz=1):
    """A monitor on a band whose temperature counts its samples. The head start is sent at once, the rest in time."""
    chunks = signals.simulated()
    chunks = signals.changed(chunks, Kind.TEMPERATURE, lambda shape: 33 + _PER_COUNT * np.arange(shape[0])[:, None])
    stop, sent = threading.Event(), []

    def send():
        for number, piece in enumerate(signals.slices(chunks, _STEP_S), 1):
            if stop.wait(max(0.0, zero + number * _STEP_S - time.time())):
                return
            with contextlib.suppress(OSError, AttributeError):
                server.send([replace(part, times=part.times - signals.START + zero) for part in piece])
                sent.append(number * _STEP_S)

    with Server() as server:
        folder.mkdir(exist_ok=True)
        (config := folder / "config.yaml").write_text(
            f"e4_server_port: {server.port}\nrate_hz: {rate_hz}\nprofiles:\n  server: {{routes: [e4-server]}}\n"
        )
        with Monitor("start", "--profile", "server", "--config", config, "--record", folder, *arguments) as monitor:
            monitor.wait_for(lambda: server.listened_to)
            zero, thread = time.time() - head_start_s, threading.Thread(target=send)
            thread.start()
            try:
                yield monitor, sent
            finally:
                stop.set()
                thread.join()


def counts_in(session):
    own = [one.values[:, 0] for one in sessions.events_of(session, Chunk) if one.stream.kind is Kind.TEMPERATURE]
    return np.rint((np.concatenate(own) - 33) / _PER_COUNT).astype(int).tolist()


def killed(folder, after_s):
    """The seconds of signal that were lost. What is left must replay to the estimates that were given."""
    with counting(folder) as (monitor, sent):
        monitor.reach(2)
        time.sleep(after_s)
        sent_s = sent[-1]
        monitor.process.kill()
        monitor.finish()
    session = sessions.only(folder)
    replayed, counts = records(run("replay", session.folder)), counts_in(session)
    assert replayed == monitor.records[: len(replayed)]
    assert counts == list(range(len(counts)))
    pulse = sum(len(one.times) for one in sessions.events_of(session, Chunk) if one.stream.kind is Kind.PULSE)
    return max(sent_s - pulse / 64, monitor.records[-1]["elapsed"] - replayed[-1]["elapsed"])


def swapping(monitor, files, count):
    """Swaps the files in by turns. Returns the resident memory after each swap, in MB."""
    remote, process, sizes_mb = client.find(pid=monitor.process.pid), psutil.Process(monitor.process.pid), []
    for number in range(count):
        reply = remote.ask("swap", path=str(files[number % len(files)]), tried=True)
        assert reply["old"] != reply["new"]
        sizes_mb.append(process.memory_info().rss / 1e6)
    return sizes_mb


def report(monitor, first, sizes_mb):
    """Of the ticks from the `first`, which must all be there. One is due at the time that it carries."""
    found = monitor.records[first:]
    assert np.ptp(np.diff([one["elapsed"] for one in found])) < 1e-3
    late_ms = 1000 * (np.array(monitor.arrivals[first:]) - [one["time"] for one in found])
    return (
        f"{len(found)} ticks, late by {np.median(late_ms):.1f} ms, at most {late_ms.max():.1f}; "
        f"MB in each fifth: {', '.join(f'{np.median(some):.0f}' for some in np.array_split(sizes_mb, 5))}"
    )


def shares_of_a_core(monitors, seconds):
    def used_s():
        return [sum(psutil.Process(monitor.process.pid).cpu_times()[:2]) for monitor in monitors]

    before_s = used_s()
    time.sleep(seconds)
    return [(after_s - then_s) / seconds for after_s, then_s in zip(used_s(), before_s, strict=True)]


def peak_mb(pid):
    """The most that has been resident. 0 once the process has ended."""
    return int([*Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split(), 0][0]) * 1024 / 1e6


def timed(*arguments):
    """Seconds, and the peak of memory in MB."""
    began, most_mb = time.perf_counter(), 0
    with subprocess.Popen(
        [COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            most_mb = peak_mb(process.pid) or most_mb
            time.sleep(0.005)
    assert process.returncode == 0
    return time.perf_counter() - began, most_mb
