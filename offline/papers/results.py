"""What an experiment is given, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from ...devices.errors import MonitorError
from ...models.runtime import Device
from ..datasets.sessions import Reading
from ..drawing import Drawing
from ..folds import folds_of
from ..pool import Pool
from ..summary import MEASURES, figures_of


def _folds(value: object) -> int | str:
    try:
        return folds_of(str(value))
    except MonitorError as error:
        raise ValueError(str(error)) from error


Folds = Annotated[int | str, BeforeValidator(_folds)]
Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True)
class Request:
    data: Sequence[Path]
    reading: Reading
    folds: int | str | None = None
    """In place of the recipe's."""
    task: str | None = None
    """Only this part of the recipe."""
    seed: int = 0
    device: Device = Device.AUTO


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    """The keys that are printed. The JSON has all."""
    rows: Sequence[Mapping[str, Any]]
    """Each has a `name`, and may have `intervals` for some of its keys."""


@dataclass
class Results:
    tables: list[Table] = field(default_factory=list[Table])
    drawings: dict[str, Drawing] = field(default_factory=dict[str, Drawing])


def row(name: str, pool: Pool, **more: object) -> dict[str, Any]:
    return {"name": name, **figures_of(pool), **more}


def beside(of: Mapping[str, Any], key: str, name: str) -> dict[str, Any]:
    """The `chance` or `logistic` figures of a row, as a row of their own."""
    return {"name": name, **{measure: of[key][measure] for measure in MEASURES}}


def only(task: str | None, tasks: Sequence[str]) -> list[str]:
    if task and task.strip().lower() not in tasks:
        raise MonitorError(f"This recipe has no task {task!r}. It has: {', '.join(tasks)}.")
    return [task.strip().lower()] if task else list(tasks)
