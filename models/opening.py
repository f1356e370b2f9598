"""Pairs each modality's model with its extractor. A modality's code is imported only where it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..devices.errors import MonitorError
from .features import Extractor
from .modalities import Modality
from .model import BUNDLED, Model
from .runtime import Device


@dataclass(frozen=True)
class VoiceSettings:
    front_end: str | None = None
    whisper_folder: Path | None = None
    gate_db: float | None = None


def by_modality(files: Sequence[Path], device: Device) -> dict[Modality, Model]:
    models: dict[Modality, Model] = {}
    for model in (Model(file, device) for file in files):
        if (other := models.setdefault(model.modality, model)) is not model:
            raise MonitorError(f"{other.path} and {model.path} are both {model.modality} models. Give one of them.")
    return models


def open_models(
    modalities: Sequence[Modality], chosen: Mapping[Modality, Model], device: Device, voice: VoiceSettings
) -> tuple[list[Model], dict[Modality, Extractor]]:
    """For each modality, the chosen model or else the bundled one, and the extractors that are not the default."""
    models: list[Model] = []
    extractors: dict[Modality, Extractor] = {}
    for modality in modalities:
        if modality is Modality.VOICE:
            from .voice.opening import open_voice

            file = chosen[modality].path if modality in chosen else None
            model, extractors[modality] = open_voice(file, voice.front_end, voice.whisper_folder, voice.gate_db, device)
        else:
            model = chosen.get(modality) or Model(BUNDLED[modality], device)
        models.append(model)
    return models, extractors


def extractor_for(model: Model) -> Extractor:
    if model.modality is Modality.VOICE:
        return open_models([Modality.VOICE], {Modality.VOICE: model}, model.device, VoiceSettings())[1][Modality.VOICE]
    if model.modality is Modality.EEG:
        from .eeg.extractor import Extractor as EegExtractor

        return EegExtractor()
    from .wearable.extractor import Extractor as WearableExtractor

    return WearableExtractor()
