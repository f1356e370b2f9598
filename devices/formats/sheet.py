"""Long text tables with named columns, as programs write them and as spreadsheets save them again."""

import contextlib
import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import lines as text_lines
from ..events import Floats
from ..table import AS_EXPORTED, QUOTED_DECIMAL_COMMA, Cells, as_number
from .plain import Plain
from .recorded import EARLIEST_UNIX, Clock, check_channels, readable

_BLOCK_CHARS = 2**18
_TITLE_LINES = 60
_WORD = re.compile(r"[^-\d.,;:| \t]")
"""A line without this is no header."""
_FRACTION = re.compile(r"(?<=:\d\d)[.,]\d+")
_ZONE = re.compile(r":\d\d([.,]\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)$")


class Rows(NamedTuple):
    stamps: Floats
    """In seconds: (n,). NaN where there is none."""
    values: Floats
    """(n, columns)."""
    notes: list[tuple[int, str]]
    """The row and the text of each filled cell in the column of notes."""


class _Parsed(NamedTuple):
    values: Floats
    times: Any
    """Numbers, bytes, or None."""
    notes: list[tuple[int, str]]
    lines: Sequence[int]


def first_lines(head: bytes) -> list[str]:
    """Of a file that is text."""
    return [] if b"\0" in head else re.split(r"\r\n|\r|\n", head.decode("utf-8-sig", "replace"))[:_TITLE_LINES]


def separator_of(line: str) -> str:
    return max(";\t|", key=line.count) if re.search(r"[;\t|]", line) else ","


