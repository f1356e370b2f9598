"""Which models run: those on the command line, else the config's, else those of `models use`, else the bundled ones."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..devices import home
from ..devices.errors import MonitorError
from ..models.modalities import Modality
from ..models.model import BUNDLED, Model, shared
from ..models.opening import by_modality
from ..models.runtime import Device
from .config import Config

log = logging.getLogger(__name__)


def default_file(modality: Modality, alias: str | None) -> Path:
    """Of one person, or of everybody."""
    return home.home() / "models" / (f"{modality}.{alias}.onnx" if alias else f"{modality}.onnx")


def default_files() -> list[Path]:
    return sorted((home.home() / "models").glob("*.onnx"))


def choose(
    modalities: Sequence[Modality],
    files: Sequence[Path],
    config: Config,
    person: str | None,
    device: Device,
    own: Sequence[Path] = (),
) -> dict[Modality, Model]:
    """A modality that is left out gets its bundled model. `own` are those of the person's entry in the config."""
    chosen = by_modality(own, device) | by_modality(files, device)
    for model in chosen.values():
        refuse_unused(model, modalities)
    if len(chosen) < len(modalities):
        chosen = by_modality(config.model, device) | chosen
    for modality in (modality for modality in modalities if modality not in chosen):
        defaults = [default_file(modality, alias) for alias in (person and home.alias(person), None)]
        if (file := next(filter(Path.is_file, defaults), None)) and _suits(model := shared(file, device), config):
            log.info("Taking %s, which `models use` has made the default.", model.id)
            chosen[modality] = model
    return {modality: chosen[modality] for modality in modalities if modality in chosen}


def named(file: Path, modality: Modality | None = None, device: Device = Device.CPU) -> Model:
    """From a file, or by the name of a bundled one."""
    model = shared(file if file.exists() else BUNDLED.get(str(file), file), device)
    if modality not in (None, model.modality):
        raise MonitorError(f"{file} is a model for {model.modality}, not for {modality}.")
    return model


def refuse_unused(model: Model, modalities: Sequence[Modality]) -> None:
    if model.modality not in modalities:
        raise MonitorError(
            f"{model.path} is a model for {model.modality}, but this run has only {', '.join(modalities)}."
        )


def doubt_about(model: Model, person: str) -> str | None:
    if (personal := model.header.card.personal) and personal.person != home.alias(person):
        return f"{model.id} was adapted to a person with another id than {person}. Its scores hold for them alone."
    return None


def _suits(model: Model, config: Config) -> bool:
    if model.modality is not Modality.VOICE:
        return True
    from ..models.voice.opening import front_end_of

    return config.voice_front_end in (None, front_end_of(model))
