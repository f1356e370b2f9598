"""What every dataset loader returns."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..devices.events import Chunk, SetBaseline

_SAMPLES = 4096


@dataclass(frozen=True)
class Span:
    """A stretch of one condition, in seconds since the recording's first sample."""

    start_s: float
    end_s: float
    label: str
    scored: bool = True
    """False for a condition that is trained on but lies outside the dataset's published task."""
    shares: Mapping[str, float] | None = None
    """A soft label: how far each class applies. `label` is then the one that applies most."""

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
    baseline: SetBaseline | None = None
    """The rest that its protocol sets aside as the person's baseline."""

    @property
    def origin(self) -> float:
        return self.chunks[0].time

    @property
    def duration_s(self) -> float:
        return max(float(chunk.times[-1]) for chunk in self.chunks) - self.origin

    def fingerprints(self) -> set[str]:
        """One for the samples, under whatever name they come back, and one for the person's other recordings."""
        chunk = min(self.chunks, key=lambda chunk: chunk.stream.kind)
        # Audio and EEG can start with digital silence, which is the same in everybody's.
        changes = np.flatnonzero((chunk.values != chunk.values[0]).any(1))
        first = changes[0] if len(changes) and changes[0] >= _SAMPLES // 2 else 0
        samples = chunk.values[first : first + _SAMPLES].astype(np.float32).tobytes()
        return {hashlib.sha256(content).hexdigest()[:16] for content in (samples, self.person.encode())}
