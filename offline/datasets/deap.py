"""DEAP: 32 people watch 40 music videos of a minute, and rate each."""

from pathlib import Path

from ...devices.errors import MonitorError
from ...devices.events import Kind, Stream
from ...models.card import Source
from ...models.eeg.faults import BAND_PASSED
from ..recording import Recording
from . import videos

SOURCE = Source(
    name="deap",
    credit="Koelstra et al., IEEE Trans. Affective Computing 3(1), 2012",
    terms="its licence agreement",
    commercial=False,
)
LAYOUT = "data_preprocessed_matlab/s01.mat"

_ELECTRODES = (
    "Fp1", "AF3", "F3", "F7", "FC5", "FC1", "C3", "T7", "CP5", "CP1", "P3", "P7", "PO3", "O1", "Oz", "Pz",
    "Fp2", "AF4", "Fz", "F4", "F8", "FC6", "FC2", "Cz", "C4", "T8", "CP6", "CP2", "P4", "P8", "PO4", "O2",
)  # fmt: skip
_EEG = Stream(Kind.EEG, videos.RATE_HZ, f"BioSemi ActiveTwo{BAND_PASSED}", _ELECTRODES)
_PULSE = Stream(Kind.PULSE, videos.RATE_HZ, "BioSemi ActiveTwo")
_CHANNELS, _PLETHYSMOGRAPH, _BEFORE_S = 40, 38, 3.0


def load(root: Path) -> list[Recording]:
    files = videos.one_each(list(root.rglob("[sS][0-9][0-9].mat")))
    if not files and (pickled := next(root.rglob("[sS][0-9][0-9].dat"), None)):
        raise MonitorError(f"{pickled} is a pickle, which can run code when it is read. Give DEAP's {LAYOUT}.")
    return [recording for file in files for recording in _person(file)]


def _person(file: Path) -> list[Recording]:
    """Its GSR is left out: the files do not say in which unit it is."""
    data, labels = videos.variables(file, "data", "labels")
    data = videos.table(data, (None, _CHANNELS, None), f"{file}: data")
    trials: list[videos.Trial] = []
    for number, (rows, ratings) in enumerate(
        zip(data, videos.table(labels, (len(data), 4), f"{file}: labels"), strict=True), 1
    ):
        eeg, what = rows[: len(_ELECTRODES)].T.copy(), f"Trial {number} of {file}"
        if videos.has_signal(eeg, what):
            spans = videos.rated(
                _BEFORE_S, len(eeg) / videos.RATE_HZ, float(ratings[0]), float(ratings[1]), (1, 9), what
            )
            trials.append(videos.Trial({_EEG: eeg, _PULSE: rows[_PLETHYSMOGRAPH].copy()}, spans))
    return videos.joined(SOURCE, file.stem.lower(), trials)
