"""What every dataset loader returns."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..devices.events import Chunk, SetBaseline, UseBaseline
from ..models.eeg import nodes
from ..models.features import Features
from ..models.modalities import Modality
from ..models.voice import hearing

WINDOW_S = {Modality.WEARABLE: 60.0, Modality.EEG: nodes.WINDOW_S, Modality.VOICE: hearing.WINDOW_S}
"""An estimate belongs to a span if this much time before it lies inside that."""
GAP_S = 1.0
SESSIONS = "sessions"
"""The name of the dataset that the user's own make up."""
_SAMPLES = 4096
FACEREADER = "FaceReader: "
"""Before the name of its log, in the origin of a span."""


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
    arousal: float | None = None
    valence: float | None = None
    """As they were rated, from -1 to 1. A rating that names no emotion has an empty label."""
    name: str = ""
    """The user's own."""
    origin: str = ""
    """In a session: a condition, a rating, or the name of a label file."""

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def shares_of(self, classes: Iterable[str]) -> list[float]:
        return [(self.shares or {self.label: 1.0}).get(name, 0.0) for name in classes]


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
    changes: tuple[tuple[float, SetBaseline | UseBaseline], ...] = ()
    """A session's rests and reused baselines, each after the second at which it came. `baseline` is the first rest."""
    seated: bool = False
    heard: Features | None = None
    """A session's voice, as a window for each second. Its one chunk then holds no sound."""

    @property
    def origin(self) -> float:
        return self.chunks[0].time

    @property
    def duration_s(self) -> float:
        return max(float(chunk.times[-1]) for chunk in self.chunks) - self.origin

    @property
    def varies(self) -> bool:
        """Whether its samples can tell it from another, as a dead sensor's cannot."""
        values = min(self.chunks, key=lambda chunk: chunk.stream.kind).values
        return bool(self.heard) or len(np.unique(values[np.isfinite(values)])) > 3

    def with_baseline(self, rest: SetBaseline | None) -> Recording:
        """In place of all that it had."""
        return replace(self, baseline=rest, changes=())

    def shifted(self, by_s: float) -> Recording:
        """With what counts from its first sample counted from `by_s` later."""

        def moved(rest: SetBaseline) -> SetBaseline:
            return SetBaseline(max(0.0, rest.from_s - by_s), rest.to_s - by_s)

        return replace(
            self,
            spans=tuple(replace(span, start_s=span.start_s - by_s, end_s=span.end_s - by_s) for span in self.spans),
            baseline=self.baseline and moved(self.baseline),
            changes=tuple(
                (at_s - by_s, moved(one) if isinstance(one, SetBaseline) else one) for at_s, one in self.changes
            ),
        )

    def fingerprints(self) -> set[str]:
        """One for the samples, and one for the person's other recordings, however their id is typed."""
        person = "".join(self.person.casefold().split()) if self.dataset == SESSIONS else self.person
        return {self.samples_fingerprint(), _digest(person.encode())}

    def samples_fingerprint(self) -> str:
        """The same under whatever name they come back."""
        if self.heard:
            return _digest(self.heard.values[~np.isnan(self.heard.values[:, 0])][:1].tobytes() or self.name.encode())
        chunk = min(self.chunks, key=lambda chunk: chunk.stream.kind)
        # Audio and EEG can start with digital silence, which is the same in everybody's.
        changes = np.flatnonzero((chunk.values != chunk.values[0]).any(1))
        first = changes[0] if len(changes) and changes[0] >= _SAMPLES // 2 else 0
        return _digest(chunk.values[first : first + _SAMPLES].astype(np.float32).tobytes())


def without(span: Span, others: Iterable[Span]) -> list[Span]:
    """The parts of it that none of the others covers."""
    parts, start_s = list[Span](), span.start_s
    for other in sorted(
        (o for o in others if o.start_s < span.end_s and o.end_s > span.start_s), key=lambda o: o.start_s
    ):
        if other.start_s > start_s:
            parts.append(replace(span, start_s=start_s, end_s=other.start_s))
        start_s = max(start_s, other.end_s)
    return parts + [replace(span, start_s=start_s)] * (start_s < span.end_s)


def unbroken(chunks: Sequence[Chunk]) -> list[Chunk]:
    """One stream's samples, without repeats, in a chunk for each stretch between gaps."""
    stream = chunks[0].stream
    times, values = np.concatenate([one.times for one in chunks]), np.concatenate([one.values for one in chunks])
    if not (new := np.concatenate(([True], times[1:] > np.maximum.accumulate(times)[:-1]))).all():
        times, values = times[new], values[new]
    gaps = np.flatnonzero(np.diff(times) > (GAP_S + 1 / stream.rate_hz if stream.rate_hz else np.inf)) + 1
    return [Chunk(stream, *part) for part in zip(np.split(times, gaps), np.split(values, gaps), strict=True)]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
