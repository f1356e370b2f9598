"""The Glasgow University ECG database: chest-strap R peaks of 25 people, two minutes for each of five tasks."""

from pathlib import Path

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Floats, Kind, Stream
from ...devices.table import Table
from ...models.card import Source
from ..recording import Recording, Span
from ..skipping import skip

SOURCE = Source(
    name="gudb", credit="Howell and Porr 2018, doi:10.5281/zenodo.10925419", terms="CC BY 3.0", commercial=True
)
LAYOUT = "subject_00/sitting/annotation_cs.tsv"
STREAM = Stream(Kind.BEATS, 0.0, "chest strap")

_RATE_HZ, _TASK_S = 250, 120.0
_PAUSE_S = 240.0
"""The tasks were recorded apart. After this long, no window of one holds beats of another."""
_LABELS = {"sitting": "calm", "maths": "stress", "walking": "walking", "hand_bike": "hand bike", "jogging": "jogging"}


def load(root: Path) -> list[Recording]:
    parents = {file.parent.parent.parent for file in root.rglob("subject_*/*/annotation_cs.tsv")}
    folders = sorted(folder for parent in parents for folder in parent.glob("subject_*") if folder.is_dir())
    return [recording for folder in folders if (recording := _person(folder))]


def _person(folder: Path) -> Recording | None:
    """The tasks in the order in which they were done. A few were too noisy for the authors to annotate."""
    chunks: list[Chunk] = []
    spans: list[Span] = []
    for task, label in _LABELS.items():
        if (file := folder / task / "annotation_cs.tsv").is_file():
            peaks_s = _peaks(file) / _RATE_HZ
            start_s = len(chunks) * (_TASK_S + _PAUSE_S)
            chunks.append(Chunk(STREAM, start_s + peaks_s[1:] - peaks_s[1], np.diff(peaks_s)[:, None]))
            spans.append(Span(start_s, start_s + peaks_s[-1] - peaks_s[1], label))
    name = f"{SOURCE.name}/{folder.name}"
    if not chunks:
        return skip(name, f"no task has its annotation, as in {LAYOUT}")
    return Recording(SOURCE.name, name, name, tuple(chunks), tuple(spans))


def _peaks(file: Path) -> Floats:
    table = Table(str(file), file.read_bytes(), columns=1)
    peaks = np.array([table.known_number(line, cells[0]) for line, cells in table.rows()])
    if len(peaks) < 2 or (np.diff(peaks) <= 0).any():
        raise MonitorError(f"{file} is not a rising list of sample numbers. Use the published file.")
    return peaks
