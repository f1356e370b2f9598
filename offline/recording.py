"""What every dataset loader returns."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..devices.events import Chunk, Floats, Ints

CLASSES = ("calm", "stress", "amusement", "exercise")
AXES = {"arousal": {"stress": 1, "calm": 0}, "valence": {"stress": 0, "calm": 1, "amusement": 1}}
"""Which classes are high and low on each axis. The others leave it unlabelled."""
MAIN_WINDOW_S = 60.0


@dataclass(frozen=True)
class Span:
    """A stretch of one condition, in seconds since the recording's first sample."""

    start_s: float
    end_s: float
    label: str
    """One of CLASSES."""
    scored: bool = True
    """False for a condition that is trained on but lies outside the dataset's published task."""

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class Recording:
    dataset: str
    person: str
    """Unique across datasets, and the same for all of a person's recordings."""
    name: str
    chunks: tuple[Chunk, ...]
    """In the order in which they start."""
    spans: tuple[Span, ...]

    @property
    def origin(self) -> float:
        return self.chunks[0].time

    @property
    def duration_s(self) -> float:
        return max(float(chunk.times[-1]) for chunk in self.chunks) - self.origin

    def fingerprints(self) -> set[str]:
        """One for the samples, under whatever name they come back, and one for the person's other recordings."""
        samples = min(self.chunks, key=lambda chunk: chunk.stream.kind).values[:4096].astype(np.float32).tobytes()
        return {hashlib.sha256(content).hexdigest()[:16] for content in (samples, self.person.encode())}

    def labels(self, elapsed_s: Floats, scored_only: bool = False) -> Ints:
        """The class of each window that ends at `elapsed_s` and lies wholly inside one span; -1 for the others.

        The partly filled windows of the first minute are trained on, but not scored.
        """
        labels = np.full(len(elapsed_s), -1)
        start_s = elapsed_s - MAIN_WINDOW_S
        start_s = np.where(start_s >= 0, start_s, np.nan if scored_only else 0.0)
        for span in self.spans:
            if span.scored or not scored_only:
                labels[(start_s >= span.start_s) & (elapsed_s <= span.end_s)] = CLASSES.index(span.label)
        return labels
