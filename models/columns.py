"""Estimates as rows of a table: a column for each value, named by its path in the JSON."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from .estimate import EMOTIONS, QUADRANTS, Estimate, Reading

ClassesOf = Callable[[str], Sequence[str]]
"""Those of the model with an id."""

_TOP = ("schema", "person", "time", "elapsed", "arousal", "valence", "confidence")
_READING = ("status", "reason", "quality", "model", "caveat", "arousal", "valence")
_MEASURED_TEXTS = ("beat_source", "bad_electrodes", "baseline")
_TEXTS = {"person", "status", "reason", "model", "caveat", *(f"measures.{name}" for name in _MEASURED_TEXTS)}
_NOTHING: dict[str, float] = {}


@dataclass(frozen=True)
class Columns:
    modalities: Mapping[str, tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=dict[str, Any])
    """The classes and the measures of each."""

    def widened(self, readings: Iterable[tuple[str, Reading]], classes_of: ClassesOf) -> Columns:
        """With all that these modalities' readings can hold."""
        found = dict(self.modalities)
        for name, reading in readings:
            classes, measures = found.get(name, ((), ()))
            found[name] = _union(classes, classes_of(reading.model)), _union(measures, reading.measures)
        return self if found == self.modalities else Columns(found)

    def of(self, estimates: Iterable[Estimate], classes_of: ClassesOf) -> Columns:
        """Widened for each model that gave any of these."""
        readings = {one.model: (name, one) for estimate in estimates for name, one in estimate.modalities.items()}
        return self.widened(readings.values(), classes_of)

    @cached_property
    def names(self) -> list[str]:
        names = [*_TOP, *(f"quadrants.{name}" for name in QUADRANTS), *(f"emotions.{name}" for name in EMOTIONS)]
        for modality, (classes, measures) in self.modalities.items():
            own = (*_READING, *(f"classes.{name}" for name in classes), *(f"measures.{name}" for name in measures))
            names += [f"{modality}.{name}" for name in own]
        return names

    @cached_property
    def texts(self) -> list[int]:
        """The places of those that hold no numbers."""
        return [at for at, name in enumerate(self.names) if (name.partition(".")[2] or name) in _TEXTS]

    @cached_property
    def values(self) -> dict[str, int]:
        """The places of the numbers that say something about the person."""
        return {name: at for at, name in enumerate(self.names) if at >= _TOP.index("arousal") and at not in self.texts}

    def row(self, estimate: Estimate) -> list[Any]:
        """None is not known."""
        row: list[Any] = [estimate.schema, estimate.person, estimate.time, estimate.elapsed]
        row += estimate.arousal, estimate.valence, estimate.confidence
        row += map((estimate.quadrants or _NOTHING).get, QUADRANTS)
        row += map((estimate.emotions or _NOTHING).get, EMOTIONS)
        for modality, (classes, measures) in self.modalities.items():
            if (reading := estimate.modalities.get(modality)) is None:
                row += [None] * (len(_READING) + len(classes) + len(measures))
                continue
            row += reading.status, reading.reason, reading.quality, reading.model, reading.caveat
            row += reading.arousal, reading.valence
            row += map((reading.classes or _NOTHING).get, classes)
            row += map(reading.measures.get, measures)
        return row

    def frame(self, estimates: Iterable[Estimate]) -> Any:
        """A pandas frame, whose types do not depend on which values happen to be known."""
        import pandas

        lib: Any = pandas
        types = {name: "string" if at in self.texts else "float64" for at, name in enumerate(self.names)}
        rows = lib.DataFrame([self.row(estimate) for estimate in estimates], columns=self.names, dtype=object)
        return rows.astype(types | {"schema": "int64"})


@lru_cache(256)
def inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. A trigger code such as -1 is none."""
    return f"'{text}" if re.match(r"(?!-\d+(\.\d+)?\Z)\s*[=+@-]", text) else text


def _union(known: Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*known, *more)))
