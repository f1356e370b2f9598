"""A report's numbers."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...devices.session.layout import is_unnamed, refuse_lookalikes
from ...models.estimate import EMOTIONS
from ...models.modalities import Modality
from ...models.model import AXES
from . import flags, means
from .means import Mean
from .visit import Visit

SERIES = {
    **{axis: axis for axis in AXES},
    **{f"{modality}.{axis}": f"{axis}, {modality} alone" for modality in Modality for axis in AXES},
    **{f"emotions.{name}": name for name in EMOTIONS},
    "wearable.measures.heart_rate_bpm": "heart rate, bpm",
    "wearable.measures.eda_us": "skin conductance, µS",
}
"""Those that are reported, with their titles."""
MOST_MARKERS = 12
_ALL_PAIRS_UP_TO = 5


@dataclass(frozen=True)
class Level:
    """Of one series in one condition."""

    condition: str
    series: str
    mean: float | None
    interval: tuple[float, float] | None
    windows: int
    """Those wholly inside it that gave a value."""
    coverage: float | None
    by_person: dict[str, float]


@dataclass(frozen=True)
class Contrast:
    condition: str
    minus: str
    series: str
    difference: float
    interval: tuple[float, float] | None
    people: int
    design: str


@dataclass(frozen=True)
class Locked:
    """The change in one series from its mean before a marker. NaN is not known."""

    marker: str
    series: str
    markers: int
    people: int
    seconds: list[int]
    mean: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Findings:
    people: list[str]
    flags: list[str]
    conditions: list[Level]
    contrasts: list[Contrast]
    markers: list[Locked]


def of(study: Sequence[Visit], before_s: int, after_s: int, skipped: Sequence[str] = ()) -> Findings:
    people: dict[str, list[Visit]] = {}
    for visit in study:
        people.setdefault(visit.person, []).append(visit)
    _require_apart(study, len(people))
    names, levels, contrasts = conditions_of(study), list[Level](), list[Contrast]()
    pairs = [*itertools.combinations(names, 2)][: None if len(names) <= _ALL_PAIRS_UP_TO else len(names) - 1]
    for series in series_of(study):
        found = {name: _level(people, name, series) for name in names}
        levels += (level for level, _ in found.values())
        contrasts += filter(None, (_contrast(found[second], found[first], len(people)) for first, second in pairs))
    counts = Counter(one.text for visit in study for one in visit.happenings if one.kind == "marker")
    markers = [text for text, _ in counts.most_common(MOST_MARKERS)]
    locked = [one for text in markers for axis in AXES for one in _locked(people, text, axis, before_s, after_s)]
    return Findings([*people], [*flags.of(study), *skipped], levels, contrasts, locked)


def conditions_of(study: Sequence[Visit]) -> list[str]:
    """In the order in which they first come."""
    return [*dict.fromkeys(block.name for visit in study for block in visit.blocks)]


def series_of(study: Sequence[Visit]) -> list[str]:
    """Those that are ever known."""
    return [name for name in SERIES if any(np.isfinite(visit.series.get(name, np.nan)).any() for visit in study)]


def _require_apart(study: Sequence[Visit], people: int) -> None:
    """Whoever counts twice makes every interval too narrow."""
    refuse_lookalikes(visit.person for visit in study)
    if people > 1 and (unnamed := [visit.session.folder for visit in study if is_unnamed(visit.person)]):
        raise MonitorError(
            f"{len(unnamed)} of these sessions had no --person, such as {unnamed[0]}, so one person could count as "
            "several. Say whose each is: wer-monitor label SESSION --person ID"
        )
    seen: dict[str, Visit] = {}
    for visit in (visit for visit in study if not visit.simulated):
        for beginning in (one for one in visit.beginnings.values() if one.varies):
            if (other := seen.setdefault(beginning.samples_fingerprint(), visit)) is not visit:
                raise MonitorError(
                    f"{other.session.folder} and {visit.session.folder} hold the same samples. Give one."
                )


def _level(people: dict[str, list[Visit]], condition: str, series: str) -> tuple[Level, Mean | None]:
    blocks = {name: [one for visit in own for one in visit.within(condition, series)] for name, own in people.items()}
    by_person = {name: value for name, own in blocks.items() if (value := means.known_mean(own)) is not None}
    everything = [one for own in blocks.values() for one in own if len(one)]
    if len(people) == 1:
        mean = means.over_time(everything, max(visit.window_s(series) for own in people.values() for visit in own))
    else:
        mean = means.over_units([*by_person.values()]) if by_person else None
    known, total = sum(int(np.isfinite(one).sum()) for one in everything), sum(map(len, everything))
    interval = mean and mean.interval and _bounded(mean.interval, series, difference=False)
    return Level(
        condition, series, mean and mean.value, interval, known, known / total if total else None, by_person
    ), mean


def _contrast(one: tuple[Level, Mean | None], other: tuple[Level, Mean | None], people: int) -> Contrast | None:
    (level, mean), (base, base_mean) = one, other
    if not (mean and base_mean):
        return None
    both, count = [name for name in level.by_person if name in base.by_person], len(level.by_person | base.by_person)
    if people > 1 and 2 * len(both) >= count:
        differences = [level.by_person[name] - base.by_person[name] for name in both]
        found, count, design = means.over_units(differences), len(both), "within people"
    else:
        found, design = mean - base_mean, "between people" if people > 1 else "over time"
    interval = found.interval and _bounded(found.interval, level.series, difference=True)
    return Contrast(level.condition, base.condition, level.series, found.value, interval, count, design)


def _bounded(interval: tuple[float, float], series: str, difference: bool) -> tuple[float, float]:
    """To what the value can be."""
    low, high = (-1, 1) if series.endswith(AXES) else (0, 1) if series.startswith("emotions") else (0, np.inf)
    low, high = (low - high, high - low) if difference else (low, high)
    return float(max(low, interval[0])), float(min(high, interval[1]))


def _locked(people: dict[str, list[Visit]], marker: str, series: str, before_s: int, after_s: int) -> Iterator[Locked]:
    """The units are people, or for one person the markers."""
    seconds = np.arange(-before_s, after_s + 1)
    by_person = [[one for visit in own for one in _epochs(visit, marker, series, seconds)] for own in people.values()]
    if not (by_person := [np.array(epochs) for epochs in by_person if epochs]):
        return
    units = by_person[0] if len(people) == 1 else np.array([_mean(epochs) for epochs in by_person])
    mean, counts = _mean(units), np.isfinite(units).sum(0)
    half = np.sqrt(_mean((units - mean) ** 2) / (counts - 1).clip(1)) * means.quantile(counts - 1.0)
    if len(people) == 1:
        # Stretches that overlap are not independent.
        half *= np.sqrt(1 + _overlapping(next(iter(people.values())), marker, before_s + after_s))
    curves = (curve.round(4).tolist() for curve in (mean, (mean - half).clip(-2), (mean + half).clip(max=2)))
    yield Locked(marker, series, sum(map(len, by_person)), len(by_person), seconds.tolist(), *curves)


def _overlapping(visits: Sequence[Visit], marker: str, length_s: float) -> float:
    """With how many others the stretch around a marker overlaps, on average."""
    times = [np.array([one.elapsed_s for one in visit.markers(marker)]) for visit in visits]
    near = sum(int((own.searchsorted(own + length_s) - own.searchsorted(own - length_s) - 1).sum()) for own in times)
    return near / sum(map(len, times))


def _epochs(visit: Visit, marker: str, series: str, seconds: np.typing.NDArray[np.integer]) -> Iterator[Floats]:
    """Second 0 is the last tick at or before the marker, and so has seen nothing of what follows it."""
    for one in visit.markers(marker):
        places = int(np.floor(one.elapsed_s + 1e-3)) + seconds
        values = np.where(
            (places >= 0) & (places <= visit.end_s), visit.series[series].take(places, mode="clip"), np.nan
        )
        if (before := means.known_mean([values[seconds <= 0]])) is not None:
            yield values - before


def _mean(rows: Floats) -> Floats:
    """NaN where no row is known."""
    counts = np.isfinite(rows).sum(0)
    return np.where(counts, np.nansum(rows, 0) / counts.clip(1), np.nan)
