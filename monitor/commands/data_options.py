"""Turns the options of the commands that read datasets and sessions into what `offline` takes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...devices.errors import MonitorError
from ...models.modalities import Modality

if TYPE_CHECKING:
    from ...devices.session.reader import Session
    from ...offline.datasets.sessions import Reading
    from ...offline.labels.session import Sources
    from ..config import Config

_OWNERS = {
    **dict.fromkeys(("front_end", "whisper_folder"), Modality.VOICE),
    **dict.fromkeys(("class_weight", "with_body", "ratings"), Modality.EEG),
}


def own_settings(modality: Modality, class_weight: list[str] | None, **settings: object) -> dict[str, Any]:
    """Those of one modality's own options that were given."""
    settings["class_weight"] = dict(map(_class_weight, class_weight)) if class_weight else None
    given = {name: value for name, value in settings.items() if value is not None}
    if foreign := [name for name in given if _OWNERS[name] is not modality]:
        raise MonitorError(f"--{foreign[0].replace('_', '-')} is for {_OWNERS[foreign[0]]} models only. Leave it out.")
    return given


def label_sources(files: list[Path] | None, at: str | None, scale: str | None, config: Config) -> Sources:
    from ...models.ratings import scale_of
    from ...offline.labels.session import Placing, Sources

    if (at or scale) and not files:
        raise MonitorError("--at and --scale describe a file that is given with --labels.")
    scale = scale or (config.rating_scale if "rating_scale" in config.model_fields_set else None)
    return Sources(files or (), Placing(at=at, scale=scale_of(scale) if scale else None), config.conditions)


def reading(
    sessions: list[Session], modality: Modality, sources: Sources, config: Config, own: dict[str, Any]
) -> Reading:
    """How sessions are to be read. It takes the ratings out of `own`, and for voice fills in what that lacks."""
    from ...offline.datasets.sessions import Reading, front_end_in

    if sources.files and not sessions:
        raise MonitorError("--labels is for sessions. A public dataset has its own.")
    if modality is not Modality.VOICE:
        return Reading(sources, ratings=own.pop("ratings", Reading.ratings))
    front_end = own.setdefault("front_end", front_end_in(sessions))
    return Reading(sources, front_end, own.setdefault("whisper_folder", config.whisper_folder))


def _class_weight(text: str) -> tuple[str, float]:
    match = re.fullmatch(r"\s*(\w+)\s*=\s*(\d{0,6}\.?\d{1,6})\s*", text)
    if not match or not float(match[2]):
        raise MonitorError(f"--class-weight {text} is not a class and a number above 0, such as neutral=0.125.")
    return match[1].lower(), float(match[2])
