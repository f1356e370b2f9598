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

from ..events import Floats
from ..table import AS_EXPORTED, QUOTED_DECIMAL_COMMA, Cells, as_number
from .recorded import EARLIEST_UNIX, Clock

_BLOCK_CHARS = 2**19
_TITLE_LINES = 60
_FRACTION = re.compile(r"(?<=:\d\d)[.,]\d+")
_ZONE = re.compile(r":\d\d([.,]\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)$")


class Rows(NamedTuple):
    stamps: Floats
    """In seconds: (n,). NaN where there is none."""
    values: Floats
    """(n, columns)."""
    notes: list[tuple[int, str]]
    """The row and the text of each filled cell in the column of notes."""


def first_lines(head: bytes) -> list[str]:
    """Of a file that is text."""
    return [] if b"\0" in head else re.split(r"\r\n|\r|\n", head.decode("utf-8-sig", "replace"))[:_TITLE_LINES]


def separator_of(line: str) -> str:
    return max(";\t|", key=line.count) if re.search(r"[;\t|]", line) else ","


def split(line: str, separator: str) -> list[str]:
    """The cells, without the empty ones at the end."""
    cells = [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


class Sheet(Cells):
    """The rows past line `after`, whose columns are `labels`."""

    def __init__(self, path: Path, head: list[str], after: int, labels: Sequence[str], separator: str) -> None:
        super().__init__(str(path))
        self.path, self.labels, self._after, self._separator = path, list(labels), after, separator
        self.title = "\n".join(head[:after])
        self._head = [cells for line in head[after:] if (cells := split(line, separator))]
        self._second_of = lru_cache(8)(self._whole_second)
        self._line = after

    @classmethod
    def find(cls, path: Path, head: bytes, score: Callable[[list[str]], int]) -> Sheet | None:
        """The table under the first of the lines whose cells score highest as a header, if any scores."""
        lines = first_lines(head)
        headers = [split(line, separator_of(line)) for line in lines]
        scores = [score(cells) for cells in headers]
        if not any(scores):
            return None
        at = scores.index(max(scores))
        return cls(path, lines, at + 1, headers[at], separator_of(lines[at]))

    @property
    def is_empty(self) -> bool:
        return not self._head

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
        for line, lines in self._lines():
            table, numbers = self._parse(line, lines, used, np.dtype(fields))
            if not len(table):
                continue
            if time is None:
                stamps = np.full(len(table), np.nan)
            else:
                stamps = self._dates(table["time"], numbers) if first is None else table["time"] * unit_s
            if by_day and (known := np.isfinite(stamps)).any():
                # A time of day starts again at midnight.
                following = np.concatenate(([latest or stamps[known][0]], stamps[known]))
                stamps[known] = np.unwrap(following, period=86_400)[1:]
                latest = float(stamps[known][-1])
            values = np.ascontiguousarray(table["values"])
            values[np.isinf(values)] = np.nan
            yield Rows(stamps, values, [] if notes is None else _filled(table["note"]))

    def _first_time(self, time: int | None) -> str:
        cells = (row[time] for row in self._head if time is not None and time < len(row))
        return next((cell for cell in cells if not re.fullmatch(r"[+-]?(nan|inf(inity)?)?", cell.lower())), "0")

    def _lines(self) -> Iterator[tuple[int, list[str]]]:
        """The number of a block's first line, and its lines."""
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for _ in range(self._after):
                file.readline()
            line, before = self._after + 1, list[str]()
            while lines := file.readlines(_BLOCK_CHARS):
                if not lines[-1].endswith("\n") and self._is_cut(lines[-1], [*before, *lines[-200:-1]]):
                    lines.pop()
                yield line, lines
                line, before = line + len(lines), lines[-200:]

    def _is_cut(self, last: str, before: list[str]) -> bool:
        """A last line without an end is whole if it has as many cells, and as long a last one, as others."""
        shapes = [
            (line.count(self._separator), len(line.rstrip("\n").rpartition(self._separator)[2]))
            for line in (*before, last)
            if line.strip() or line is last
        ]
        cells, length = shapes.pop()
        usual = Counter(count for count, _ in shapes).most_common(1)[0][0] if shapes else len(self.labels) - 1
        return cells < usual or length < min((size for count, size in shapes if count == cells), default=0)

    def _parse(self, line: int, lines: list[str], used: list[int], dtype: np.dtype[Any]) -> tuple[Any, Sequence[int]]:
        """A record for each row, and its line's number. Each way is slower than the one before, and takes more."""
        mark, width = self._separator, len(self.labels)
        counts = [text.count(mark) for text in lines]
        if counts and max(used) <= min(counts) <= max(counts) < width + lines[0].endswith(mark + "\n"):
            with contextlib.suppress(ValueError):
                return _load(lines, mark, used, dtype), range(line, line + len(lines))
        text = "".join(lines)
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
            with contextlib.suppress(ValueError):
                return _load(rows, mark, used, dtype), numbers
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


def _load(lines: list[str], separator: str, used: list[int], dtype: np.dtype[Any]) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return np.loadtxt(lines, dtype, None, separator, usecols=used, quotechar='"', ndmin=1)


def _filled(cells: Any) -> list[tuple[int, str]]:
    """Programs write 0 where there is no marker."""
    texts: list[str] = cells.tolist()
    meant = {text: text.strip() for text in set(texts) if text.strip() not in ("", "nan") and as_number(text) != 0}
    meant |= {text: f"{number:.15g}" for text in meant if (number := as_number(text)) is not None}
    return [(row, meant[text]) for row, text in enumerate(texts) if text in meant] if meant else []
