"""Pairs a voice model with its front end, and falls back on the one that needs no download."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ...devices.errors import MonitorError
from ...devices.session.reader import Session
from ..model import BUNDLED, Model, shared
from ..runtime import Device
from . import whisper_weights
from .attributes import Attributes
from .stored import Stored
from .whisper import Whisper
from .windows import FrontEnd, Windows

log = logging.getLogger(__name__)

FRONT_ENDS = {front_end.name: front_end.names for front_end in (Whisper, Attributes)}
"""The names of each one's features."""


@lru_cache(2)
def open_front_end(name: str, whisper_folder: Path | None) -> FrontEnd:
    return Attributes() if name == Attributes.name else Whisper(whisper_weights.load(whisper_folder))


def front_end_of(model: Model) -> str:
    return Whisper.name if model.header.features[0].startswith(Whisper.name) else Attributes.name


def has_features(names: Sequence[str], model: Model) -> bool:
    """Whether a front end with these features can feed the model."""
    return all(name.startswith("speaker.") for name in set(model.header.features) - set(names))


def source_for(session: Session, model: Model) -> Stored | None:
    """The session's stored windows. None where they lack the model's features, and its sound has to be heard again."""
    if has_features(session.voice_names, model):
        return Stored(session.voice_names)
    if session.manifest.audio:
        return None
    raise MonitorError(
        f"{model.path} has the front end {front_end_of(model)}, and {session.folder} only another one's features. "
        "A session serves both only if it is recorded with --record-audio."
    )


def open_windows(
    model: Model | None, front_end: str | None, whisper_folder: Path | None, gate_db: float | None, device: Device
) -> tuple[Model, Windows]:
    """Only the default falls back: a model, front end or folder that the user chose is what runs, or nothing does."""
    if model and front_end not in (None, front_end_of(model)):
        raise MonitorError(
            f"{model.path} has the front end {front_end_of(model)}, but voice_front_end is {front_end}. Change one."
        )
    chosen = front_end_of(model) if model else front_end
    try:
        opened = open_front_end(chosen or Whisper.name, whisper_folder)
    except whisper_weights.Unavailable as error:
        if chosen:
            raise
        log.warning("%s Meanwhile the weaker `attributes` model is used.", error)
        opened = Attributes()
    model = model or shared(BUNDLED[f"voice-{opened.name}"], device)
    return model, Windows(opened, gate_db)
