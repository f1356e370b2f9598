"""The record that leaves the product: one for each person and tick."""

from dataclasses import dataclass

from .features import Measures, Status

SCHEMA = 1
DIGITS = 4
EMOTIONS = ("neutral", "happiness", "sadness", "anger", "fear", "disgust", "surprise")
QUADRANTS = ("hvha", "hvla", "lvha", "lvla")


@dataclass(slots=True)
class Reading:
    """One modality's own, unsmoothed result."""

    status: Status
    reason: str | None
    quality: float
    model: str
    caveat: str
    arousal: float | None
    valence: float | None
    classes: dict[str, float] | None
    measures: Measures


@dataclass(slots=True)
class Estimate:
    schema: int
    person: str
    time: float
    elapsed: float
    arousal: float | None
    valence: float | None
    confidence: float
    quadrants: dict[str, float] | None
    emotions: dict[str, float] | None
    modalities: dict[str, Reading]
