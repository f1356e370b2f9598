"""What a model file says about itself."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1
FORMAT_KEY, HEADER_KEY = "wer_monitor.format", "wer_monitor.header"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Source(_Record):
    name: str
    credit: str
    terms: str
    commercial: bool
    people: int = 0


class Score(_Record):
    """One figure on people whom the model never saw, or on the later blocks of the person to whom it was adapted."""

    dataset: str
    condition: str
    metric: str
    value: float
    interval: tuple[float, float] | None
    """95%, by resampling people; None where they are too few for that."""
    chance: float | None
    logistic: float | None
    """Logistic regression on the same features."""
    coverage: float
    """The share of windows that got an estimate."""
    people: int


class Skill(_Record):
    """How well the model did with these sensors: 0 at chance and 1 when perfect, for each output that beat chance.

    The outputs are `arousal`, `valence`, `emotions` and `quadrants`.
    """

    sensors: list[str]
    axes: dict[str, float]


class Personal(_Record):
    """Of a model that was adapted to one person."""

    person: str
    """The alias of their id."""
    until: float
    """The Unix time at which the last block that it learned from ended."""
    general: str
    """The id of the model that it was adapted from."""
    fingerprints: list[str]
    """Of the person and their sessions."""


class Card(_Record):
    caveat: str
    limits: list[str] = []
    terms: str
    sources: list[Source] = []
    devices: list[str] = []
    """The makes that it was scored on."""
    method: str = ""
    scores: list[Score] = []
    skills: list[Skill] = []
    fingerprints: list[str] = []
    """Of the recordings and people that it was trained on, before any adapting."""
    personal: Personal | None = None


class Example(_Record):
    """Features (None where masked) and the class probabilities that the trained network gave for them."""

    features: list[float | None]
    classes: list[float]


class Voices(_Record):
    """Where a voice model's output `scores` lies, in units of its noise."""

    means: dict[str, list[float]]
    """For each label that it was trained on, neutral first. These are the columns of its output `acted`."""
    spreads: list[float]
    """The variance of speakers' offsets."""


class Header(_Record):
    modality: str
    features: list[str]
    classes: list[str]
    axes: list[Literal["arousal", "valence"]] = ["arousal", "valence"]
    """The columns of its output `axes`."""
    voices: Voices | None = None
    card: Card
    examples: list[Example]
