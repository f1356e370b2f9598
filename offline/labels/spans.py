"""The rows of a table of spans."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime

from ...devices.errors import MonitorError
from ...devices.formats.recorded import EARLIEST_UNIX, Clock
from ...devices.formats.sheet import clock_of_date
from ...devices.session.reader import Session
from ...models.feelings import standard_label
from ...models.ratings import Scale, on_axis
from ..recording import Span
from .tables import LabelFile, Row


def spans_in(file: LabelFile, session: Session, origin: float, zero_s: float, scale: Scale | None) -> Iterator[Span]:
    """Those of this session. Seconds count from `zero_s`; dates and Unix times stand for themselves."""
    for line, row in _rows_of(file, session):
        start_s = _moment(file, line, row["start"], session, origin, zero_s)
        if "end" in row:
            end_s = _moment(file, line, row["end"], session, origin, zero_s)
        else:
            end_s = start_s + file.seconds(line, row.get("seconds", ""))
        if end_s <= start_s:
            raise file.cells.error(line, "the span does not end after its start.")
        values = {name: file.cells.known_number(line, row[name]) for name in ("arousal", "valence") if name in row}
        if values and scale is None:
            raise MonitorError(f"{file.path} holds ratings. Name the ends of their scale, such as --scale 1:9.")
        try:
            arousal, valence = (scale and on_axis(name, values.get(name), scale) for name in ("arousal", "valence"))
        except MonitorError as error:
            raise file.cells.error(line, str(error)) from error
        if (text := row.get("label") or row.get("name", "")) or values:
            name = row.get("name", text)
            yield Span(
                start_s, end_s, standard_label(text), arousal=arousal, valence=valence, name=name, origin=file.path.name
            )


def own_part(file: LabelFile, session: Session) -> bytes:
    """The table without the rows of other people, who would otherwise be shared along with this session.

    It no longer names the session or the person, and so holds when either is renamed.
    """
    if not {"session", "person"} & {*file.columns}:
        return file.path.read_bytes()
    writer = csv.DictWriter(
        text := io.StringIO(),
        [name for name in file.columns if name and name not in ("session", "person")],
        extrasaction="ignore",
    )
    writer.writeheader()
    writer.writerows(row for _, row in _rows_of(file, session))
    return text.getvalue().encode()


def _rows_of(file: LabelFile, session: Session) -> Iterator[tuple[int, Row]]:
    own = {"session": session.folder.resolve().name, "person": session.manifest.person}
    for line, row in file.rows():
        if empty := [name for name in (*own, "start") if name in file.columns and name not in row]:
            raise file.cells.error(line, f"the {empty[0]} is empty. Fill it in.")
        if all(row.get(name, text).casefold() == text.casefold() for name, text in own.items()):
            yield line, row


def _moment(file: LabelFile, line: int, cell: str, session: Session, origin: float, zero_s: float) -> float:
    """A date that names no zone is in the one in which the session was recorded."""
    if not re.search(r"\d[-/. ]+\w+[-/. ,]+\d.*\d:\d\d", cell):
        seconds = file.seconds(line, cell)
        return seconds - origin if seconds > EARLIEST_UNIX else seconds + zero_s
    if (time := file.cells.moment(line, cell)) is None:
        raise file.cells.error(line, f"{cell[:40]!r} is not a time. Write it as YYYY-MM-DD HH:MM:SS.")
    offset = None if clock_of_date(cell) is Clock.UNIX else datetime.fromisoformat(session.manifest.started).utcoffset()
    return time - origin - (offset.total_seconds() if offset else 0.0)
