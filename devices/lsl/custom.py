"""A user's own account of a stream whose metadata is missing or wrong: an entry under `streams:` in the config."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .. import units
from ..electrodes import standard_name
from ..events import Kind
from ..limits import MAX_CHANNELS

KINDS = {
    "eeg": Kind.EEG,
    "ecg": Kind.ECG,
    "eda": Kind.EDA,
    "ppg": Kind.PULSE,
    "rr": Kind.BEATS,
    "temperature": Kind.TEMPERATURE,
    "acceleration": Kind.ACCELERATION,
}
UNITS = {
    Kind.EEG: "uV, mV or V",
    Kind.ECG: "uV, mV or V",
    Kind.EDA: "uS, nS or S",
    Kind.BEATS: "ms or s",
    Kind.TEMPERATURE: "C",
    Kind.ACCELERATION: "g, mg or m/s2",
}
SKIP = "skip"
"""In place of a label: the channel is no electrode."""
_Names = Annotated[tuple[str, ...], Field(max_length=MAX_CHANNELS)]


class Custom(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = None
    type: str | None = None
    source_id: str | None = None
    kind: Literal["eeg", "ecg", "eda", "ppg", "rr", "temperature", "acceleration", "ignore"]
    labels: _Names = ()
    """Of all the stream's channels in order, in place of its own."""
    channels: _Names = ()
    """The ones to take, by label or by number from 1."""
    unit: str | None = None

    def matches(self, name: str, type_: str, source_id: str) -> bool:
        """In any letter case, and with * for any text."""
        pairs = ((self.name, name), (self.type, type_), (self.source_id, source_id))
        return all(
            re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text.strip(), re.IGNORECASE | re.DOTALL)
            for pattern, text in pairs
            if pattern
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind = KINDS.get(self.kind)
        if not (self.name or self.type or self.source_id):
            raise ValueError("needs a 'name', 'type' or 'source_id' that says which stream it describes")
        if kind and kind in UNITS and self.unit and not units.factor(kind, self.unit):
            raise ValueError(f"has the unit {self.unit!r}, but that of {self.kind} should be {UNITS[kind]}")
        if kind is Kind.EEG:
            for label in self.labels:
                if label.lower() != SKIP and not standard_name(label):
                    raise ValueError(
                        f"has the label {label!r}, which is no electrode of the 10-10 system such as Fp1 or Cz. "
                        f"Write {SKIP} for a channel that is none"
                    )
        return self
