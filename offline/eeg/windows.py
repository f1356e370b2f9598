"""The labelled windows that a model is trained on, from the extractor that also runs live."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...devices.events import Bools, Floats, Ints, SetBaseline
from ...models.eeg.extractor import Extractor
from ..playing import are_ok, extract
from ..recording import Recording
from ..tasks import Task
from . import variations
from .labels import targets_at
from .settings import Settings

VIEWS = 16
_MOST_WINDOWS = 40_000
"""Over all recordings, which is 300 MB."""
_HEADSET_EVERY = 4
_BASELINES = {"recorded": 0.5, "running": 0.35, "first": 0.15}
"""How much each counts. In the last, the running baseline has seen nothing but the window's own condition."""
KINDS = tuple(product((False, True), _BASELINES))
"""Whether a headset is imitated, and the baseline."""


@dataclass(frozen=True)
class Windows:
    values: NDArray[np.float32]
    """(windows, nodes.NAMES)."""
    targets: Floats
    """Class shares: (windows, classes)."""
    people: NDArray[np.str_]
    kinds: Ints
    """Each one's place in KINDS."""

    @classmethod
    def join(cls, parts: Sequence[Windows]) -> Windows:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def rows(self, chosen: Bools) -> Windows:
        return Windows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def weighted(self, task: Task, settings: Settings) -> tuple[Floats, Floats]:
        """Class shares, and weights that sum to 1, with which the classes count as the settings say.

        They do so within each kind, so that no kind gives its class away.
        """
        priors = np.array([settings.class_weights.get(name, 1.0) for name in task.classes])
        priors *= 1.0 if settings.balanced else self.targets.mean(0)
        totals = np.array([self.targets[self.kinds == kind].sum(0) for kind in range(len(KINDS))])
        shares = np.array([_BASELINES[baseline] * (0.33 if headset else 1.0) for headset, baseline in KINDS])
        masses = self.targets * (shares[:, None] * priors / totals.clip(1))[self.kinds]
        return masses / masses.sum(1, keepdims=True), masses.sum(1) / masses.sum()


def windows_of(recording: Recording, task: Task, recordings: int, seed: int) -> Windows:
    """Some windows of each of VIEWS variations, of which half have a recorded baseline where there is one."""
    rng = np.random.default_rng([seed, zlib.crc32(recording.name.encode())])
    share = min(0.5, _MOST_WINDOWS / (recordings * VIEWS * recording.duration_s))
    parts: list[Windows] = []
    for view in range(VIEWS):
        varied = _started_anew(recording, rng, running=view % 2 == 1, first=view < 2)
        headset = view // 2 % _HEADSET_EVERY == _HEADSET_EVERY - 1
        if headset:
            references = [*variations.REFERENCES.values(), ()]
            varied = variations.with_blinks_and_noise(varied, rng)
            varied = variations.referred_to(varied, references[rng.integers(len(references))])
        for features in extract(varied, Extractor()):
            targets = targets_at(varied, task, features.elapsed_s)
            kept = targets.any(1) & (rng.random(len(targets)) < share)
            kept &= are_ok(features.signals)
            first = features.elapsed_s[kept] <= min((span.end_s for span in varied.spans), default=0.0)
            kinds = KINDS.index((headset, "recorded")) + (varied.baseline is None) * (1 + first)
            values = features.values[kept].astype(np.float32)
            parts.append(Windows(values, targets[kept], np.full(len(kinds), recording.person), kinds))
    return Windows.join(parts)


def _started_anew(recording: Recording, rng: np.random.Generator, running: bool, first: bool) -> Recording:
    """From a random moment, so that no class comes first or last. A baseline moves within the rest that holds it."""
    rest = None if running else recording.baseline
    if first:
        return recording.with_baseline(rest)
    if rest is None:
        span = recording.spans[rng.integers(len(recording.spans))]
        return variations.rotated(recording, max(0.0, span.start_s + rng.uniform(0, 0.4) * span.length_s))
    around = [span for span in recording.spans if span.start_s <= rest.from_s and rest.to_s <= span.end_s]
    start_s, end_s = (around[0].start_s, around[0].end_s) if around else (rest.from_s, rest.to_s)
    length_s = round((rest.to_s - rest.from_s) * rng.uniform(0.7, 1))
    return variations.rotated(recording, rng.uniform(start_s, end_s - length_s), SetBaseline(0, length_s))
