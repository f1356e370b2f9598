"""A recording's labelled windows, with the features that a model would get for them live."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..devices.events import Floats, Ints
from ..models.features import Extractor, Features, Status
from ..models.modalities import Modality
from ..models.model import Model
from ..models.opening import Settings, open_modality
from ..models.voice.opening import front_end_of, open_front_end
from ..models.voice.windows import Windows
from ..models.wearable.baseline import CalmRule
from ..models.wearable.extractor import Extractor as WearableExtractor
from .playing import Played, are_ok, extract
from .recording import WINDOW_S, Recording, Span


@dataclass(frozen=True)
class Block:
    """The windows that lie wholly inside one span. Silence is left out, and a bad signal is not."""

    person: str
    span: Span
    start: float
    """The span's, in Unix time."""
    features: Features

    @property
    def end(self) -> float:
        return self.start + self.span.length_s

    @cached_property
    def good(self) -> Ints:
        return np.flatnonzero(are_ok(self.features.signals))

    def said_by(self, model: Model) -> Floats:
        """The classes' probabilities, then the axes, with a row of NaN for an abstention."""
        said = np.full((len(self.features.signals), len(model.header.classes) + len(model.header.axes)), np.nan)
        if len(good := self.good):
            prediction = model.predict(self.features.rows(good.tolist()))
            said[good] = np.hstack((prediction.classes, prediction.axes))
        return said


def blocks_of(
    recordings: Sequence[Recording], model: Model, rule: CalmRule | None = None, whisper_folder: Path | None = None
) -> list[Block]:
    """In the same order for any model. Only the voice's features depend on which it is."""
    blocks: list[Block] = []
    for recording in recordings:
        if not (spans := [span for span in recording.spans if span.scored]):
            continue
        # A corpus's clip has silence before it, and is judged up to the second after its end.
        clip = model.modality is Modality.VOICE and not recording.heard
        limits = [(0, np.inf) if clip else (span.start_s + WINDOW_S[model.modality], span.end_s) for span in spans]
        parts: list[list[Features]] = [[] for _ in spans]
        for features in extract(recording, _extractor(recording, model, rule, whisper_folder)):
            seconds, judged = features.elapsed_s, [signal.status is not Status.NO_SPEECH for signal in features.signals]
            for some, (first_s, last_s) in zip(parts, limits, strict=True):
                if first_s <= seconds[-1] and seconds[0] <= last_s:
                    rows = np.flatnonzero((seconds >= first_s) & (seconds <= last_s) & judged)
                    some += [features.rows(rows.tolist())] if len(rows) else []
            if seconds[-1] >= max(last_s for _, last_s in limits):
                break
        blocks += [
            Block(recording.person, span, recording.origin + span.start_s, Features.joined(some))
            for span, some in zip(spans, parts, strict=True)
            if some
        ]
    return blocks


def _extractor(recording: Recording, model: Model, rule: CalmRule | None, whisper_folder: Path | None) -> Extractor:
    if rule:
        return WearableExtractor(rule, recording.seated)
    if model.modality is not Modality.VOICE:
        return open_modality(model.modality, model, model.device, Settings(recording.seated))[1]
    windows = (
        Played(recording.heard) if recording.heard else Windows(open_front_end(front_end_of(model), whisper_folder))
    )
    return open_modality(model.modality, model, model.device, Settings(windows=windows))[1]
