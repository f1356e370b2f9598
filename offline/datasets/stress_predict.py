"""Stress-Predict: a Stroop test, an interview and hyperventilation, with rest between them."""

from collections import defaultdict
from itertools import groupby
from pathlib import Path

from ...devices.errors import MonitorError
from ...devices.events import Chunk
from ...devices.table import Table
from ...models.card import Source
from ..recording import Recording, Span
from . import e4

SOURCE = Source(
    name="stress-predict",
    credit="Iqbal et al., Sensors 2022, doi:10.3390/s22218135",
    terms="MIT",
    commercial=True,
)
LAYOUT = "Raw_data/S02 beside Processed_data"

_LABEL_FILE = "Processed_data/Improved_All_Combined_hr_rsp_binary.csv"
_COLUMNS = ("participant", "time(sec)", "label")


def load(root: Path) -> list[Recording]:
    """Labels come from the authors' per-second table, since the button presses of four people are wrong."""
    folders = sorted(root.glob("Raw_data/S[0-9][0-9]"))
    if not folders:
        if (root / _LABEL_FILE).is_file():
            raise MonitorError(f"{root} has Stress-Predict's labels but no recording. It should have {LAYOUT}.")
        return []
    if not (root / _LABEL_FILE).is_file():
        raise MonitorError(f"{root / _LABEL_FILE} is missing, and it holds the labels. Unpack the whole dataset.")
    seconds = _labelled_seconds(root / _LABEL_FILE)
    return [_person(folder, seconds.get(int(folder.name[1:]), [])) for folder in folders]


def _labelled_seconds(file: Path) -> dict[int, list[tuple[float, bool]]]:
    """For each participant, every labelled second (Unix) and whether it is stress."""
    table = Table(str(file), file.read_bytes(), columns=5)
    rows = table.rows()
    header = next((names for _, cells in rows if set(names := [cell.lower() for cell in cells]) >= {*_COLUMNS}), None)
    if header is None:
        raise MonitorError(f"{file} has no header with Participant, Time(sec) and Label. Use the published file.")
    columns = [header.index(name) for name in _COLUMNS]
    seconds: dict[int, list[tuple[float, bool]]] = defaultdict(list)
    for line, cells in rows:
        if len(cells) <= max(columns):
            raise table.error(line, "a value is missing. Use the published file.")
        participant, time, label = (table.known_number(line, cells[column]) for column in columns)
        if label not in (0, 1):
            raise table.error(line, f"the label is {label:g}, and must be 0 or 1. Use the published file.")
        seconds[int(participant)].append((time, label == 1))
    return seconds


def _person(folder: Path, seconds: list[tuple[float, bool]]) -> Recording:
    chunks = tuple(event for event in e4.read(folder) if isinstance(event, Chunk))
    spans: list[Span] = []
    for stressed, run in groupby(sorted(seconds), key=lambda second: second[1]):
        times_s = [time - chunks[0].time for time, _ in run]
        spans.append(Span(times_s[0], times_s[-1] + 1, "stress" if stressed else "calm"))
    if spans and not -3600 < spans[0].start_s < 3600:
        raise MonitorError(f"The times in {_LABEL_FILE} do not fit {folder}. Use the published files.")
    name = f"{SOURCE.name}/{folder.name}"
    return Recording(SOURCE.name, name, name, chunks, tuple(spans))
