"""Plays a recording to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...devices.events import Bools, Floats, Kind
from ...models.engine import Engine
from ...models.wearable.baseline import CalmRule
from ...models.wearable.extractor import Extractor
from ...models.wearable.quality import SENSORS
from .. import excerpts
from ..graph import loaded
from ..playing import Keeping, are_ok, events_of, said_in
from ..pool import AS_RECORDED, Trial
from ..recording import Recording, Span
from ..tasks import WRIST, Task
from . import variations
from .labels import LABELS, MAIN_WINDOW_S, PRIORS, labels_at
from .linear import Plain

STRAP = "chest strap alone"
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
    "starting in stress": _sustained_stress(lambda whole, span: excerpts.excerpt(whole, span.start_s, span.end_s)),
    "after an hour of stress": _sustained_stress(lambda whole, span: excerpts.prolonged(whole, span, 3600)),
    "degraded to direct BLE": Condition(_over_ble, (*_PULSE, "eda_change", *_REST)),
    "pulse and EDA only": Condition(
        lambda whole: excerpts.without(whole, Kind.TEMPERATURE, Kind.ACCELERATION), _PULSE + _EDA
    ),
    "without EDA": Condition(lambda whole: excerpts.without(whole, Kind.EDA), _PULSE + _REST),
    "without pulse": Condition(lambda whole: excerpts.without(whole, Kind.PULSE), _EDA + _REST),
    "beat intervals alone": Condition(variations.beats_alone, ("beats",)),
    STRAP: Condition(lambda recording: recording, ("beats",)),
}


def run_trials(recording: Recording, content: bytes, rule: CalmRule, plain: Plain | None, varied: bool) -> list[Trial]:
    """The modality's own, unsmoothed values, exactly as `replay` gives them. Unless `varied`, only as recorded."""
    model, trials = loaded(content), list[Trial]()
    header, task = model.header, Task(LABELS, WRIST, PRIORS)
    from_strap = all(chunk.stream.kind in (Kind.BEATS, Kind.ECG) for chunk in recording.chunks)
    for name, condition in CONDITIONS.items():
        main = name in (AS_RECORDED, STRAP)
        wanted = any(span.scored and (main or (varied and span.label != "exercise")) for span in recording.spans)
        played = condition.vary(recording) if wanted and from_strap == (name == STRAP) else None
        if not (played and played.chunks and played.duration_s > MAIN_WINDOW_S):
            continue
        extractor = Keeping(Extractor(rule, recording.seated))
        estimates = list(Engine([model], recording.person, {model.modality: extractor}).run(events_of(played)))
        labels = labels_at(played, np.array([estimate.elapsed for estimate in estimates]), scored_only=True)
        scored = np.flatnonzero(labels >= 0).tolist()
        said = said_in([estimates[at].modalities["wearable"] for at in scored], header)
        beside = None
        if plain:
            features, own = extractor.features().rows(scored), plain.logistic.task
            given = task.widened(plain.predict(features.values), own.classes, own.axes)
            beside = _abstaining(given, are_ok(features.signals))
        rows = np.eye(len(LABELS))[labels[scored]], task.widened(said, header.classes, header.axes), beside
        trials.append(Trial(recording.dataset, recording.person, name, task, *rows, main=main))
    return trials


def _abstaining(said: Floats, good: Bools) -> Floats:
    """Under the same rules as the model."""
    said[said[:, : len(LABELS)].argmax(1) == LABELS.index("exercise"), len(LABELS) :] = np.nan
    said[~good] = np.nan
    return said
