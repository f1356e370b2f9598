"""The keyword arguments that the API shares with the command line."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from ...devices.errors import MonitorError
from ...models.runtime import Device
from ..config import Config, load
from ..run import Options

File = str | PathLike[str]


class Choices(TypedDict, total=False):
    person: str
    model: File | Sequence[File]
    device: Literal["auto", "cuda", "cpu"]
    baseline: tuple[float, float]
    """The seconds between which the person rests."""
    config: File


class RunChoices(Choices, total=False):
    duration_s: float
    record: File
    """The folder under which sessions go. Without it, nothing is stored."""
    record_audio: bool
    fresh_baseline: bool
    osc: str
    lsl: bool
    port: int


def settled(choices: Choices, known: type[Any] = RunChoices) -> tuple[Config, Options, float | None]:
    """With the duration."""
    given: dict[str, Any] = {name: value for name, value in choices.items() if value is not None}
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not an argument. They are: {', '.join(known.__annotations__)}.")
    config, duration_s = load(Path(given.pop("config")) if "config" in given else None), given.pop("duration_s", None)
    require_positive(duration_s=duration_s)
    if given.get("device", Device.AUTO) not in list(Device):
        raise MonitorError(f"The device is one of: {', '.join(Device)}.")
    forms: dict[str, Any] = {"model": paths, "device": Device, "record": Path, "baseline": _span}
    return config, Options(**{key: forms[key](one) if key in forms else one for key, one in given.items()}), duration_s


def require_positive(**numbers: float | None) -> None:
    for name, value in numbers.items():
        if value is not None and not 0 < value < math.inf:
            raise MonitorError(f"{name} must be a number above 0, and is {value}.")


def paths(files: File | Sequence[File]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else [*map(Path, files)]


def _span(ends: tuple[float, float]) -> str:
    return "{:.3f}:{:.3f}".format(*ends)
