"""The features of the nodes on the scalp: differential entropy at each electrode, pooled into sites."""

import logging
import math
from itertools import compress

import numpy as np

from ...devices.events import Chunk, Floats, Ints, Stream
from ..features import Signal
from . import faults, nodes, quality
from .nodes import EPOCH_S, EPOCHS, QUANTITIES
from .quality import RECENT, SEGMENTS
from .reference import Reference
from .segments import CLEAN, COLUMNS, FAULT, PER_SECOND, Segments

log = logging.getLogger(__name__)

_ALPHA, _GAMMA = (nodes.BANDS_HZ.index(band) for band in ((8, 14), (31, 45)))
_CALMNESS = (np.eye(QUANTITIES)[_ALPHA] - np.eye(QUANTITIES)[_GAMMA]) / 0.2
"""Arousal blocks alpha and raises fast activity. At rest, their difference varies by 0.1 from block to block."""
_FLOOR_UV2 = 1e-3
_TO_ENTROPY = 2 * math.pi * math.e
# Each row sums some of a window's segments: those of each epoch, then all of them, then the recent ones.
_SUMS = np.vstack(
    (np.eye(EPOCHS).repeat(EPOCH_S * PER_SECOND, 1), np.ones(SEGMENTS), np.arange(SEGMENTS) >= SEGMENTS - RECENT)
)
_ALL, _RECENT = EPOCHS, EPOCHS + 1


