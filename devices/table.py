"""Numbers and dates in text tables, as devices write them and as spreadsheets save them again."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from .errors import MonitorError
from .events import Floats

QUOTED_DECIMAL_COMMA = re.compile(r'"(\s*[-+]?\d+),(\d+\s*)"')
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
AS_EXPORTED = "Use the file as it was exported, before another program saved it."


class Cells:
    """Reads the cells of one file, and names the line of one that cannot be read."""

    def __init__(self, name: str) -> None:
        self.name = name

    def error(self, line: int, cause: str) -> MonitorError:
        return MonitorError(f"{self.name}, line {line}: {cause}")

    def number(self, line: int, cell: str) -> float:
        value = as_number(cell)
        if value is not None:
            return value
        if re.fullmatch(r"-?\d+([.,]\d+){2,}", cell):
            raise self.error(line, f"{cell!r} has thousands separators, which hide its decimal point. {AS_EXPORTED}")
        raise self.error(line, f"{cell[:40]!r} is not a number. {AS_EXPORTED}")

    def known_number(self, line: int, cell: str) -> float:
        if not math.isfinite(value := self.number(line, cell)):
            raise self.error(line, f"a value is needed where it says {cell!r}. {AS_EXPORTED}")
        return value

    def moment(self, line: int, cell: str) -> float | None:
        """Unix seconds from a number or a date (UTC unless it says otherwise); None if the cell is neither."""
        number = as_number(cell)
        if number is not None:
            if "e" in cell.lower() and len(re.sub(r"\D", "", cell.lower().partition("e")[0])) < 10:
                raise self.error(line, f"the time {cell!r} has been rounded. {AS_EXPORTED}")
            if 30_000 < number < 70_000:
                raise self.error(line, f"the time {cell!r} has become a spreadsheet's day number. {AS_EXPORTED}")
            return number if math.isfinite(number) else None
        readings = _dates(cell)
        if len(readings) > 1:
            raise self.error(line, f"in {cell!r} day and month could be either way round. Write it as YYYY-MM-DD.")
        if readings and cell.count(":") < 2:
            raise self.error(line, f"the time {cell!r} has lost its seconds. {AS_EXPORTED}")
        return next((date.replace(tzinfo=date.tzinfo or UTC).timestamp() for date in readings), None)


class Table(Cells):
    """A file with a known number of columns. Knowing it is what tells a decimal comma from a separator."""

    def __init__(self, name: str, data: bytes, columns: int) -> None:
        super().__init__(name)
        self.columns = columns
        self._data = data

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._data), "utf-8-sig", errors="replace")

    def rows(self, after: int = 0) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line past line `after` that is not empty."""
        for number, line in enumerate(islice(self._lines(), after, None), after + 1):
            if line.strip() == '""':
                line = "nan"  # As pandas and Python's csv write a missing value that is alone in its row.
            elif '"' in line:
                line = QUOTED_DECIMAL_COMMA.sub(r"\1.\2", line).replace('"', "")
            line = line.strip(",;\t| \xa0\n")
            if not line:
                continue
            separator = next((mark for mark in ";\t|" if mark in line), ";" if self.columns == 1 else ",")
            yield number, [cell.strip() for cell in line.split(separator)]

    def numbers(self, after: int) -> Floats:
        """Every row past line `after`: (rows, columns)."""
        with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
            values = np.loadtxt(self._lines(), skiprows=after, delimiter=",", comments=None, ndmin=2)
            if values.shape[1] == self.columns:
                return values
        # An untouched file has been read by now. This slower way takes the others, and knows the line at fault.
        cells: list[float] = []
        marks: dict[str, int] = {}
        for line, row in self.rows(after):
            if len(row) != self.columns:
                raise self.error(line, f"expected {self.columns} value(s) but found {len(row)}. {AS_EXPORTED}")
            for cell in row:
                cells.append(self.number(line, cell))
                if mark := "," if "," in cell else "." if "." in cell else "":
                    marks.setdefault(mark, line)
        if len(marks) > 1:
            raise self.error(
                marks[","],
                f"this has a comma where line {marks['.']} has a point, so one of them may separate thousands "
                f"or columns. {AS_EXPORTED}",
            )
        return np.array(cells).reshape(-1, self.columns)

    def empty_lines(self) -> list[int]:
        """The numbers of those that lie among the rows."""
        filled = [number for number, _ in self.rows()]
        return sorted(set(range(filled[0], filled[-1])) - set(filled))


def as_number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell.replace("−", "-"))
    except ValueError:
        return None


def _dates(cell: str) -> set[datetime]:
    """Each date and time that the text could mean."""
    if not re.search(r"\d:\d\d", cell):
        return set()
    with contextlib.suppress(ValueError):
        return {datetime.fromisoformat(cell)}
    from dateutil.parser import parse

    orders = (False,) if re.match(r"\d{4}", cell) else (False, True)
    try:
        return {parse(cell, dayfirst=order, default=datetime(1970, 1, 1)) for order in orders}
    except ValueError, OverflowError:
        return set()
