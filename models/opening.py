"""Pairs each modality's model with its extractor. A modality's code is imported only where it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..devices.errors import MonitorError
from .features import Extractor
from .modalities import Modality
from .model import BUNDLED, Model, shared
from .runtime import Device

if TYPE_CHECKING:
    from ..devices.session.layout import Heard
    from .voice.windows import WindowSource


@dataclass(frozen=True)
class Settings:
    """Of the extractors."""

    seated: bool = False
    front_end: str | None = None
    whisper_folder: Path | None = None
    gate_db: float | None = None
    windows: WindowSource | None = None
    """The voice's, where they do not come from sound."""
    keep_heard: Callable[[Heard], None] | None = None


def by_modality(files: Sequence[Path], device: Device) -> dict[Modality, Model]:
    models: dict[Modality, Model] = {}
    for model in (shared(file, device) for file in files):
        if other := models.get(model.modality):
            raise MonitorError(f"{other.path} and {model.path} are both {model.modality} models. Give one of them.")
        models[model.modality] = model
    return models


def open_modality(
    modality: Modality, model: Model | None, device: Device, settings: Settings
) -> tuple[Model, Extractor]:
    """The given model, or else the bundled one, and an extractor of its features."""
    if modality is Modality.VOICE:
        from .voice.extractor import Extractor as VoiceExtractor
        from .voice.opening import open_windows
        from .voice.stored import Tapped

        windows = settings.windows
        if model is None or windows is None:
            model, windows = open_windows(model, settings.front_end, settings.whisper_folder, settings.gate_db, device)
        return model, VoiceExtractor(model, Tapped(windows, settings.keep_heard) if settings.keep_heard else windows)
    model = model or shared(BUNDLED[modality], device)
    if modality is Modality.EEG:
        from .eeg.extractor import Extractor as EegExtractor

        return model, EegExtractor(settings.seated)
    from .wearable.extractor import Extractor as WearableExtractor

    return model, WearableExtractor(seated=settings.seated)


def extractor_for(model: Model) -> Extractor:
    return open_modality(model.modality, model, model.device, Settings())[1]


def check_features(model: Model) -> None:
    """Raises MonitorError unless this version computes them all. It downloads nothing."""
    windows = None
    if model.modality is Modality.VOICE:
        from .voice.opening import FRONT_ENDS, front_end_of
        from .voice.stored import Stored

        windows = Stored(FRONT_ENDS[front_end_of(model)])
    model.columns_in(open_modality(model.modality, model, model.device, Settings(windows=windows))[1].names)
