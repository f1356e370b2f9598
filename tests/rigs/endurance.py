"""The live path, from samples as routes deliver them to JSON and a session, on a computer with simulated clocks."""

import heapq
import itertools
import math
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from operator import attrgetter
from types import SimpleNamespace
from unittest import mock

import numpy as np
import orjson
import psutil
from wer_monitor.devices import clock
from wer_monitor.devices.events import Tick
from wer_monitor.devices.formats.recorded import Hints
from wer_monitor.devices.link import SILENCE_S, Samples
from wer_monitor.devices.session.tally import Tallies
from wer_monitor.models.features import Status
from wer_monitor.models.modalities import NEEDS, Modality
from wer_monitor.monitor import run, sessions
from wer_monitor.monitor.config import Config
from wer_monitor.monitor.outputs.files import json_lines
from wer_monitor.monitor.timeline import Timeline

from rigs.drifting import START, Headset, Microphone, Wristband

_IDLE_S, _SYNC_S, _BOOTED_S = 0.25, 10, 5000.0
_BIN_S = 1e-4
_STALE_S = 6.0


class Computer:
    """Its clocks run true. `now` is in seconds since the start."""

    def __init__(self, mishaps):
        self.mishaps, self.now = mishaps, 0.0
        self.time = SimpleNamespace(
            **vars(time)
            | {
                "time": lambda: START + self.now + mishaps.stepped_s(self.now),
                "monotonic": lambda: self.monotonic(self.now),
                "clock_gettime": lambda _: _BOOTED_S + self.now,
            }
        )

    def monotonic(self, now):
        for from_s, to_s, still in reversed(self.mishaps.sleeps):
            if still and now >= to_s:
                now -= to_s - from_s
        return _BOOTED_S + now

    def awake(self, now):
        """The first moment from `now` on."""
        for from_s, to_s, _ in self.mishaps.sleeps:
            if from_s < now < to_s:
                return to_s
        return now


@dataclass
class Truth:
    """Of one stream, from its first sample that reached the engine to its last."""

    samples: int = 0
    unreadable: int = 0
    lost: int = 0
    gaps: int = 0
    following: int | None = None
    """The index of the sample after the last."""
    latest: float = -math.inf
    """When that last one was taken."""
    errors_s: tuple[float, float] = (0.0, 0.0)
    """Given time less true time, at the ends of the last chunk."""
    mapped: float = -math.inf


