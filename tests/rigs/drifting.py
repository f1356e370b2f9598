"""Senders with clocks of their own, in simulated time. They know when each sample was truly taken."""

import heapq
import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from wer_monitor.devices import microphone
from wer_monitor.devices.events import Chunk, Kind, Stream
from wer_monitor.devices.link import SILENCE_S
from wer_monitor.devices.simulator import eeg, voice, wrist

START = 1.8e9
_BUFFERED_S = 360
"""What an LSL outlet keeps for an inlet that does not read."""


@dataclass(frozen=True)
class Mishaps:
    """Times are true seconds since the start."""

    seconds: float
    drop_every_s: float
    """On average, for each sender."""
    longest_drop_s: float
    lose_every_s: float
    """On average, each stream loses one to three packets this often, and each sender stalls."""
    steps: tuple[tuple[float, float], ...]
    """When, and by how much, the wall clocks are set: the computer's and the wristband's."""
    sleeps: tuple[tuple[float, float, bool], ...]
    """From, to, and whether the monotonic clock stands still, as on Linux and macOS, or goes on, as on Windows."""

    def stepped_s(self, taken):
        return sum(by_s * (taken >= at_s) for at_s, by_s in self.steps)


class Packet(NamedTuple):
    arrival: float
    sender: Sender
    connection: int
    stream: Stream
    stamps: np.ndarray
    values: np.ndarray
    index: int
    """Of its first sample, among all that the sensor has taken."""


