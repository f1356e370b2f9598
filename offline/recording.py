"""What every dataset loader returns."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..devices.events import Chunk


@dataclass(frozen=True)
class Span:
    """A stretch of one condition, in seconds since the recording's first sample."""

    start_s: float
    end_s: float
    label: str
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
