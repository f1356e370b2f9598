"""Public datasets, recognised by the layout in which they are published."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...devices.errors import MonitorError
from ..recording import Recording
from . import crema_d, eegmat, emodb, gudb, physionet_stress, ravdess, stress_predict, tess, wesad

DATASETS: dict[str, tuple[Any, ...]] = {
    "wearable": (wesad, physionet_stress, stress_predict, gudb),
    "eeg": (eegmat,),
    "voice": (crema_d, emodb, ravdess, tess),
}
"""Each module has a `SOURCE`, a `LAYOUT` in words, and `load`, which finds nothing in another dataset's folder."""


def load(paths: Sequence[Path], modality: str = "wearable") -> list[Recording]:
    """The recordings of each dataset folder in `paths`."""
    recordings: dict[str, Recording] = {}
    for path in paths:
        if not path.is_dir():
            raise MonitorError(f"{path} is not a folder. Give the folder of an unpacked dataset.")
        found = [recording for dataset in DATASETS[modality] for recording in dataset.load(path)]
        if not found:
            layouts = "; ".join(f"{dataset.SOURCE.name} ({dataset.LAYOUT})" for dataset in DATASETS[modality])
            raise MonitorError(f"{path} is not a dataset that can be read for {modality}. These are: {layouts}.")
        for recording in found:
            if recordings.setdefault(recording.name, recording) is not recording:
                raise MonitorError(f"{recording.name} was given twice, the second time in {path}. Give it once.")
    return list(recordings.values())
