"""Numbers and dates in text tables, as devices write them and as spreadsheets save them again."""

import contextlib
import io
import math
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from . import lines
from .errors import MonitorError

QUOTED_DECIMAL_COMMA = re.compile(r'"(\s*[-+]?\d+),(\d+\s*)"')
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
AS_EXPORTED = "Use the file as it was exported, before another program saved it."

Row = tuple[int, list[str]]
"""A line's number and its cells."""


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
    """A short file with a known number of columns."""

    def __init__(self, name: str, data: bytes, columns: int) -> None:
        super().__init__(name)
        self._data, self._columns = data, columns

    def rows(self) -> Iterator[Row]:
        return rows_in(lines.blocks(self.name, io.BytesIO(self._data)), self._columns)


def rows_in(blocks: Iterable[tuple[int, str]], columns: int) -> Iterator[Row]:
    """The lines that are not empty. Knowing the number of columns is what tells a decimal comma from a separator."""
    for first, text in blocks:
        for number, line in enumerate(text.split("\n"), first):
            if line.strip() == '""':
                line = "nan"  # As pandas and Python's csv write a missing value that is alone in its row.
            elif '"' in line:
                line = QUOTED_DECIMAL_COMMA.sub(r"\1.\2", line).replace('"', "")
            if line := line.strip(",;\t| \xa0"):
                yield number, [cell.strip() for cell in line.split(separator_in(line, columns))]


def separator_in(text: str, columns: int) -> str:
    return next((mark for mark in ";\t|" if mark in text), ";" if columns == 1 else ",")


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
        return {parse(cell, dayfirst=order, default=datetime(1970, 1, 1), tzinfos=_offset_s) for order in orders}
    except ValueError, ArithmeticError:
        return set()


def _offset_s(zone: str | None, offset_s: int | None) -> int | None:
    """A zone's abbreviation, such as CST, does not fix its offset."""
    if zone and offset_s is None:
        raise ValueError(zone)
    return offset_s
