"""One person's wearable features."""

import logging

import numpy as np

from ...devices.events import Chunk, Floats, SetBaseline, UseBaseline
from ..batching import Call, Work, alone
from ..features import Features, Signal, Status, columns_of
from . import baseline, quality, windows
from .sums import MAX_SPAN_S, Sums

log = logging.getLogger(__name__)

_LONGEST_LAG_S = 3
_CADENCE = windows.NAMES.index("cadence_60s")
EXERTION_BPM = 110
_HEART_RATES = [baseline.NAMES.index(f"heart_rate_{length_s}s") for length_s in (20, 60)]
_MAYBE_EXERCISE = f"without a motion sensor, over {EXERTION_BPM} bpm may be exercise; add a band, or set 'seated: true'"
_MASKS = {sensors: np.where(flags[windows.SENSOR_OF], 1.0, np.nan) for sensors, flags in quality.FLAGS.items()}


class Describer:
    """Features before any baseline. They change once a second, and those at a second use no sample from after it."""

    def __init__(self) -> None:
        self._sums = Sums()

    def push(self, chunk: Chunk) -> None:
        self._sums.push(chunk)

    def at(self, origin: float, seconds: range) -> Features:
        """The features `windows.NAMES` at these seconds after `origin`. Calls must move forward in time."""
        return alone(self.work_at(origin, seconds))

    def work_at(self, origin: float, seconds: range) -> Work[Features]:
        parts: list[Floats] = []
        for at in range(0, len(seconds), per_call := MAX_SPAN_S // seconds.step):
            parts.append((yield from self._sums.totals(origin, seconds[at : at + per_call])))
        values, signals = yield Call(_describe, np.concatenate(parts) if len(parts) > 1 else parts[0])
        # In the first seconds the samples are there, but still inside their lag.
        for index, second in enumerate(seconds[:_LONGEST_LAG_S]):
            if second <= _LONGEST_LAG_S:
                values[index], signals[index] = np.nan, quality.WARMING_UP
        return Features(np.array(seconds, dtype=float), windows.NAMES, values, signals)


@np.errstate(all="ignore")
def _describe(totals: Floats) -> tuple[Floats, list[Signal]]:
    values = windows.describe(totals)
    signals = quality.assess(totals, values[:, _CADENCE])
    values *= [_MASKS[signal.sensors] for signal in signals]
    return values, signals


def doubt_exertion(features: Features) -> Features:
    """Withholds the windows that could be a run. By the heart alone, the model calls all jogging stress."""
    for index, signal in enumerate(features.signals):
        unseen = signal.status is Status.OK and "motion" not in signal.sensors
        if unseen and (features.values[index, _HEART_RATES] > EXERTION_BPM).any():
            features.signals[index] = signal._replace(status=Status.POOR_SIGNAL, reason=_MAYBE_EXERCISE)
    return features


def _warn_of_empty_rest(rest: SetBaseline) -> None:
    log.warning("The rest from %g to %g s had no good signal: the running baseline stays.", rest.from_s, rest.to_s)


class Extractor:
    """The features as they are and against the person's baseline."""

    names = baseline.NAMES
    no_measures = quality.NO_MEASURES

    def __init__(self, rule: baseline.CalmRule | None = None, seated: bool = False) -> None:
        self._describer, self._seated = Describer(), seated
        self._baseline = baseline.Baseline(rule or baseline.fixed_rule(), _warn_of_empty_rest)

    def push(self, chunk: Chunk) -> None:
        self._describer.push(chunk)

    def expect_rest(self, rest: SetBaseline) -> None:
        self._baseline.expect_rest(rest)

    def rested(self) -> UseBaseline | None:
        values = self._baseline.rested
        return None if values is None else UseBaseline("wearable", baseline.RELATIVE, [values.tolist()])

    def restore(self, stored: UseBaseline) -> None:
        self._baseline.restore(columns_of(stored, baseline.RELATIVE)[0])

    def at(self, origin: float, seconds: range) -> Features:
        return alone(self.work_at(origin, seconds))

    def work_at(self, origin: float, seconds: range) -> Work[Features]:
        features = self._baseline.apply((yield from self._describer.work_at(origin, seconds)))
        return features if self._seated else doubt_exertion(features)
