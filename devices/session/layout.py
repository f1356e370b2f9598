"""What a session of format 1 holds, and where. A change here needs a new format, and a reader for the old one."""

import re
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from ..errors import MonitorError
from ..events import Rating, SetBaseline, Swap, UseBaseline
from ..home import write_private
from .conditions import Condition

FORMAT = 1
MANIFEST, LOG, MODELS, LABELS = "session.json", "session.xdf", "models", "labels"
OWN = "wer_monitor"
"""The element that marks the XDF file as a session's, and that says in JSON what each stream is."""
PROMPT = "prompt: "
"""The start of the marker that a prompt leaves."""


class Role(StrEnum):
    SIGNAL = "signal"
    MARKERS = "markers"
    EVENTS = "events"
    ESTIMATES = "estimates"
    """Each of its chunks is a tick."""
    VOICE_FEATURES = "voice features"
    VOICE_STATES = "voice states"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int = FORMAT
    version: str
    """Of the program that recorded it."""
    person: str
    started: str
    models: list[str]
    """The ids of those that it started with, one for each modality."""
    seated: bool = False
    voice_gate_db: float | None = None
    audio: bool = False
    """Whether sound is stored, beside its features."""
    conditions: list[Condition] = []
    """As they stood in the config."""

    def write(self, folder: Path) -> None:
        write_private(folder / MANIFEST, self.model_dump_json(indent=2).encode() + b"\n")


@dataclass(frozen=True, slots=True)
class Heard:
    """What a front end made of the window of sound that ends at `second`. It stands in for that sound."""

    time: float
    second: int
    state: Mapping[str, Any]
    values: NDArray[np.floating] | None


@dataclass(frozen=True, slots=True)
class Origin:
    """The time of the first sample, which the ticks after this count from."""

    time: float


@dataclass(frozen=True, slots=True)
class Sound:
    """A microphone whose samples are not stored has begun to deliver."""

    time: float
    device: str


EVENTS: dict[str, type[Any]] = {
    "origin": Origin,
    "sound": Sound,
    "rating": Rating,
    "rest": SetBaseline,
    "baseline": UseBaseline,
    "swap": Swap,
}
"""In the stream of events, each is a JSON object with one of these keys."""


def unnamed() -> str:
    """The id of a run without one."""
    return f"p-{secrets.token_hex(4)}"


def is_unnamed(person: str) -> bool:
    return bool(re.fullmatch(r"p-[0-9a-f]{8}", person))


def checked_person(person: str) -> str:
    if not person.strip() or not person.isprintable() or len(person) > 100:
        raise MonitorError("A person's id must be one line of at most 100 printable characters.")
    return person


def refuse_lookalikes(people: Iterable[str]) -> None:
    """One person under two spellings would count twice, or be both trained on and scored."""
    first: dict[str, str] = {}
    for person in people:
        if (other := first.setdefault("".join(person.casefold().split()), person)) != person:
            raise MonitorError(
                f"The ids {other!r} and {person!r} differ only in case or spaces. Give one person one id, and two "
                "people clearly different ones: wer-monitor label SESSION --person ID"
            )


def model_file(folder: Path, model: str) -> Path:
    if not re.fullmatch(r"[a-z]+-[0-9a-f]+", model):
        raise MonitorError(f"{folder} names the model {model!r}, which is no id. Copy the session again.")
    return folder / MODELS / f"{model}.onnx"
