"""The windows that a wearable model is trained on: each recording as it is, and as it might have been."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...devices.events import Bools, Chunk, Floats, Ints, Kind, SetBaseline, Tick
from ...devices.ticks import with_ticks
from ...models.features import Features
from ...models.wearable.baseline import EVERY_S, Baseline, CalmRule
from ...models.wearable.extractor import Describer
from .. import excerpts
from ..playing import are_ok
from ..recording import Recording
from ..tasks import WRIST, Task
from . import variations
from .labels import CLASSES, PRIORS, labels_at

_EXCERPT_S, _EARLY_S = 1500.0, 420.0
_DROPPED = (
    (Kind.EDA,),
    (Kind.PULSE,),
    (Kind.TEMPERATURE,),
    (Kind.ACCELERATION,),
    (Kind.TEMPERATURE, Kind.ACCELERATION),
    (Kind.EDA, Kind.TEMPERATURE, Kind.ACCELERATION),
    (Kind.PULSE, Kind.TEMPERATURE, Kind.ACCELERATION),
)


@dataclass(frozen=True)
class View:
    """One variation of a recording, before any baseline: the calm rule is fitted for each fold."""

    person: str
    dataset: str
    variation: str
    features: Features
    labels: Ints
    """Indices into CLASSES; -1 where a window has no label."""
    rest: SetBaseline | None = None
    scored: Bools | None = None
    """Which of the labelled windows a paper's experiment scores, if not all."""

    @property
    def good(self) -> Bools:
        return are_ok(self.features.signals)


@dataclass(frozen=True)
class Windows:
    """The good windows of many views, as a model takes them."""

    task: Task
    names: tuple[str, ...]
    values: Floats
    labels: Ints
    """Indices into the task's classes; -1 where a window has no label."""
    people: Ints
    datasets: Ints
    variations: Ints

    def of(self, chosen: Bools) -> Windows:
        columns = self.labels, self.people, self.datasets, self.variations
        return Windows(self.task, self.names, self.values[chosen], *(column[chosen] for column in columns))


VARIATIONS = {"whole": 0.33, "rested": 0.06, "late": 0.08, "early": 0.3, "ble": 0.09, "dropped": 0.1, "beats": 0.04}
"""Each variation's share of training."""


def views(recording: Recording, seed: int) -> list[View]:
    """Late starts, inside any condition, keep the time since the start from telling the label."""
    rng = np.random.default_rng([seed, zlib.crc32(recording.name.encode())])

    def late(label: str | None = None, length_s: float = _EXCERPT_S) -> Recording:
        spans = [span for span in recording.spans if span.label == label] or recording.spans
        lengths_s = np.array([span.length_s for span in spans])
        span = spans[rng.choice(len(spans), p=lengths_s / lengths_s.sum())]
        from_s = max(0.0, round(rng.uniform(span.start_s - 20, max(span.start_s, span.end_s - 120))))
        return excerpts.excerpt(recording, from_s, from_s + length_s)

    varied = [("whole", recording)]
    if recording.spans:
        varied += [("late", late(label)) for label in ("stress", "calm")]
        varied += [("early", late(label, _EARLY_S)) for label in ("stress", "calm") * 4]
        varied += [
            ("ble", variations.over_ble(part, rng)) for part in (recording, late("stress"), late()) if part.chunks
        ]
        varied += [("beats", variations.beats_alone(part)) for part in (recording, late("stress")) if part.chunks]
        first, second = rng.permutation(2)
        parts = [
            (recording, first),
            (recording, rng.integers(2, len(_DROPPED))),
            (late("stress"), second),
            (late(), second),
        ]
        varied += [("dropped", excerpts.without(part, *_DROPPED[kinds])) for part, kinds in parts if part.chunks]
    found = [
        View(part.person, part.dataset, name, features, labels_at(part, features.elapsed_s))
        for name, part in varied
        if part.chunks and part.duration_s > 60
        for features in [extract(part)]
    ]
    calm = next((span for span in recording.spans if span.label == "calm" and span.length_s >= 120), None)
    if calm and found:
        whole = found[0]
        rest = SetBaseline(calm.start_s, min(calm.end_s, calm.start_s + rng.uniform(120, 300)))
        labels = np.where(whole.features.elapsed_s > rest.to_s + 60, whole.labels, -1)
        found.append(View(whole.person, whole.dataset, "rested", whole.features, labels, rest))
    return found


def extract(recording: Recording) -> Features:
    """A window every ten seconds, from the extractor that the engine uses."""
    extractor = Describer()
    parts: list[Features] = []
    done_s = 0
    for event in with_ticks(recording.chunks):
        if isinstance(event, Chunk):
            extractor.push(event)
        elif isinstance(event, Tick):
            seconds = range(done_s + EVERY_S, round(event.times[-1] - recording.origin) + 1, EVERY_S)
            if seconds:
                parts.append(extractor.at(recording.origin, seconds))
                done_s = seconds[-1]
    features = Features.joined(parts)
    return replace(features, signals=[signal._replace(measures=None) for signal in features.signals])


def gather(views: Sequence[View], rule: CalmRule) -> Windows:
    """The views' windows with the features that are relative to each person's baseline."""
    relative: list[Features] = []
    for view in views:
        baseline = Baseline(rule)
        if view.rest:
            baseline.expect_rest(view.rest)
        relative.append(baseline.apply(view.features))
    return stack(views, relative)


def stack(views: Sequence[View], features: Sequence[Features]) -> Windows:
    """Its classes are those that have a good window."""
    lengths, good = [len(view.labels) for view in views], np.concatenate([view.good for view in views])
    labels = np.concatenate([view.labels for view in views])
    present = np.unique(labels[good & (labels >= 0)])
    windows = Windows(
        Task(tuple(name for at, name in enumerate(CLASSES) if at in present), WRIST, PRIORS),
        features[0].names,
        np.concatenate([some.values for some in features]),
        np.where(labels >= 0, present.searchsorted(labels), -1),
        np.repeat(np.unique([view.person for view in views], return_inverse=True)[1], lengths),
        np.repeat(np.unique([view.dataset for view in views], return_inverse=True)[1], lengths),
        np.repeat([list(VARIATIONS).index(view.variation) for view in views], lengths),
    )
    return windows.of(good)
