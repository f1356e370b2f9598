"""Plays a recording to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...devices.events import Floats, Ints, Kind
from ...models.engine import Engine
from ...models.features import Features, Status
from ...models.model import Model
from ...models.runtime import Device
from ...models.wearable.baseline import EVERY_S, CalmRule
from ...models.wearable.extractor import Extractor
from ...models.wearable.quality import SENSORS
from ..playing import Keeping, events_of
from ..recording import Recording, Span
from . import variations
from .labels import CLASSES, MAIN_WINDOW_S, labels_at
from .linear import Logistic

AS_RECORDED, STRAP = "as recorded", "chest strap alone"
_SUSTAINED_S = 300
_EDA, _PULSE, _REST = ("eda_change", "eda_level"), ("beats", "pulse"), ("temperature", "motion")


@dataclass(frozen=True)
class Condition:
    vary: Callable[[Recording], Recording | None]
    sensors: tuple[str, ...] = ()
    """What is left to the model. Empty for a condition that has stress only."""


def _sustained_stress(vary: Callable[[Recording, Span], Recording]) -> Condition:
    def apply(recording: Recording) -> Recording | None:
        spans = [span for span in recording.spans if span.label == "stress" and span.length_s >= _SUSTAINED_S]
        return vary(recording, max(spans, key=lambda span: span.length_s)) if spans else None

    return Condition(apply)


def _over_ble(recording: Recording) -> Recording:
    return variations.over_ble(recording, np.random.default_rng(zlib.crc32(recording.name.encode())))


CONDITIONS = {
    AS_RECORDED: Condition(lambda recording: recording, SENSORS),
    "starting in stress": _sustained_stress(lambda whole, span: variations.excerpt(whole, span.start_s, span.end_s)),
    "after an hour of stress": _sustained_stress(lambda whole, span: variations.prolonged(whole, span, 3600)),
    "degraded to direct BLE": Condition(_over_ble, (*_PULSE, "eda_change", *_REST)),
    "pulse and EDA only": Condition(
        lambda whole: variations.without(whole, Kind.TEMPERATURE, Kind.ACCELERATION), _PULSE + _EDA
    ),
    "without EDA": Condition(lambda whole: variations.without(whole, Kind.EDA), _PULSE + _REST),
    "without pulse": Condition(lambda whole: variations.without(whole, Kind.PULSE), _EDA + _REST),
    "beat intervals alone": Condition(variations.beats_alone, ("beats",)),
    STRAP: Condition(lambda recording: recording, ("beats",)),
}


@dataclass(frozen=True)
class Outcome:
    """What was said about each scored window."""

    labels: Ints
    called: Ints
    """The most probable class, or -1 where there was no estimate."""
    axes: Floats
    """Arousal and valence, NaN where there was none: (windows, 2)."""


@dataclass(frozen=True)
class Trial:
    dataset: str
    person: str
    condition: str
    model: Outcome
    logistic: Outcome | None


def run_trials(recording: Recording, model_file: Path, rule: CalmRule, logistic: Logistic | None) -> list[Trial]:
    model = Model(model_file, Device.CPU)
    trials: list[Trial] = []
    from_strap = all(chunk.stream.kind in (Kind.BEATS, Kind.ECG) for chunk in recording.chunks)
    for name, condition in CONDITIONS.items():
        wanted = any(span.scored and (name == AS_RECORDED or span.label != "exercise") for span in recording.spans)
        varied = condition.vary(recording) if wanted and from_strap == (name == STRAP) else None
        if varied and varied.chunks and varied.duration_s > MAIN_WINDOW_S:
            extractor = Keeping(Extractor(rule, recording.seated))
            outcome = _outcome(varied, Engine([model], recording.person, {model.modality: extractor}))
            plain = _logistic_outcome(varied, extractor.features(), logistic) if logistic else None
            trials.append(Trial(recording.dataset, recording.person, name, outcome, plain))
    return trials


def _outcome(recording: Recording, engine: Engine) -> Outcome:
    """The modality's own, unsmoothed values, exactly as `replay` gives them."""
    rows: list[tuple[float, int, float | None, float | None]] = []
    for estimate in engine.run(events_of(recording)):
        reading = estimate.modalities["wearable"]
        called = CLASSES.index(max(reading.classes, key=reading.classes.__getitem__)) if reading.classes else -1
        rows.append((estimate.elapsed, called, reading.arousal, reading.valence))
    table = np.array(rows, dtype=float)
    return _scored(recording, table[:, 0], table[:, 1].astype(int), table[:, 2:])


def _logistic_outcome(recording: Recording, features: Features, logistic: Logistic) -> Outcome:
    """Under the same rules for abstaining, at every tenth tick."""
    features = features.rows(np.flatnonzero(features.elapsed_s % EVERY_S == 0).tolist())
    called, axes = logistic.predict(features.values)
    called[[signal.status is not Status.OK for signal in features.signals]] = -1
    axes[np.isin(called, (-1, CLASSES.index("exercise")))] = np.nan
    return _scored(recording, features.elapsed_s, called, axes)


def _scored(recording: Recording, elapsed_s: Floats, called: Ints, axes: Floats) -> Outcome:
    labels = labels_at(recording, elapsed_s, scored_only=True)
    return Outcome(labels[labels >= 0], called[labels >= 0], axes[labels >= 0])
