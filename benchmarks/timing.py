"""What the benchmarks share. Importing this first keeps every library on one thread."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from wer_monitor.devices.events import Chunk, Event, Mark, Tick
from wer_monitor.devices.ticks import with_ticks

DATA, WHISPER = Path(os.environ["WER_MONITOR_DATA"]), Path(os.environ["WER_MONITOR_WHISPER"])
ROUNDS = 10


def seconds_of(events: Iterable[Chunk | Mark]) -> Iterator[list[Event]]:
    """Each second's chunks and its tick, as the live loop hands them over."""
    second: list[Event] = []
    for event in with_ticks(events, block_s=1):
        second.append(event)
        if isinstance(event, Tick):
            yield second
            second = []


def timed_ms(work: Callable[..., object], argument: object) -> float:
    began = time.perf_counter()
    work(argument)
    return (time.perf_counter() - began) * 1000


def report(name: str, ours: float, theirs: float, unit: str = "ms") -> None:
    print(f"{name}: {ours:.3g} {unit}; peer {theirs:.3g} {unit}; ratio {theirs / ours:.1f}")


def compare(
    name: str, ours: Callable[..., object], ticks: Sequence[object], peer: Callable[[int], object], peer_ticks: int = 20
) -> float:
    """Mean times, of which it returns the peer's. The two take turns, and `peer` gets the number of each tick."""
    peer(len(ticks) - 1)
    our_ms: list[float] = []
    their_ms: list[float] = []
    size = len(ticks) // ROUNDS
    for first in range(0, ROUNDS * size, size):
        our_ms += [timed_ms(ours, tick) for tick in ticks[first : first + size]]
        their_ms += [timed_ms(peer, tick) for tick in range(first, first + min(size, peer_ticks))]
    report(name, statistics.mean(our_ms), statistics.mean(their_ms))
    return statistics.mean(their_ms)
