"""AMIGOS: 40 people watch 16 short videos, labelled by themselves, by its authors' annotators, or by FaceReader."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats, Kind, Stream
from ...models.card import Source
from ...models.eeg.faults import BAND_PASSED
from ..labels import facereader
from ..labels.tables import LabelFile
from ..recording import Recording, Span
from ..skipping import skip
from . import videos

SOURCE = Source(
    name="amigos",
    credit="Miranda-Correa et al., IEEE Trans. Affective Computing 12(2), 2021",
    terms="its licence agreement",
    commercial=False,
)
LAYOUT = "Data_Preprocessed_P01.mat"

_EEG = Stream(Kind.EEG, videos.RATE_HZ, f"Emotiv{BAND_PASSED}", videos.EPOC)
_ECG, _EDA = Stream(Kind.ECG, videos.RATE_HZ, "Shimmer"), Stream(Kind.EDA, videos.RATE_HZ, "Shimmer")
_SHORT_VIDEOS, _BEFORE_S, _SEGMENT_S = 16, 5.0, 20.0
_LABELS = {"self": "labels_selfassessment", "external": "labels_ext_annotation", "facereader": "VideoIDs"}
_LOG = re.compile(r"(?<![a-z0-9])P0*(\d+)_([a-z]?\d+)_face", re.IGNORECASE)
_LOG_NAME = "named after its face video, such as P1_80_face_detailed.txt"


def load(root: Path, ratings: str = "self") -> list[Recording]:
    files = videos.one_each(
        [file for file in root.rglob("*.mat") if re.fullmatch(r"(?i)data_preprocessed_p\d+", file.stem)]
    )
    read = {file.stem.lower() for file in files}
    for other in sorted(root.rglob("[Dd]ata_[Pp]reprocessed_[Pp]*")) if files else ():
        if other.stem.lower() not in read:
            skip(other, f"it is not unpacked, or lacks {other.stem}.mat")
    logs = _logs(root) if files and ratings == "facereader" else {}
    return [recording for file in files for recording in _person(file, ratings, logs)]


def _logs(root: Path) -> dict[tuple[int, str], Path]:
    """By person and video. A detailed log is taken before a state log."""
    found: dict[tuple[int, str], list[Path]] = {}
    for file in sorted(root.rglob("*")):
        if file.suffix.lower() in (".txt", ".csv", ".tsv") and (match := _LOG.search(file.name)):
            found.setdefault((int(match[1]), match[2].lower()), []).append(file)
    if not found:
        raise MonitorError(f"{root} has no FaceReader logs. Put one for each video below it, {_LOG_NAME}.")
    best = {key: [file for file in some if "state" not in file.name.lower()] or some for key, some in found.items()}
    if twice := next((some for some in best.values() if len(some) > 1), None):
        raise MonitorError(f"{twice[0]} and {twice[1]} are logs of one video. Keep one.")
    return {key: some[0] for key, some in best.items()}


def _person(file: Path, ratings: str, logs: dict[tuple[int, str], Path]) -> list[Recording]:
    number = int(file.stem.rpartition("_")[2][1:])
    cells = videos.variables(file, "joined_data", _LABELS[ratings])
    if any(np.ndim(some) != 1 for some in cells if not isinstance(some, list)) or len(cells[1]) < len(cells[0]):
        raise MonitorError(f"{file} must have a cell for each video in joined_data and in {_LABELS[ratings]}.")
    trials: list[videos.Trial] = []
    for at, (data, labels) in enumerate(zip(cells[0][:_SHORT_VIDEOS], cells[1], strict=False), 1):
        what = f"Video {at} of {file}"
        rows = videos.table(data, (None, 17), what) if np.size(data) else np.empty((0, 17))
        if not videos.has_signal(rows[:, : len(videos.EPOC)], what):
            continue
        if ratings == "facereader":
            spans = _faces(logs.get((number, str(labels).strip().lower().removesuffix(".0"))), what)
        else:
            spans = (_own if ratings == "self" else _annotated)(labels, len(rows) / videos.RATE_HZ, what)
        trials.append(videos.Trial({_EEG: rows[:, :14], _ECG: rows[:, 14], _EDA: _microsiemens(rows[:, 16])}, spans))
    return videos.joined(SOURCE, f"P{number:02}", trials)


def _own(labels: Any, end_s: float, what: str) -> list[Span]:
    given = videos.table(labels, (12,), f"{what}: its self-assessment") if np.size(labels) else np.full(2, np.nan)
    # An unanswered form is all 0.
    arousal, valence = np.where(given[:2] == 0, np.nan, given[:2]).tolist()
    return videos.rated(_BEFORE_S, end_s, valence, arousal, (1, 9), what)


def _annotated(labels: Any, end_s: float, what: str) -> list[Span]:
    """The first segment, and the last, overlap their neighbours. The first is left out, and the last cut."""
    if not np.size(labels):
        skip(what, "it has no external annotation")
        return []
    spans: list[Span] = []
    for at, (_, valence, arousal) in enumerate(videos.table(labels, (None, 3), f"{what}: its annotation")[1:].tolist()):
        start_s = _BEFORE_S + at * _SEGMENT_S
        spans += videos.rated(
            start_s, min(start_s + _SEGMENT_S, end_s), valence, arousal, (-1, 1), f"{what} at {start_s:g} s"
        )
    return spans


def _faces(log: Path | None, what: str) -> list[Span]:
    if log is None:
        skip(what, f"it has no FaceReader log, {_LOG_NAME}")
        return []
    if not (spans := list(facereader.spans_in(LabelFile.open(log), 0.0))):
        skip(what, f"{log.name} has found no face for long enough")
    return spans


def _microsiemens(gsr: Floats) -> Floats:
    """The files give no unit. No skin conducts 1,000 µS, so such values are ohms."""
    gsr = np.where(gsr > 0, gsr, np.nan)
    return 1e6 / gsr if np.count_nonzero(gsr > 1000) > np.count_nonzero(gsr <= 1000) else gsr
