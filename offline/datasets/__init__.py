"""Sessions, and public datasets, which are recognised by the layout in which they are published."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...devices.errors import MonitorError
from ...devices.session.reader import Session
from ...models.modalities import Modality
from ..labels.classes import in_classes
from ..recording import Recording
from ..skipping import skip
from . import (
    amigos,
    crema_d,
    deap,
    dreamer,
    eegmat,
    emodb,
    gudb,
    k_emophone,
    physionet_stress,
    ravdess,
    sessions,
    stress_predict,
    tess,
    wesad,
)

DATASETS: dict[str, tuple[Any, ...]] = {
    "wearable": (wesad, physionet_stress, stress_predict, gudb, k_emophone),
    "eeg": (eegmat, amigos, deap, dreamer),
    "voice": (crema_d, emodb, ravdess, tess),
}
"""Each module has a `SOURCE`, a `LAYOUT` in words, and `load`, which finds nothing in another dataset's folder."""


def load(
    paths: Sequence[Path],
    modality: str = "wearable",
    reading: sessions.Reading | None = None,
    classes: Sequence[str] | None = None,
) -> list[Recording]:
    """The recordings in `paths`. Sessions and ratings get `classes`, or else those of a new model."""
    return _labelled(_read(paths, modality, reading or sessions.Reading()), modality, classes)


def _read(paths: Sequence[Path], modality: str, reading: sessions.Reading) -> list[Recording]:
    """With their spans as they were given."""
    own, others = sessions_among(paths)
    holding = {folder for session in own for folder in (session.folder.resolve(), *session.folder.resolve().parents)}
    for path in (path for path in paths if path not in others and not Session.at(path)):
        for child in (child for child in sorted(path.glob("[!.]*/")) if child.resolve() not in holding):
            skip(child, "it holds no session. If it is a dataset, name it too")
    return _public(others, modality, reading.ratings) + (sessions.load(own, Modality(modality), reading) if own else [])


def _labelled(recordings: Sequence[Recording], modality: str, classes: Sequence[str] | None) -> list[Recording]:
    rated = {source.SOURCE.name for source in (sessions, amigos, deap, dreamer)}
    free, fixed = ([one for one in recordings if (one.dataset in rated) == wanted] for wanted in (True, False))
    return in_classes(free, fixed, Modality(modality), classes) if free or classes else fixed


def sessions_among(paths: Sequence[Path]) -> tuple[list[Session], list[Path]]:
    """And the paths that hold none."""
    found = {path: Session.below(path) for path in paths}
    once = {session.folder.resolve(): session for some in found.values() for session in some}
    return list(once.values()), [path for path in paths if not found[path]]


def _public(paths: Sequence[Path], modality: str, ratings: str) -> list[Recording]:
    recordings: dict[str, Recording] = {}
    for path in paths:
        if not path.is_dir():
            raise MonitorError(f"{path} is not a folder. Give a session, a folder of them, or an unpacked dataset.")
        loaded = (amigos.load(path, ratings) if one is amigos else one.load(path) for one in DATASETS[modality])
        if not (found := [recording for some in loaded for recording in some]):
            layouts = "; ".join(f"{dataset.SOURCE.name} ({dataset.LAYOUT})" for dataset in DATASETS[modality])
            raise MonitorError(
                f"{path} holds no session, and is not a dataset that can be read for {modality}. These are: {layouts}."
            )
        for recording in found:
            if recordings.setdefault(recording.name, recording) is not recording:
                raise MonitorError(f"{recording.name} was given twice, the second time in {path}. Give it once.")
    return list(recordings.values())