class Scalp:
    """Each electrode of each make has a column, which it finds again when a stream comes back in another layout."""

    def __init__(self) -> None:
        self.reference = Reference()
        self._streams: dict[Stream, tuple[Segments, Ints] | Signal] = {}
        self._columns: dict[tuple[str, str], int] = {}
        self._electrodes: list[str] = []
        self._membership = nodes.membership([])
        self._band_passed = np.zeros(0, bool)
        self._history = np.zeros((SEGMENTS - PER_SECOND, 0, COLUMNS))
        self._unmeasured: list[tuple[float, float, Signal]] = []
        """Stretches in which samples arrive but give no segment, and why."""

    @property
    def channels(self) -> list[str]:
        """Those of the reference."""
        return [f"{device} {electrode}" for device, electrode in self._columns]

    def push(self, chunk: Chunk) -> None:
        source = self._streams.get(chunk.stream) or self._meet(chunk.stream)
        if isinstance(source, Signal):
            self._unmeasured.append((chunk.time, float(chunk.times[-1]) + RECENT / PER_SECOND, source))
            return
        if chunk.time > source[0].latest + 1:
            self._unmeasured.append((chunk.time, chunk.time + RECENT / PER_SECOND, quality.WARMING_UP))
        source[0].push(chunk)

    def _meet(self, stream: Stream) -> tuple[Segments, Ints] | Signal:
        if refusal := quality.refusal_of(stream):
            log.warning("%s is left out: %s.", stream.device, refusal.reason)
            return self._streams.setdefault(stream, refusal)
        for name in stream.electrodes:
            if (stream.device, name) not in self._columns:
                self._columns[stream.device, name] = len(self._electrodes)
                self._electrodes.append(name)
                self.reference.add_channel(_CALMNESS)
        self._membership = nodes.membership(self._electrodes)
        self._band_passed = np.array([device.endswith(faults.BAND_PASSED) for device, _ in self._columns])
        self._history = np.pad(self._history, ((0, 0), (0, len(self._electrodes) - self._history.shape[1]), (0, 0)))
        columns = np.array([self._columns[stream.device, name] for name in stream.electrodes])
        return self._streams.setdefault(stream, (Segments(stream), columns))

    def describe(self, origin: float, seconds: range, epochs: Floats, recorded: Floats) -> list[Signal]:
        """Fills `epochs` (seconds, EPOCHS, SITES, 2 QUANTITIES) and `recorded` (seconds, SITES)."""
        count, width = len(seconds), len(self._electrodes)
        windows = self._windows(origin, seconds)
        found = windows[:, :, :, FAULT]
        sums = (_SUMS @ windows.reshape(count, SEGMENTS, -1)).reshape(count, len(_SUMS), width, COLUMNS)
        whole, recent = sums[:, _ALL], sums[:, _RECENT]
        good = (whole[:, :, CLEAN] >= quality.FEWEST_CLEAN) & (recent[:, :, CLEAN] > 0)
        good &= _SUMS[_ALL] @ (found != faults.UNHEARD) >= quality.FEWEST_HEARD
        good &= faults.like_a_brain(whole[:, :, :QUANTITIES]) | self._band_passed
        goods, lives = good.tolist(), (recent[:, :, FAULT] > 0).tolist()
        alphas, cleans = whole[:, :, _ALPHA].tolist(), whole[:, :, CLEAN].tolist()
        bridged = [faults.bridged([*compress(*pair)]) for pair in zip(alphas, goods, strict=True)]
        usable = [ok and not same for ok, same in zip(quality.enough(goods, lives), bridged, strict=True)]
        good[[not ok for ok in usable]] = False

        # Dividing by no segment gives NaN: for a bad electrode, and for an epoch that a blink has spoilt.
        counts = sums[:, :_RECENT, :, CLEAN] * good[:, None]
        powers = sums[:, :_RECENT, :, :QUANTITIES] * (counts / counts**2)[..., None]
        # Such an epoch takes the rest of the window's values.
        np.copyto(powers, powers[:, _ALL:], where=powers != powers)
        entropy = 0.5 * np.log(_TO_ENTROPY * (powers[:, :EPOCHS] + _FLOOR_UV2))
        self._pool(entropy, self.reference.follow(seconds[0], np.add.reduce(entropy, 1) / EPOCHS), epochs, recorded)

        signals: list[Signal] = []
        for at, (ok, flags, live) in enumerate(zip(usable, goods, lives, strict=True)):
            signal = quality.BRIDGED if bridged[at] else quality.judge(self._electrodes, flags, live, found[at], ok)
            if ok and signal.measures:
                clean = sum(compress(cleans[at], flags))
                signal.measures["alpha_uv"] = round(math.sqrt(sum(compress(alphas[at], flags)) / clean), 2)
                signal = signal._replace(quality=clean / (SEGMENTS * sum(live)))
            elif signal is quality.NO_SIGNAL:
                now = origin + seconds[at]
                signal = next((cause for start, end, cause in self._unmeasured if start < now < end), signal)
            signals.append(signal)
        self._unmeasured = [entry for entry in self._unmeasured if entry[1] > origin + seconds[-1]]
        return signals

    def _windows(self, origin: float, seconds: range) -> Floats:
        """(seconds, SEGMENTS, electrodes, COLUMNS). A segment that arrives late counts from then on."""
        table = np.concatenate((self._history, np.zeros((PER_SECOND * len(seconds), *self._history.shape[1:]))))
        last = seconds[-1] * PER_SECOND
        first = last - len(table) + 1
        for source in self._streams.values():
            if not isinstance(source, Signal) and (rows := source[0].take(origin, first, last)) is not None:
                end = source[0].done - first + 1
                heard = rows[:, 0, FAULT].nonzero()[0]
                table[heard[:, None] + (end - len(rows)), source[1]] = rows[heard]
        self._history = table[PER_SECOND - SEGMENTS :]
        shape, strides = (len(seconds), SEGMENTS, *table.shape[1:]), (PER_SECOND * table.strides[0], *table.strides)
        return np.ndarray(shape, table.dtype, table, 0, strides)

    def _pool(self, entropy: Floats, reference: Floats, epochs: Floats, recorded: Floats) -> None:
        """A site has the mean of its good electrodes. Each is read against its own reference first."""
        values = np.concatenate((entropy, entropy - reference[:, None, :, :QUANTITIES]), 3)
        known = values == values
        values[~known] = 0.0
        counts = self._membership @ known[:, 0]
        np.divide(self._membership @ values, counts[:, None], out=epochs)
        np.divide((known[:, 0, :, 0] * reference[:, :, QUANTITIES]) @ self._membership.T, counts[:, :, 0], out=recorded)