def split(line: str, separator: str) -> list[str]:
    """The cells, without the empty ones at the end."""
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Sheet(Cells):
    """The rows past line `after`, whose columns are `labels`."""

    def __init__(self, path: Path, head: list[str], after: int, labels: Sequence[str], separator: str) -> None:
        super().__init__(str(path))
        check_channels(path, len(labels))
        self.path, self.labels, self._after, self._separator = path, list(labels), after, separator
        self.title = "\n".join(head[:after])
        self._head = head[after:]
        self._second_of = lru_cache(8)(self._whole_second)
        self._line = after

    @classmethod
    def find(cls, path: Path, head: bytes, score: Callable[[list[str]], int]) -> Sheet | None:
        """The table under the first of the lines whose cells score highest as a header, if any scores."""
        lines = first_lines(head)
        scores = [score(split(line, separator_of(line))) if _WORD.search(line) else 0 for line in lines]
        if not any(scores):
            return None
        at = scores.index(max(scores))
        separator = separator_of(lines[at])
        return cls(path, lines, at + 1, split(lines[at], separator), separator)

    @property
    def is_empty(self) -> bool:
        return not any(self._first_rows())

    def column(self, pattern: str) -> int | None:
        """The first whose whole label matches, in any letter case."""
        return next((at for at, label in enumerate(self.labels) if re.fullmatch(pattern, label, re.IGNORECASE)), None)

    def clock(self, time: int | None) -> Clock:
        cell = self._first_time(time)
        if (number := as_number(cell)) is not None:
            return Clock.UNIX if number > EARLIEST_UNIX else Clock.NONE
        return Clock.NONE if not re.search(r"\d[-/. ]+\w+[-/. ,]+\d", cell) else clock_of_date(cell)

    def blocks(self, columns: Sequence[int], time: int | None, notes: int | None = None) -> Iterator[Rows]:
        """Times may be dates, times of day, or Unix time in any unit. An empty cell is NaN."""
        first = as_number(self._first_time(time))
        fields: list[tuple[Any, ...]] = [("values", "f8", (len(columns),))]
        fields += [] if time is None else [("time", "S40" if first is None else "f8")]
        fields += [] if notes is None else [("note", "O")]
        used = [*columns, *(column for column in (time, notes) if column is not None)]
        unit_s = next((unit_s for unit_s in (1e-9, 1e-6, 1e-3) if (first or 0) * unit_s > EARLIEST_UNIX), 1.0)
        if time is not None and unit_s == 1 and re.search(r"(?<![a-z])ms\b", self.labels[time].lower()):
            unit_s = 1e-3
        by_day, latest = first is None and self.clock(time) is Clock.NONE, 0.0
        for line, text in self._blocks():
            parsed = self._at_once(line, text, columns, time, first is None, notes)
            values, times, noted, numbers = parsed or self._by_rows(line, text, used, np.dtype(fields))
            if not len(values):
                continue
            if times is None:
                stamps = np.full(len(values), np.nan)
            else:
                stamps = self._dates(times, numbers) if first is None else readable(times) * unit_s
            if by_day and (known := np.isfinite(stamps)).any():
                # A time of day starts again at midnight.
                following = np.concatenate(([latest or stamps[known][0]], stamps[known]))
                stamps[known] = np.unwrap(following, period=86_400)[1:]
                latest = float(stamps[known][-1])
            yield Rows(stamps, readable(values), _meant(noted))

    def _first_rows(self) -> Iterator[list[str]]:
        return (split(line, self._separator) for line in self._head)

    def _first_time(self, time: int | None) -> str:
        cells = (row[time] for row in self._first_rows() if time is not None and time < len(row))
        return next((cell for cell in cells if not re.fullmatch(r"[+-]?(nan|inf(inity)?)?", cell.lower())), "0")

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """The number of a block's first line, and its text."""
        before = ""
        for line, text in text_lines.blocks(self.name, self.path.open("rb"), self._after, size=_BLOCK_CHARS):
            if not text.endswith("\n"):
                *others, last = (before + text).rsplit("\n", 200)
                if self._is_cut(last, others[len(others) == 200 :]):
                    text = text.removesuffix(last)
            yield line, text
            before = text

    def _is_cut(self, last: str, before: list[str]) -> bool:
        """A last line without an end is whole if it has as many cells, and as long a last one, as others."""
        shapes = [
            (line.count(self._separator), len(line.rpartition(self._separator)[2]))
            for line in (*before, last)
            if line.strip() or line is last
        ]
        cells, length = shapes.pop()
        if not shapes:
            return True
        usual = Counter(count for count, _ in shapes).most_common(1)[0][0]
        return cells < usual or length < min((size for count, size in shapes if count == cells), default=0)

    def _at_once(
        self, line: int, text: str, columns: Sequence[int], time: int | None, dated: bool, notes: int | None
    ) -> _Parsed | None:
        """None for quotes, empty rows, surplus cells and text that is no number."""
        if '"' in text:
            return None
        plain, width = Plain(text, self._separator), len(self.labels)
        if (widest := plain.widths.max()) > width + 1 or (widest > width and plain.filled([width]).any()):
            return None
        if not plain.filled(columns[:1] if time is None else [time]).all():
            return None
        try:
            times = None if time is None else plain.texts(time) if dated else plain.numbers([time])[:, 0]
            values = plain.numbers(columns)
        except ValueError:
            return None
        return _Parsed(values, times, [] if notes is None else plain.notes(notes), range(line, line + len(values)))

    def _by_rows(self, line: int, text: str, used: list[int], dtype: np.dtype[Any]) -> _Parsed:
        table, numbers = self._records(line, text, used, dtype)
        times = table["time"] if "time" in table.dtype.names else None
        notes: list[str] = table["note"].tolist() if "note" in table.dtype.names else []
        return _Parsed(np.ascontiguousarray(table["values"]), times, list(enumerate(notes)), numbers)

    def _records(self, line: int, text: str, used: list[int], dtype: np.dtype[Any]) -> tuple[Any, Sequence[int]]:
        """One for each row, and its line's number. The last way is the slowest, and knows the cell at fault."""
        mark, width, lines = self._separator, len(self.labels), text.split("\n")
        text = QUOTED_DECIMAL_COMMA.sub(r"\1.\2", text) if mark == "," else text.replace(",", ".")
        stripped = [row.rstrip(mark + " \t\xa0") for row in text.split("\n")]
        numbers = [number for number, row in enumerate(stripped, line) if row.strip(mark + ' "')]
        rows = [stripped[number - line] for number in numbers]
        missing = [width - 1 - row.count(mark) for row in rows]
        if min(missing, default=0) >= 0:
            fill = mark + "nan"
            rows = [
                (row.replace(mark * 2, fill + mark).replace(mark * 2, fill + mark) if mark * 2 in row else row)
                + fill * count
                for row, count in zip(rows, missing, strict=True)
            ]
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
                table = np.loadtxt(rows, dtype, None, mark, usecols=used, quotechar='"', ndmin=1)
                # A quote that is not closed would swallow the lines after it.
                if len(table) == len(rows):
                    return table, numbers
        return np.array([self._record(at, lines[at - line], used, dtype) for at in numbers], dtype), numbers

    def _record(self, line: int, text: str, used: list[int], dtype: np.dtype[Any]) -> tuple[Any, ...]:
        cells = split(text, self._separator)
        if len(cells) > len(self.labels):
            raise self.error(line, f"it has {len(cells)} cells under {len(self.labels)} column names. {AS_EXPORTED}")
        taken = iter(cells[column] or "nan" if column < len(cells) else "nan" for column in used)
        record: list[Any] = [[self.number(line, next(taken)) for _ in range(dtype[0].shape[0])]]
        for field, cell in enumerate(taken, 1):
            kind = dtype[field].kind
            record.append(self.number(line, cell) if kind == "f" else cell.encode() if kind == "S" else cell)
        return tuple(record)

    def _dates(self, cells: Any, numbers: Sequence[int]) -> Floats:
        if re.match(rb"\s*\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d", cells[0]):
            with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
                # Cast straight from bytes, a long column with one bad date crashes numpy.
                dates = np.array(cells.tolist(), "M8[us]")
                return np.where(np.isnat(dates), np.nan, dates.astype(np.int64) / 1e6)
        stamps = np.full(len(cells), np.nan)
        for row, (self._line, raw) in enumerate(zip(numbers, cells.tolist(), strict=True)):
            if (cell := raw.decode(errors="replace").strip()) not in ("", "nan"):
                fraction = _FRACTION.search(cell)
                stamps[row] = self._second_of(_FRACTION.sub("", cell)) + (
                    float("." + fraction[0][1:]) if fraction else 0
                )
        return stamps

    def _whole_second(self, cell: str) -> float:
        if re.fullmatch(r"\d+:\d\d", cell):
            raise self.error(self._line, f"the time {cell!r} has lost its date and hour. {AS_EXPORTED}")
        if as_number(cell) is not None or (stamp := self.moment(self._line, cell)) is None:
            raise self.error(self._line, f"{cell!r} is not a time. {AS_EXPORTED}")
        return stamp


def clock_of_date(cell: str) -> Clock:
    return Clock.UNIX if _ZONE.search(cell) else Clock.LOCAL


def _meant(notes: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Programs write 0 where there is no marker."""
    texts = {text for _, text in notes}
    meant = {text: text.strip() for text in texts if text.strip() not in ("", "nan") and as_number(text) != 0}
    meant |= {text: f"{number:.15g}" for text in meant if (number := as_number(text)) is not None}
    return [(row, meant[text]) for row, text in notes if text in meant]
