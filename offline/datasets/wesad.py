"""WESAD: baseline, the Trier social stress test, funny videos and meditation, in 15 people."""

from pathlib import Path

from ...devices.errors import MonitorError
from ...devices.events import Chunk
from ...devices.table import Table
from ...models.card import Source
from ..recording import Recording, Span
from . import e4

SOURCE = Source(
    name="wesad",
    credit="Schmidt et al., ICMI 2018, doi:10.1145/3242969.3242985",
    terms="scientific, non-commercial use, with credit",
    commercial=False,
)
LAYOUT = "S2/S2_quest.csv beside S2_E4_Data or S2_E4_Data.zip"

# The questionnaire's times are on the chest device's clock: E4 seconds = its seconds + this, good to 3-11 s.
_E4_OFFSETS_S = {
    "S2": 1413.2, "S3": 1030.5, "S4": 1404.8, "S5": 1189.2, "S6": 1165.8,
    "S7": 1136.2, "S8": 1042.2, "S9": 915.0, "S10": 1194.8, "S11": 1120.0,
    "S13": 1190.5, "S14": 1288.2, "S15": 1143.2, "S16": 1296.0, "S17": 1181.2,
}  # fmt: skip
_TRIM_S = 10.0
_LABELS = {"base": "calm", "tsst": "stress", "fun": "amusement", "medi": "calm"}


def load(root: Path) -> list[Recording]:
    members = (member for pattern in ("S*_quest.csv", "S*_E4_Data*") for member in root.glob(f"S*/{pattern}"))
    if not (folders := {member.parent for member in members}):
        return []
    folders |= {root / subject for subject in _E4_OFFSETS_S if (root / subject).is_dir()}
    return [_person(folder / f"{folder.name}_quest.csv") for folder in sorted(folders)]


def _person(quest: Path) -> Recording:
    subject = quest.parent.name
    if subject not in _E4_OFFSETS_S:
        raise MonitorError(
            f"{quest}: WESAD has no {subject}, so its clock offset is unknown. Keep the published names."
        )
    export = quest.with_name(f"{subject}_E4_Data")
    export = export if export.is_dir() else export.with_suffix(".zip")
    if missing := next((file for file in (quest, export) if not file.exists()), None):
        raise MonitorError(f"{missing} is missing. WESAD has {LAYOUT}: unpack the whole of it.")
    chunks = tuple(event for event in e4.read(export) if isinstance(event, Chunk))
    name = f"{SOURCE.name}/{subject}"
    return Recording(SOURCE.name, name, name, chunks, _spans(quest, _E4_OFFSETS_S[subject]))


def _spans(quest: Path, offset_s: float) -> tuple[Span, ...]:
    table = Table(str(quest), quest.read_bytes(), columns=2)
    rows = {cells[0].strip("# ").lower(): (line, cells[1:]) for line, cells in table.rows()}
    if (
        not rows.keys() >= {"order", "start", "end"}
        or len({len(rows[key][1]) for key in ("order", "start", "end")}) > 1
    ):
        raise MonitorError(f"{quest} lacks the ORDER, START and END rows of equal length. Use the published file.")

    def seconds(row: str, column: int) -> float:
        """Times are written as minutes.seconds: 50.3 is 50:30."""
        line, cells = rows[row]
        minutes, fraction = divmod(round(table.known_number(line, cells[column]) * 100), 100)
        return minutes * 60 + fraction + offset_s

    conditions = [name.lower().strip(" 12") for name in rows["order"][1]]
    return tuple(
        Span(seconds("start", column) + _TRIM_S, seconds("end", column) - _TRIM_S, _LABELS[name], name != "medi")
        for column, name in enumerate(conditions)
        if name in _LABELS
    )
