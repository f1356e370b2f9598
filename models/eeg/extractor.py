"""One person's EEG features, with their heart and skin where they wear a sensor for them."""

import logging
import math

import numpy as np

from ...devices.events import Chunk, Floats, Kind, SetBaseline, UseBaseline
from ..features import Features, Signal, Status, columns_of
from . import nodes, quality
from .body import Body
from .reference import Reference
from .scalp import Scalp

log = logging.getLogger(__name__)

_BLOCK_S = 64
_SITES = len(nodes.SITES)
_HEART_RATE = nodes.NAMES.index("heart_log_rate_20s@-0s")


class Extractor:
    """Features change once a second, and those at a second use no sample from after it."""

    names = nodes.NAMES
    no_measures = quality.NO_MEASURES

    def __init__(self, seated: bool = False) -> None:
        self._scalp, self._seated = Scalp(), seated
        self._body: Body | None = None
        self._rest: SetBaseline | None = None
        self._done_s = 0
        self._changes = np.full((nodes.WINDOW_S, _SITES * nodes.QUANTITIES), np.nan)

    def push(self, chunk: Chunk) -> None:
        if chunk.stream.kind is Kind.EEG:
            self._scalp.push(chunk)
            return
        if self._body is None:
            self._body = Body(self._seated)
            if self._rest:
                self._body.reference.expect_rest(self._rest)
        self._body.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        self._rest = rest
        for part, _ in self._parts():
            part.expect_rest(rest)

    def rested(self) -> UseBaseline | None:
        found = {
            name: value
            for part, names in self._parts()
            if part.rested is not None
            for name, value in zip(names, part.rested.ravel().tolist(), strict=False)
        }
        return None if self._scalp.reference.rested is None else UseBaseline("eeg", [*found], [[*found.values()]])

    def restore(self, stored: UseBaseline) -> None:
        for part, names in self._parts():
            part.restore(columns_of(stored, names).reshape(-1, nodes.QUANTITIES))

    def _parts(self) -> list[tuple[Reference, list[str]]]:
        """Each reference, and a name for each of its values."""
        return [
            (part.reference, [f"{channel}.{at}" for channel in part.channels for at in range(nodes.QUANTITIES)])
            for part in filter(None, (self._scalp, self._body))
        ]

    def at(self, origin: float, seconds: range) -> Features:
        """Seconds that are left out are worked through all the same, so that the reference does not depend on them."""
        due = range(self._done_s + 1, seconds[-1] + 1)
        values = np.full((len(due), len(self.names)), np.nan)
        signals: list[Signal] = []
        with np.errstate(all="ignore"):
            for at in range(0, len(due), _BLOCK_S):
                signals += self._describe(origin, due[at : at + _BLOCK_S], values[at : at + _BLOCK_S])
        self._done_s = seconds[-1]
        if rest := self._scalp.reference.missed:
            self._scalp.reference.missed = None
            log.warning("The rest from %g to %g s had no good EEG: the running baseline stays.", rest.from_s, rest.to_s)
        wanted = slice(seconds[0] - due[0], None, seconds.step)
        return Features(np.array(seconds, dtype=float), self.names, values[wanted], signals[wanted])

    def _describe(self, origin: float, seconds: range, values: Floats) -> list[Signal]:
        epochs = values[:, : nodes.EPOCH_COLUMNS].reshape(-1, *nodes.EPOCH_SHAPE)
        recorded = values[:, nodes.FLAGS]
        signals = self._scalp.describe(origin, seconds, epochs[:, :, :_SITES], recorded[:, :_SITES])
        self._recall(epochs[:, :, :_SITES, nodes.QUANTITIES :], values[:, nodes.EARLIER])
        if self._body:
            self._body.describe(origin, seconds, epochs[:, :, _SITES:], recorded[:, _SITES:])
        rows = zip(recorded.tolist(), values[:, _HEART_RATE].tolist(), epochs[:, -1, :_SITES, -1].tolist(), strict=True)
        for at, (flags, log_rate, changes) in enumerate(rows):
            signal = signals[at]
            if signal.status is Status.OK and signal.measures:
                present = [node for node, flag in zip(nodes.BODY, flags[_SITES:], strict=True) if flag == flag]
                rested, has_reference = 1.0 in flags[:_SITES], any(map(math.isfinite, changes))
                signal.measures["heart_rate_bpm"] = round(math.exp(log_rate), 1) if "heart" in present else None
                # Nothing shows that another day's rest is worth as much, so it earns no more skill than none.
                fresh = rested and seconds[at] > self._scalp.reference.restored_until_s
                baseline = "recorded" if fresh else "stored" if rested else "running" if has_reference else "none"
                signal.measures["baseline"] = baseline
                # No skill is measured for the first half minute, in which there is nothing to compare with.
                sensors = signal.sensors.union(present, [quality.RECORDED] * fresh)
                signals[at] = signal._replace(sensors=sensors if has_reference else frozenset[str]())
        return signals

    def _recall(self, changes: Floats, earlier: Floats) -> None:
        """What the earlier window lacks it takes from the present, so that nothing tells how long the run has been."""
        present = np.add.reduce(changes, 1).reshape(len(changes), -1) / nodes.EPOCHS
        table = np.concatenate((self._changes, present))
        past, self._changes = table[: len(present)], table[len(present) :]
        earlier[:] = np.where(np.isnan(past + present), present, past)
