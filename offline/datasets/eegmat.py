"""EEG During Mental Arithmetic Tasks: 19 electrodes and an ECG, at rest and while subtracting with closed eyes."""

from dataclasses import replace
from pathlib import Path

from ...devices import files
from ...devices.errors import MonitorError
from ...devices.events import Chunk, Kind, SetBaseline
from ...devices.formats.recorded import Hints
from ...models.card import Source
from ..recording import Recording, Span

SOURCE = Source(
    name="eegmat",
    credit="Zyma et al., Data 4(1):14, 2019; PhysioNet",
    terms="ODC-By 1.0",
    commercial=True,
)
LAYOUT = "Subject00_1.edf beside Subject00_2.edf"

_LABELS = {"1": "rest", "2": "arithmetic"}
_PADDING_S = 2.0
_QUIET = Hints(quiet=True)
_BASELINE = SetBaseline(0, 60)


def load(root: Path) -> list[Recording]:
    people = sorted({file.stem[:-2] for file in root.glob("Subject[0-9][0-9]_[12].edf")})
    return [_person(root, person) for person in people]


def _person(root: Path, person: str) -> Recording:
    """The files have no clock. The task is put right after the rest, and the flat end of each becomes a gap."""
    chunks: list[Chunk] = []
    spans: list[Span] = []
    start_s = 0.0
    for suffix, label in _LABELS.items():
        file = root / f"{person}_{suffix}.edf"
        if not file.is_file():
            raise MonitorError(f"{file} is missing. eegmat has two files for each person: {LAYOUT}.")
        read = [event for event in files.read_together([file], _QUIET).events if isinstance(event, Chunk)]
        eeg = [chunk for chunk in read if chunk.stream.kind is Kind.EEG]
        if not eeg:
            raise MonitorError(f"{file} holds no EEG. Use the published file.")
        origin = eeg[0].time
        length_s = round(float(eeg[-1].times[-1]) - origin + 1 / eeg[0].stream.rate_hz, 3)
        parts = (chunk.between(origin, origin + length_s - _PADDING_S) for chunk in read)
        chunks += [replace(part, times=part.times - origin + start_s) for part in parts if part]
        spans.append(Span(start_s, start_s + length_s - _PADDING_S, label))
        start_s += length_s
    name = f"{SOURCE.name}/{person}"
    return Recording(SOURCE.name, name, name, tuple(chunks), tuple(spans), _BASELINE)
