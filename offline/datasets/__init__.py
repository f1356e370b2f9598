"""Public datasets, recognised by the layout in which they are published."""

from collections.abc import Sequence
from pathlib import Path

from ...devices.errors import MonitorError
from ..recording import Recording
from . import physionet_stress, stress_predict, wesad

DATASETS = {module.SOURCE.name: module for module in (wesad, physionet_stress, stress_predict)}


def load(paths: Sequence[Path]) -> list[Recording]:
    """The recordings of each dataset folder in `paths`."""
    recordings: dict[str, Recording] = {}
    for path in paths:
        if not path.is_dir():
            raise MonitorError(f"{path} is not a folder. Give the folder of an unpacked dataset.")
        found = [recording for dataset in DATASETS.values() for recording in dataset.load(path)]
        if not found:
            layouts = "; ".join(f"{name} ({dataset.LAYOUT})" for name, dataset in DATASETS.items())
            raise MonitorError(f"{path} is not a dataset that can be read. These are: {layouts}.")
        for recording in found:
            if recordings.setdefault(recording.name, recording) is not recording:
                raise MonitorError(f"{recording.name} was given twice, the second time in {path}. Give it once.")
    return list(recordings.values())