class Ordeal:
    """Runs at once, and keeps what was found. Nothing that it keeps grows with the time.

    Misalignment is taken at each chunk: the spread of the errors, against the true times, of the first and last samples
    in the latest chunk of each stream that has delivered within 2 s. It includes the senders' least delays.
    """

    def __init__(self, mishaps, seed, folder):
        self.mishaps, self.computer = mishaps, Computer(mishaps)
        self.senders = Wristband(mishaps, seed), Headset(mishaps, seed)
        self.senders += (Microphone(mishaps, seed, self.computer.monotonic),)
        self.truths, self.unrecorded = defaultdict(Truth), Tallies()
        self.misaligned = Counter()
        """How many chunks had which misalignment, in tenths of a millisecond."""
        self.worst_error_s = self.worst_tick_s = 0.0
        self.memory_mb, self.estimates, self.statuses, self.faults = [], 0, Counter(), Counter()
        self.wakings = {sleep: np.zeros(2) for sleep in mishaps.sleeps}
        """The estimates that came at once after each sleep, and the CPU seconds that they took."""
        self._sent, self._latest = {}, None
        self.out = folder / "estimates.jsonl"
        source = run.Source("start", self._events(), list(Modality), Config(voice_front_end="attributes"))
        options = run.Options(person="p01", record=folder)
        with (
            mock.patch.object(clock, "time", self.computer.time),
            # As on Windows, whose monotonic clock goes on during a sleep.
            mock.patch("wer_monitor.monitor.timeline._LONGEST_STALL_S", SILENCE_S),
            run.opened([source], options) as opened,
            self.out.open("wb") as file,
        ):
            self._recorder, write = opened.people[0].recorder, json_lines(file)
            for estimates in opened.estimates:
                write(estimates)
                for estimate in estimates:
                    self._check(estimate)
        self.session = self._recorder.folder

    def misalignment_s(self, share=1.0):
        bins, counts = np.array(sorted(self.misaligned.items())).T
        return (bins[counts.cumsum().searchsorted(share * counts.sum())] + 1) * _BIN_S

    def replay_differs(self, count):
        """In how many of the first `count` estimates."""
        options = run.Options()
        sources = sessions.sources_of([self.session], Hints(), Config(), options, None, None)
        with run.opened(sources, options) as opened, self.out.open("rb") as given:
            replayed = (orjson.dumps(one) + b"\n" for some in opened.estimates for one in some)
            return sum(one != other for one, other in itertools.islice(itertools.zip_longest(given, replayed), count))

    def _events(self):
        """As the live loop gives them."""
        computer, synced_s = self.computer, 0
        timeline = Timeline(1, math.inf, computer.monotonic(0), self.unrecorded)
        for packet in heapq.merge(*(sender.packets() for sender in self.senders), key=attrgetter("arrival")):
            while (idle := computer.awake(computer.now + _IDLE_S)) < packet.arrival:
                yield from self._turn(timeline, idle)
            arrived_s = computer.monotonic(packet.arrival)
            yield from self._turn(timeline, packet.arrival)
            self._sent[id(packet.values)] = packet
            address = packet.sender.ADDRESS
            samples = Samples(packet.stream, packet.stamps, packet.values, arrived_s, packet.connection, address)
            yield from map(self._seen, timeline.stamp(samples))
            if computer.now > synced_s + _SYNC_S:
                # The recorder's own second is a real one, in which it would gather minutes.
                synced_s = computer.now
                assert self._recorder.sync()
                self._sent = {key: one for key, one in self._sent.items() if one.arrival > synced_s - _SYNC_S}
                while len(self.memory_mb) < computer.now // 3600:
                    self.memory_mb.append(psutil.Process().memory_info().rss / 1e6)
        self.memory_mb.append(psutil.Process().memory_info().rss / 1e6)

    def _turn(self, timeline, now):
        self.computer.now = now
        sleep = next((sleep for sleep in self.mishaps.sleeps if sleep[1] <= now <= sleep[1] + _IDLE_S), None)
        given, began_s = (self.estimates, time.thread_time()) if sleep else (0, 0.0)
        yield from map(self._seen, timeline.ticks(self.computer.monotonic(now)))
        if sleep:
            self.wakings[sleep] += (self.estimates - given, time.thread_time() - began_s)

    def _seen(self, event):
        if isinstance(event, Tick):
            return event
        packet, truth, count = self._sent.pop(id(event.values)), self.truths[event.stream], len(event.times)
        if truth.following not in (None, packet.index):
            truth.gaps, truth.lost = truth.gaps + 1, truth.lost + packet.index - truth.following
        truth.samples, truth.following = truth.samples + count, packet.index + count
        truth.unreadable += count * math.isnan(sum(event.values[0].tolist()))
        first, truth.latest = (packet.sender.taken(event.stream, packet.index + at) for at in (0, count - 1))
        truth.errors_s = event.times.item(0) - START - first, event.times.item(-1) - START - truth.latest
        self.faults["a sample's time went back"] += event.times.item(0) <= truth.mapped
        truth.mapped = event.times.item(-1)
        errors_s = [one for other in self.truths.values() if abs(other.latest - first) < 2 for one in other.errors_s]
        self.misaligned[int((max(errors_s) - min(errors_s)) / _BIN_S)] += 1
        self.worst_error_s = max(self.worst_error_s, *map(abs, truth.errors_s))
        return event

    def _check(self, estimate):
        before, self._latest, at_s = self._latest, estimate, estimate.time - START
        self.estimates += 1
        if before:
            self.faults["time went back"] += estimate.time <= before.time or estimate.elapsed < before.elapsed
        if self.computer.awake(at_s) == at_s:
            self.worst_tick_s = max(self.worst_tick_s, abs(self.computer.now - at_s))
        self.faults["a number is not finite"] += not _finite(estimate)
        for name, reading in estimate.modalities.items():
            self.statuses[name, reading.status] += 1
            latest = max((one.latest for key, one in self.truths.items() if key.kind in NEEDS[name]), default=0)
            self.faults["a stale value is given as fresh"] += reading.status is Status.OK and at_s - latest > _STALE_S
        valued = any(reading.status is Status.OK for reading in estimate.modalities.values())
        self.faults["a fused value has no source"] += not valued and (estimate.arousal, estimate.valence) != (
            None,
            None,
        )


def _finite(value):
    """JSON would hide a NaN as null."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, dict):
        return all(map(_finite, value.values()))
    return all(_finite(getattr(value, name)) for name in getattr(value, "__dataclass_fields__", ()))
