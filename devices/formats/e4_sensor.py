"""One sensor's file of an E4 export: a row with the start time, a row with the rate, then the samples."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from .. import e4
from ..events import Floats, Stream
from ..table import AS_EXPORTED, Cells, as_number, rows_in, separator_in
from .e4_files import Member
from .plain import Plain
from .recorded import LATEST_UNIX, readable

log = logging.getLogger(__name__)

_TITLE_ROWS = 10
_YEAR_2000 = 946_684_800


@dataclass(frozen=True)
class Sensor:
    file: Member
    stream: Stream
    start: float
    rate_line: int

    @classmethod
    def of(cls, file: Member, stream: Stream) -> Sensor | None:
        """From its header. None if it has no samples."""
        cells, head = Cells(str(file)), list(islice(rows_in(file.blocks(), stream.channels), _TITLE_ROWS + 3))
        if not head:
            log.warning("%s is empty; going on without that sensor.", file)
            return None
        for index, (line, (cell, *others)) in enumerate(head[:-1][: _TITLE_ROWS + 1]):
            start = cells.moment(line, cell)
            rate_line, (rate_cell, *_) = head[index + 1]
            rate_hz = as_number(rate_cell)
            # A title may be a date too, but no rate follows it.
            if start is None or (as_number(cell) is None and (rate_hz is None or rate_hz > _YEAR_2000)):
                continue
            if index and start == stream.rate_hz:
                line, (cell, *_) = head[index - 1]
                raise cells.error(line, f"{cell[:40]!r} is not a start time. Use the file as it was exported.")
            if start < _YEAR_2000 and rate_hz == stream.rate_hz and {*others} - {cell}:
                raise cells.error(line, f"thousands separators have split the start time. {AS_EXPORTED}")
            if not 0 <= start < LATEST_UNIX or (start < _YEAR_2000 and rate_hz != stream.rate_hz):
                raise cells.error(
                    line,
                    f"expected the start time, then the rate ({stream.rate_hz:g}), but found {cell[:40]!r} and "
                    f"{rate_cell[:40]!r}. The two header rows are missing or damaged: use the file as it was exported.",
                )
            if rate_hz != stream.rate_hz:
                raise cells.error(
                    rate_line,
                    f"expected the rate {stream.rate_hz:g} but found {rate_cell[:40]!r}. "
                    "Use the file as it was exported.",
                )
            return cls(file, stream, start, rate_line) if head[index + 2 :] else None
        raise cells.error(head[0][0], "found no header with a start time and a rate. Use the file as it was exported.")


class Reading(Cells):
    """One pass through a sensor's samples, which counts what it has met so far."""

    def __init__(self, sensor: Sensor) -> None:
        super().__init__(str(sensor.file))
        self.sensor = sensor
        self.samples = self.empty_rows = self.first_empty_line = 0
        self._next_line = sensor.rate_line + 1
        self._marks: dict[str, int] = {}

    @property
    def end(self) -> float:
        return self.sensor.start + (self.samples - 1) / self.sensor.stream.rate_hz

    def blocks(self) -> Iterator[Floats]:
        """(rows, channels) each, in standard units."""
        for line, text in self.sensor.file.blocks(self.sensor.rate_line):
            values = self._at_once(line, text)
            values = self._cell_by_cell(line, text) if values is None else values
            if len(self._marks) > 1:
                raise self.error(
                    self._marks[","],
                    f"this has a comma where line {self._marks['.']} has a point, so one of them may separate "
                    f"thousands or columns. {AS_EXPORTED}",
                )
            self.samples += len(values)
            yield e4.in_standard_units(self.sensor.stream, readable(values))

    def _at_once(self, line: int, text: str) -> Floats | None:
        columns = self.sensor.stream.channels
        separator = separator_in(text, columns)
        if ((plain := Plain(text, separator)).widths != columns).any():
            return None
        try:
            values = plain.numbers(range(columns))
        except ValueError:
            return None
        if not np.isfinite(values).all():
            return None
        self._meet(line, len(values))
        for mark in ".,".replace(separator, ""):
            if (at := text.find(mark)) >= 0:
                self._marks.setdefault(mark, line + text.count("\n", 0, at))
        return values

    def _cell_by_cell(self, first: int, text: str) -> Floats:
        """This slower way takes every form, and knows the line at fault."""
        numbers, columns = list[float](), self.sensor.stream.channels
        for line, row in rows_in([(first, text)], columns):
            if len(row) != columns:
                raise self.error(line, f"expected {columns} value(s) but found {len(row)}. {AS_EXPORTED}")
            self._meet(line, 1)
            for cell in row:
                numbers.append(self.number(line, cell))
                if mark := "," if "," in cell else "." if "." in cell else "":
                    self._marks.setdefault(mark, line)
        return np.array(numbers).reshape(-1, columns)

    def _meet(self, line: int, rows: int) -> None:
        if line > self._next_line:
            self.empty_rows += line - self._next_line
            self.first_empty_line = self.first_empty_line or self._next_line
        self._next_line = line + rows