class Sender:
    """A packet is delayed by `LEAST_DELAY_S`, which no receiver can know, and by jitter, and none overtakes another.

    A sender that has dropped out comes back on a new connection. After a sleep it does so too, or its connection goes
    on: with the last packets from before, or with a backlog.
    """

    DRIFT = LEAST_DELAY_S = JITTER_S = 0.0
    STALL_S = 0.4
    BUFFERED_S = 0.0
    SURVIVES_SLEEP = False

    def __init__(self, mishaps, seed):
        self.mishaps, self.rng = mishaps, np.random.default_rng([seed, len(self.ADDRESS)])
        self.start_s = self.rng.uniform(0.5, 3)
        self.loops = self.signals(seed)
        self.connection, self.first = 0, 0

    def taken(self, stream, index):
        """The true time of samples."""
        return self.start_s + index / stream.rate_hz / (1 + self.DRIFT)

    def packets(self):
        """In the order of their arrival."""
        rng, every_s = self.rng, self.mishaps.lose_every_s
        breaks, arrival, stall_s = self._breaks(), 0.0, rng.exponential(every_s)
        lose_s = {stream: rng.exponential(every_s) for stream in self.loops}
        losing, gone_s, back_s, kept_s, anew = dict.fromkeys(self.loops, 0), 0.0, 0.0, 0.0, True
        for sent_s, _, stream, index, count in heapq.merge(*map(self._sent, self.loops, itertools.count())):
            while breaks and sent_s >= max(back_s, breaks[-1][0] - self.STALL_S):
                gone_s, back_s, survives = breaks.pop()
                kept_s = back_s - self.BUFFERED_S * survives
            if gone_s <= sent_s < kept_s:
                anew |= not survives
                continue
            if sent_s > lose_s[stream]:
                lose_s[stream], losing[stream] = sent_s + rng.exponential(every_s), rng.integers(1, 4)
            if losing[stream]:
                losing[stream] -= 1
                self.lose()
                continue
            if anew:
                self.connection, self.first, anew = self.connection + 1, index, False
                self.connect()
            delay_s = self.LEAST_DELAY_S + self.JITTER_S * (rng.random() + rng.exponential(0.2))
            if sent_s > stall_s:
                stall_s, delay_s = sent_s + rng.exponential(every_s), delay_s + rng.uniform(0, self.STALL_S)
            arrival = max(arrival + 1e-4, sent_s + delay_s)
            if gone_s <= arrival < back_s:
                if not survives:
                    continue
                arrival = back_s
            at = index % len(loop := self.loops[stream])
            for samples in self.stamp(stream, index, loop[at : at + count], arrival):
                yield Packet(arrival, self, self.connection, stream, *samples)

    def connect(self): ...

    def lose(self): ...

    def _sent(self, stream, order):
        count = self.PACKETS[stream.kind]
        for index in itertools.count(0, count):
            if (sent_s := self.taken(stream, index + count - 1)) > self.mishaps.seconds:
                return
            yield sent_s, order, stream, index, count

    def _breaks(self):
        """From, to, and whether the connection survives; the last first. The run starts and ends with all on."""
        mishaps, rng = self.mishaps, self.rng
        found = [(from_s, to_s + 1, self.SURVIVES_SLEEP and still) for from_s, to_s, still in mishaps.sleeps]
        found = [(from_s, to_s + rng.uniform(1, 5) * (not survives), survives) for from_s, to_s, survives in found]
        for _ in range(round(mishaps.seconds / mishaps.drop_every_s)):
            from_s = rng.uniform(10, mishaps.seconds - mishaps.longest_drop_s - 10)
            to_s = from_s + rng.uniform(SILENCE_S / 3, mishaps.longest_drop_s)
            if all(to_s + 1 < other[0] or other[1] + 1 < from_s for other in found):
                found.append((from_s, to_s, False))
        return sorted(found, reverse=True)

    def _looped(self, chunks):
        return {
            chunk.stream: chunk.values[: len(chunk.values) // count * count]
            for chunk in chunks
            for count in [self.PACKETS[chunk.stream.kind]]
        }


class Wristband(Sender):
    """An E4's bursts, through a bridge on another computer that stamps them with its Unix time."""

    ADDRESS, DRIFT, LEAST_DELAY_S, JITTER_S = "wristband", 200e-6, 0.008, 0.03
    BUFFERED_S, SURVIVES_SLEEP = _BUFFERED_S, True
    PACKETS = {Kind.PULSE: 11, Kind.EDA: 6, Kind.TEMPERATURE: 8, Kind.ACCELERATION: 6}  # noqa: RUF012

    def __init__(self, mishaps, seed):
        super().__init__(mishaps, seed)
        self._steps, self._stepped_s = sorted(mishaps.steps), 0.0

    def signals(self, seed):
        return self._looped(itertools.islice(wrist.simulate(0, seed), 4))

    def stamp(self, stream, index, values, _):
        indices = np.arange(index, index + len(values))
        first_s = self.taken(stream, index)
        while self._steps and self._steps[0][0] < first_s - 10:
            self._stepped_s += self._steps.pop(0)[1]
        near = self._steps and self._steps[0][0] < first_s + 10
        stepped_s = self.mishaps.stepped_s(self.taken(stream, indices)) if near else self._stepped_s
        yield indices / stream.rate_hz + (START + 3.7 + stepped_s), values, index


class Headset(Sender):
    """Packets over Bluetooth, counted from the start of each connection. Some lack an electrode."""

    ADDRESS, DRIFT, LEAST_DELAY_S, JITTER_S = "headset", -200e-6, 0.005, 0.03
    PACKETS = {Kind.EEG: 12}  # noqa: RUF012

    def signals(self, seed):
        chunk = next(eeg.simulate(0, seed))
        for first in self.rng.integers(0, len(chunk.values) // 12, 20) * 12:
            chunk.values[first : first + 12, self.rng.integers(chunk.stream.channels)] = np.nan
        return self._looped([chunk])

    def stamp(self, stream, index, values, _):
        yield np.arange(index - self.first, index - self.first + len(values)) / stream.rate_hz, values, index


class Microphone(Sender):
    """Blocks that the route's own code stamps. A loss is an overflow. The person speaks a sixth of the time."""

    ADDRESS, DRIFT, LEAST_DELAY_S, JITTER_S = "microphone", 200e-6, 0.002, 0.008
    SURVIVES_SLEEP = True
    PACKETS = {Kind.AUDIO: 3200}  # noqa: RUF012

    def __init__(self, mishaps, seed, monotonic):
        super().__init__(mishaps, seed)
        self._monotonic, self._overflowed = monotonic, False

    def signals(self, seed):
        speech = np.concatenate([chunk.values for chunk in itertools.islice(voice.simulate(0, seed), 40)])
        room = 1e-4 * (self.rng.random((5 * len(speech), 1)) - 0.5)
        return self._looped([Chunk.regular(microphone.STREAM, 0, np.vstack((speech, room)).astype(np.float32))])

    def connect(self):
        self._stamper, self._held = microphone.Stamper(microphone.STREAM.rate_hz), []

    def lose(self):
        self._overflowed = True

    def stamp(self, stream, index, values, arrival):
        block, self._overflowed = microphone.Block(values, self._monotonic(arrival), self._overflowed), False
        self._held.append(index)
        stamps, samples = self._stamper.add(block)
        for first in range(0, len(stamps), len(values)):
            yield stamps[first : first + len(values)], samples[first : first + len(values)], self._held.pop(0)
        if block.after_loss:
            self._held = self._held[-1:]
