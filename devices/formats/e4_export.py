"""Reads the folder or zip of CSV files that Empatica's software exported for one E4 session.

HR.csv and IBI.csv are not read: the vendor's detector drops most beats under stress, so beats come from the pulse wave.
"""

import logging
import re
import zipfile
import zlib
from itertools import islice
from pathlib import Path, PurePosixPath

from .. import e4
from ..errors import MonitorError
from ..events import Chunk, Mark, Stream
from ..table import Table, as_number
from .recorded import Clock, Hints, Recorded, in_order

log = logging.getLogger(__name__)

STREAMS = {"bvp": e4.PULSE, "eda": e4.EDA, "temp": e4.TEMPERATURE, "acc": e4.ACCELERATION}
MAX_FILE_BYTES = 512 * 2**20
"""Over a week of the largest stream."""
_FILE_NAME = re.compile(r"(bvp|eda|temp|acc|tags)(?:(?<=tags)_\w+)?\.csv", re.IGNORECASE)
_TITLE_ROWS = 10
_UNEVEN_END_S = 10.0
_YEAR_2000 = 946_684_800
_YEAR_2200 = 7_258_118_400


def recognises(path: Path, head: bytes) -> bool:
    return bool(_locate(path).keys() & STREAMS.keys())


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    events = read(path)
    return Recorded(frozenset(event.stream.kind for event in events if isinstance(event, Chunk)), Clock.UNIX, events)


def read(path: Path) -> list[Chunk | Mark]:
    """One chunk for each sensor and a mark for each press of the button, in the order in which they start."""
    members = _locate(path)
    tables = {name: _table(path, members[name], stream.channels) for name, stream in STREAMS.items() if name in members}
    chunks = {name: chunk for name, table in tables.items() if (chunk := _samples(table, STREAMS[name]))}
    if not chunks:
        raise MonitorError(f"{path} holds no samples. An E4 export has BVP.csv, EDA.csv, TEMP.csv and ACC.csv.")
    end = max(float(chunk.times[-1]) for chunk in chunks.values())
    ended = min(chunks, key=lambda name: chunks[name].times[-1])
    for name, chunk in chunks.items():
        if chunk.time > chunks[ended].times[-1] + 60:
            raise tables[name].error(
                1, f"it starts after {members[ended]} has ended, so they are not from one session."
            )
    for name, chunk in chunks.items():
        _check_length(tables[name], chunk, end)
    marks = _marks(_table(path, members["tags"], 1)) if "tags" in members else []
    return in_order([*chunks.values(), *(mark for mark in marks if mark.time <= end)])


def _locate(path: Path) -> dict[str, str]:
    """Where each of the export's files lies inside the folder or zip, by its name in lower case."""
    if path.is_dir():
        members = [child.name for child in path.iterdir() if child.is_file()]
    elif path.is_file() and zipfile.is_zipfile(path):
        with _open_zip(path) as archive:
            members = archive.namelist()
    else:
        return {}
    found: dict[str, str] = {}
    for member in sorted(members):
        if match := _FILE_NAME.fullmatch(PurePosixPath(member).name):
            other = found.setdefault(match[1].lower(), member)
            if other != member:
                raise MonitorError(f"{path} holds both {other} and {member}. Give one E4 session at a time.")
    return found


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise MonitorError(f"{path} is a damaged zip ({error}). Copy or download it again.") from error


def _table(path: Path, member: str, columns: int) -> Table:
    try:
        if path.is_dir():
            _check_size(path / member, (path / member).stat().st_size)
            data = (path / member).read_bytes()
        else:
            with _open_zip(path) as archive:
                _check_size(path / member, archive.getinfo(member).file_size)
                data = archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise MonitorError(f"{path / member} cannot be unpacked ({error}). Copy or download it again.") from error
    return Table(str(path / member), data, columns)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise MonitorError(f"{path} has {size >> 20} MB, and the limit is {MAX_FILE_BYTES >> 20} MB. Split it.")


def _samples(table: Table, stream: Stream) -> Chunk | None:
    """A sensor's file: a row with the start time, a row with the rate, then the samples."""
    head = list(islice(table.rows(), _TITLE_ROWS + 2))
    if not head:
        log.warning("%s is empty; going on without that sensor.", table.name)
        return None
    for index, (line, cells) in enumerate(head[:-1]):
        start = table.moment(line, cells[0])
        rate_line, (rate_cell, *_) = head[index + 1]
        rate_hz = as_number(rate_cell)
        # A title may be a date too, but no rate follows it.
        if start is None or (as_number(cells[0]) is None and (rate_hz is None or rate_hz > _YEAR_2000)):
            continue
        if index and start == stream.rate_hz:
            line, (cell, *_) = head[index - 1]
            raise table.error(line, f"{cell[:40]!r} is not a start time. Use the file as it was exported.")
        if not 0 <= start < _YEAR_2200 or (start < _YEAR_2000 and rate_hz != stream.rate_hz):
            raise table.error(
                line,
                f"expected the start time, then the rate ({stream.rate_hz:g}), but found {cells[0]!r} and "
                f"{rate_cell!r}. The two header rows are missing or damaged: use the file as it was exported.",
            )
        if rate_hz != stream.rate_hz:
            raise table.error(
                rate_line,
                f"expected the rate {stream.rate_hz:g} but found {rate_cell!r}. Use the file as it was exported.",
            )
        values = e4.in_standard_units(stream, table.numbers(after=rate_line))
        return Chunk.regular(stream, start, values) if len(values) else None
    raise table.error(head[0][0], "found no header with a start time and a rate. Use the file as it was exported.")


def _check_length(table: Table, chunk: Chunk, end: float) -> None:
    """Samples have no stamps of their own, so each lost row moves all later ones."""
    short_s = end - chunk.times[-1]
    if short_s < _UNEVEN_END_S:
        return
    empty = table.empty_lines()
    if abs(len(empty) / chunk.stream.rate_hz - short_s) < _UNEVEN_END_S / 2:
        raise table.error(
            empty[0],
            f"its {len(empty)} empty rows seem to be lost samples: it ends {short_s:.0f} s early. Write NaN in them.",
        )
    log.warning(
        "%s ends %.0f s before the other sensors. If rows were deleted from it, it is out of step.", table.name, short_s
    )


def _marks(table: Table) -> list[Mark]:
    marks: list[Mark] = []
    for line, cells in table.rows():
        time = table.moment(line, cells[0])
        if time is not None:
            marks.append(Mark(time, e4.BUTTON))
        elif marks:
            raise table.error(line, f"{cells[0][:40]!r} is not a time. Mend or delete that line.")
    return marks
