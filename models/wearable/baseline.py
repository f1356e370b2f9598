"""The person's own calm values, against which their features are read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson

from ...devices.events import Floats, SetBaseline
from ..features import Features, Status
from . import windows
from .quality import FLAGS, SENSORS

RULE_FILE = Path(__file__).parent.parent / "bundled" / "calm_rule.json"
SLOTS, EVERY_S = 360, 10
_POPULATION_SLOTS = 4

# The first two depend on the sensor's scale. All of them differ so much between people, and between rooms, that the
# population's value would only mislead: they have no reference until the person's first calm window.
PERSONAL = ("pulse_size_60s", "eda_activity_60s", "temperature_60s", "eda_log_level_180s", "eda_log_level_60s")
RELATIVE = (
    *PERSONAL,
    *("heart_rate_20s", "heart_rate_60s", "heart_rate_180s", "beat_step_60s"),
    *("peak_rate_20s", "peak_rate_60s", "peak_rate_180s", "clean_share_60s", "pulse_sharpness_60s", "pulse_skew_60s"),
    *("eda_rising_60s", "eda_rising_180s", "eda_smoothness_60s", "eda_rise_60s", "jerk_60s", "turn_60s"),
)
_ONLY_RELATIVE = (*PERSONAL[:4], "peak_rate_180s", "heart_rate_180s")
ABSOLUTE = tuple(name for name in windows.NAMES if name not in _ONLY_RELATIVE)
NAMES = (*ABSOLUTE, *(f"{name}_vs_calm" for name in RELATIVE), *(f"has_{sensor}" for sensor in SENSORS))
ABSOLUTE_COLUMNS = np.array([windows.NAMES.index(name) for name in ABSOLUTE])
RELATIVE_COLUMNS = np.array([windows.NAMES.index(name) for name in RELATIVE])


@dataclass(frozen=True)
class CalmRule:
    """A linear rule that needs no baseline. Without it, stress that comes first or lasts would become the norm."""

    centre: Floats
    """(ABSOLUTE,), which also stands in for a missing feature."""
    weights: Floats
    threshold: float
    population: Floats
    """The typical calm values (RELATIVE,), where each person's reference starts."""

    def calls_calm(self, values: Floats) -> bool:
        terms = (values[ABSOLUTE_COLUMNS] - self.centre) * self.weights
        return bool(terms[terms == terms].sum() < self.threshold)

    def to_json(self) -> bytes:
        absolute = np.column_stack((self.centre, self.weights)).tolist()
        fields = {
            "centre_and_weight": dict(zip(ABSOLUTE, absolute, strict=True)),
            "threshold": self.threshold,
            "population": dict(zip(RELATIVE, self.population.tolist(), strict=True)),
        }
        return orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


@cache
def fixed_rule() -> CalmRule:
    """The rule that is part of the features' definition, whichever model runs."""
    fields = orjson.loads(RULE_FILE.read_bytes())
    centre, weights = np.array([fields["centre_and_weight"][name] for name in ABSOLUTE]).T
    population = np.array([fields["population"][name] for name in RELATIVE], dtype=float)
    return CalmRule(centre, weights, fields["threshold"], population)


class Baseline:
    """A running median of calm windows, until a recorded rest takes over."""

    def __init__(self, rule: CalmRule, on_empty_rest: Callable[[SetBaseline], None] = lambda _: None) -> None:
        self._rule, self._on_empty_rest = rule, on_empty_rest
        self._slots = np.full((len(RELATIVE), _POPULATION_SLOTS + SLOTS), np.nan)
        self._slots[:, :_POPULATION_SLOTS] = rule.population[:, None]
        self._admitted = 0
        self._due_s = 0.0
        self._reference = rule.population
        self._rest: SetBaseline | None = None
        self._resting: list[Floats] = []
        self._recorded = np.full(len(RELATIVE), np.nan)
        self.rested: Floats | None = None
        """What the latest rest gave: (RELATIVE,)."""

    def expect_rest(self, rest: SetBaseline) -> None:
        self._rest, self._resting, self.rested = rest, [], None

    def restore(self, recorded: Floats) -> None:
        """An earlier run's rest (RELATIVE,) replaces the population's values, where the running median starts.

        As a fixed reference, another day's rest hid much of the stress. PERSONAL features do not carry over at all.
        """
        start = np.where(np.isnan(recorded), self._rule.population, recorded)
        self._slots[len(PERSONAL) :, :_POPULATION_SLOTS] = start[len(PERSONAL) :, None]
        self._choose()

    def apply(self, features: Features) -> Features:
        """From `windows.NAMES` to NAMES. Calls must move forward in time."""
        relative = features.values.take(RELATIVE_COLUMNS, 1)
        done = 0
        for index, elapsed_s in enumerate(features.elapsed_s.tolist()):
            if elapsed_s >= self._due_s:
                relative[done:index] -= self._reference
                done = index
                self._due_s = (elapsed_s // EVERY_S + 1) * EVERY_S
                self._update(elapsed_s, features.values[index], features.signals[index].status is Status.OK)
        relative[done:] -= self._reference
        flags = [FLAGS[signal.sensors] for signal in features.signals]
        values = np.concatenate((features.values.take(ABSOLUTE_COLUMNS, 1), relative, flags), axis=1)
        return Features(features.elapsed_s, NAMES, values, features.signals)

    def _update(self, elapsed_s: float, values: Floats, good: bool) -> None:
        changed = self._rest is not None and self._record(self._rest, elapsed_s, values, good)
        if good and self._rule.calls_calm(values):
            self._slots[:, _POPULATION_SLOTS + self._admitted % SLOTS] = values[RELATIVE_COLUMNS]
            self._admitted += 1
            changed = True
        if changed:
            self._choose()

    def _choose(self) -> None:
        running = _medians(self._slots[:, : _POPULATION_SLOTS + self._admitted])
        self._reference = np.where(np.isnan(self._recorded), running, self._recorded)

    def _record(self, rest: SetBaseline, elapsed_s: float, values: Floats, good: bool) -> bool:
        """Collect the windows of a rest; true once it is over. A short rest admits windows that reach before it."""
        if good and rest.from_s + min(60.0, (rest.to_s - rest.from_s) * 0.75) <= elapsed_s <= rest.to_s:
            self._resting.append(values[RELATIVE_COLUMNS])
        if elapsed_s < rest.to_s:
            return False
        if self._resting:
            self._recorded = self.rested = _medians(np.array(self._resting).T)
        else:
            self._on_empty_rest(rest)
        self._rest = None
        return True


def _medians(values: Floats) -> Floats:
    """Of each row, without its NaNs. numpy's `nanmedian` takes several times as long."""
    ordered = np.sort(values, 1)
    known = (ordered == ordered).sum(1)
    rows = np.arange(len(ordered))
    return (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2
