"""Taking samples in over real LSL on loopback: one wide stream beside MNE-LSL, and many wearers in one monitor.

This process is the sender. liblsl runs without the tests' [tuning] section, and so as often as a user's does.
"""

import contextlib
import itertools
import multiprocessing
import queue
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from rigs import command, lsl_bridge, ordeals, sessions, signals
from rigs.lsl_publishers import Outlet, Publisher
from wer_monitor.devices import e4
from wer_monitor.devices.electrodes import NAMES
from wer_monitor.devices.events import Chunk, Kind, Tick
from wer_monitor.devices.lsl.follow import POLL_S
from wer_monitor.devices.ring import RingBuffer
from wer_monitor.devices.session.reader import Session
from wer_monitor.models.eeg.segments import LAG_S
from wer_monitor.monitor import sources
from wer_monitor.monitor.cli import allow_many_files
from wer_monitor.monitor.config import Config
from wer_monitor.monitor.run import Options

SECONDS = 60
CHANNELS, RATE_HZ, PUSHED = 64, 1000, 10
WEARERS, WEARER_STEP_S = 30, 11 / 64


def measure(folder: Path) -> None:
    assert lsl_bridge.confined(), "run this under tests/isolated"
    config = lsl_bridge.untune(folder)
    config.write_text(config.read_text().replace("PortRange = 128", "PortRange = 160"))
    allow_many_files()
    wide_stream(folder / "wide")
    wearers(folder / "wearers")


def share_of_a_core(ready: threading.Barrier) -> float:
    """Of this process with all its threads, from when every receiver is connected until the buffer has been filled."""
    ready.wait(90)
    began_s, used_s = time.monotonic(), time.process_time()
    time.sleep(SECONDS + 1)
    return (time.process_time() - used_s) / (time.monotonic() - began_s)


def ours(ready: threading.Barrier) -> tuple[float, np.ndarray]:
    """The events of `start`, with its search, checks, clock and markers, into a ring in place of the engine."""
    (source,) = sources.live(Config(), Options(), ["lsl"], [], None, ask=False)
    ring, shares, timing = RingBuffer(SECONDS * RATE_HZ, CHANNELS), queue.SimpleQueue[float](), None
    for event in source.events:
        if isinstance(event, Chunk):
            ring.push(event.times, event.values)
            if timing is None:
                (timing := threading.Thread(target=lambda: shares.put(share_of_a_core(ready)))).start()
        elif timing and not timing.is_alive():
            break
    times, values = ring.held()
    assert np.diff(times).min() > 0
    return shares.get_nowait(), values[:, 0]


def peer(ready: threading.Barrier, **connecting: float) -> tuple[float, np.ndarray]:
    from mne_lsl.stream import StreamLSL

    stream = StreamLSL(SECONDS, name="amplifier").connect(**connecting, timeout=20)
    share, (values, _) = share_of_a_core(ready), stream.get_data(picks=[0])
    stream.disconnect()
    return share, values[0]


def wide_stream(folder: Path) -> None:
    """All receivers listen at once, each in a process of its own. Channel 0 counts the samples."""
    receivers = {
        "wer-monitor, from the inlet to stamped samples in a ring": ours,
        "MNE-LSL's StreamLSL": peer,
        f"the same with acquisition_delay={POLL_S}, as often as we pull": partial(peer, acquisition_delay=POLL_S),
    }
    spawning, stop = multiprocessing.get_context("spawn"), threading.Event()
    with contextlib.ExitStack() as stack:
        described = Outlet("amplifier", "EEG", "1", RATE_HZ, ",".join(NAMES[:CHANNELS]), "microvolts")
        sender = threading.Thread(target=count_up, args=(stack.enter_context(Publisher(described)), stop))
        sender.start()
        stack.callback(sender.join)
        stack.callback(stop.set)
        monitor = stack.enter_context(command.Monitor("start", "--profile", "lsl", "--record", folder))
        ready = stack.enter_context(spawning.Manager()).Barrier(len(receivers) + 1)
        pool = stack.enter_context(ProcessPoolExecutor(len(receivers), spawning, max_tasks_per_child=1))
        running = {name: pool.submit(receive, ready) for name, receive in receivers.items()}
        monitor.reach(1)
        ready.wait(90)
        (whole,) = ordeals.shares_of_a_core([monitor], SECONDS)
        monitor.stop()
        results = {name: future.result() for name, future in running.items()}
    own = next(iter(results.values()))[0]
    print(f"{CHANNELS} channels at {RATE_HZ} Hz, pushed {PUSHED} samples at a time, with a buffer of {SECONDS} s:")
    for name, (share, counts) in results.items():
        assert len(counts) == SECONDS * RATE_HZ
        print(f"  {name}: {share:.2%} of a core, of which ours is {own / share:.3f}; {faults(counts)}")
    session = sessions.only(folder)
    recorded = np.concatenate([chunk.values[:, 0] for chunk in sessions.events_of(session, Chunk)])
    print(f"  the whole of `start`, with its estimates and recording: {whole:.2%} of a core; {faults(recorded)}")
    print(f"  {late_samples(session)} of those came too late for their tick")


def count_up(publisher: Publisher, stop: threading.Event) -> None:
    noise_uv = np.random.default_rng(0).normal(0, 10, (RATE_HZ, PUSHED, CHANNELS)).astype(np.float32)
    began_s = time.monotonic()
    for number, block in enumerate(itertools.cycle(noise_uv)):
        if stop.wait(max(0.0, began_s + (number + 1) * PUSHED / RATE_HZ - time.monotonic())):
            return
        block[:, 0] = number * PUSHED + np.arange(PUSHED)
        publisher.outlets[0].push_chunk(block, began_s + ((number + 1) * PUSHED - 1) / RATE_HZ)


def faults(counts: np.ndarray) -> str:
    steps = np.diff(counts)
    return f"of {len(counts)} samples, {(steps[steps > 1] - 1).sum():.0f} lost and {(~(steps >= 1)).sum()} doubled"


def counted(chunk: Chunk) -> Chunk:
    """The signal in whole steps, whose two lowest bits count the samples. It still gives estimates."""
    step = 1 / e4.COUNTS_PER_G if chunk.stream.kind is Kind.ACCELERATION else 2.0**-10
    values = np.rint(chunk.values / step)
    values[:, 0] += np.arange(len(values)) % 4 - values[:, 0] % 4
    return replace(chunk, values=values * step)


def wearers(folder: Path) -> None:
    """Each has another signal, on the four streams of a bridge that pushes sample by sample."""
    folder.mkdir()
    worn = {
        f"p{seed:02}": {kind: counted(chunk) for kind, chunk in signals.simulated(SECONDS, seed).items()}
        for seed in range(WEARERS)
    }
    people = "".join(f"  - {{person: {person}, source: {person}}}\n" for person in worn)
    (config := folder / "config.yaml").write_text(f"profile: empatica\npeople:\n{people}")
    with contextlib.ExitStack() as stack:
        left = {
            stack.enter_context(lsl_bridge.Bridge(person)): deque(signals.slices(chunks, WEARER_STEP_S))
            for person, chunks in worn.items()
        }
        launched, shifts_s, usage, behind_s = time.time(), {}, [], 0.0
        monitor = stack.enter_context(command.Monitor("start", "--config", config, "--record", folder))
        process, due = psutil.Process(monitor.process.pid), launched
        while any(left.values()):
            time.sleep(max(0.0, (due := due + WEARER_STEP_S) - time.time()))
            assert due < launched + 2 * SECONDS, monitor.said
            for bridge, pieces in left.items():
                # An outlet keeps nothing for a listener who has yet to come.
                if pieces and (bridge in shifts_s or bridge.listened_to):
                    shift_s = shifts_s.setdefault(bridge, due - WEARER_STEP_S - signals.START)
                    bridge.send([replace(part, times=part.times + shift_s) for part in pieces.popleft()])
            behind_s = max(behind_s, time.time() - due)
            if len(shifts_s) == WEARERS and all(left.values()):
                usage.append((time.time(), sum(process.cpu_times()[:2])))
        size_mb, threads = process.memory_info().rss / 1e6, process.num_threads()
        files, senders_files = process.num_fds(), psutil.Process().num_fds()
        monitor.wait_for(lambda: len({one["person"] for one in monitor.records if one["elapsed"] > SECONDS}) == WEARERS)
        monitor.stop()
    passed_s, used_s = np.subtract(usage[-1], usage[0])
    print(f"{WEARERS} wearers on {WEARERS * 4} streams, recorded for {SECONDS} s:")
    print(f"  all connected {usage[0][0] - launched:.1f} s after the command")
    print(f"  {used_s / passed_s:.1%} of a core, {size_mb:.0f} MB, {threads} threads, {files} open files")
    print(f"  the bridges had {senders_files} open files, and sent at most {1000 * behind_s:.0f} ms late")
    pairs = zip(monitor.records, monitor.arrivals, strict=True)
    late_ms = np.percentile([1000 * (at - one["time"]) for one, at in pairs if one["elapsed"]], (50, 99, 100))
    print("  ticks late by {:.0f} ms; 99th percentile {:.0f} ms; at most {:.0f} ms".format(*late_ms))
    verify(Session.below(folder), worn, monitor)


def verify(recorded: Sequence[Session], worn: Mapping[str, Mapping[Kind, Chunk]], monitor: command.Monitor) -> None:
    """Each session must hold the very values that its bridge sent, counter included, and each person every tick."""
    assert sorted(session.manifest.person for session in recorded) == [*worn]
    for session in recorded:
        person, chunks = session.manifest.person, signals.joined(sessions.events_of(session, Chunk))
        for kind, sent in worn[person].items():
            counts = f"{len(chunks[kind].times)} of {len(sent.times)} samples of {kind}"
            assert np.array_equal(chunks[kind].values, sent.values), f"{person} has {counts}.\n{monitor.said}"
        own = [one for one in monitor.records if one["person"] == person]
        assert [one["time"] for one in own] == [round(at, 3) for at in sessions.ticks_of(session)][: len(own)]
        # A first chunk of over a second reaches back past ticks that were given, as `elapsed` 0, while it was awaited.
        start = next(number for number, one in enumerate(own) if one["elapsed"])
        elapsed = [one["elapsed"] for one in own[start:]]
        assert elapsed[0] == 1 or own[start]["time"] - own[start - 1]["time"] < 1.002, (person, elapsed)
        assert set(np.diff(elapsed)) == {1}, (person, elapsed)
        assert elapsed[-1] >= SECONDS
    samples = sum(len(sent.times) for chunks in worn.values() for sent in chunks.values())
    good = {one["person"] for one in monitor.records if command.wearable(one)["status"] == "ok"}
    print(f"  each of {samples} samples was recorded once; {sum(map(late_samples, recorded))} too late for their tick")
    print(f"  nobody lacks a tick, and {len(good)} people reached the status ok")


def late_samples(session: Session) -> int:
    """By the shortest lag, which is the EEG's, the pulse wave's and the motion's."""
    late, used = 0, -np.inf
    for event in session.events():
        if isinstance(event, Tick) and event.origin is not None:
            used = event.times[-1] - LAG_S
        elif isinstance(event, Chunk):
            late += int(event.times.searchsorted(used))
    return late
