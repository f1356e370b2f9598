"""Label files: a table of conditions, a table of spans, or a FaceReader log. Each is known by its header."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ...devices import lines
from ...devices.errors import MonitorError
from ...devices.formats.sheet import separator_of
from ...devices.limits import MAX_LABEL_FILE_BYTES
from ...devices.session.conditions import Condition
from ...devices.table import Cells, as_number

_TITLE_LINES = 60
_NAMES = {
    "marker": "markers trigger code",
    "label": "labels class emotion",
    "name": "condition",
    "start": "start_s from from_s onset begin start_time",
    "end": "end_s to to_s stop end_time",
    "seconds": "duration duration_s length",
    "person": "participant subject",
}
_STANDARD = {word: name for name, words in _NAMES.items() for word in words.split()}
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_EXPECTED = (
    "A table of conditions has the columns marker and label. A table of spans has start, end or seconds, and label or "
    "valence and arousal. A FaceReader log has Video Time."
)

Row = dict[str, str]
"""The filled cells, by the standard names of their columns."""


@dataclass(frozen=True)
class LabelFile:
    path: Path
    columns: list[str]
    _header_line: int
    _separator: str

    @classmethod
    def open(cls, path: Path) -> LabelFile:
        if not path.is_file() or path.stat().st_size > MAX_LABEL_FILE_BYTES:
            raise MonitorError(f"{path} is not a file, or is over {MAX_LABEL_FILE_BYTES // 10**6} MB.")
        for number, line in zip(range(1, _TITLE_LINES + 1), _lines(path), strict=False):
            if "\0" in line:
                break
            separator = separator_of(line)
            columns = [_standard(cell) for cell in next(csv.reader([line], delimiter=separator), ())]
            if _kind(columns):
                if twice := next((name for name in columns if name and columns.count(name) > 1), None):
                    raise MonitorError(f"{path}, line {number}: two columns mean {twice!r}. Remove or rename one.")
                return cls(path, columns, number, separator)
        raise MonitorError(f"{path} has no header that is known. {_EXPECTED}")

    @property
    def kind(self) -> str:
        return _kind(self.columns)

    @property
    def cells(self) -> Cells:
        return Cells(str(self.path))

    def rows(self) -> Iterator[tuple[int, Row]]:
        """With the numbers of their lines."""
        reader = csv.reader(_lines(self.path, self._header_line), delimiter=self._separator, skipinitialspace=True)
        try:
            for cells in reader:
                line = self._header_line + reader.line_num
                if any(cell.strip() for cell in cells[len(self.columns) :]):
                    raise self.cells.error(
                        line, "it has more cells than the header. Quote those that hold a separator."
                    )
                pairs = zip(self.columns, map(str.strip, cells), strict=False)
                row = {name: cell for name, cell in pairs if name and cell}
                if row and [*map(_standard, row.values())] != [*row]:
                    yield line, row
        except csv.Error as error:
            raise self.cells.error(self._header_line + reader.line_num, f"it cannot be read ({error}).") from error

    def seconds(self, line: int, cell: str) -> float:
        """From a number, or from H:MM:SS."""
        if match := _CLOCK.fullmatch(cell):
            if match[1] is None:
                raise self.cells.error(line, f"{cell!r} could be hours or minutes. Write seconds, or H:MM:SS.")
            return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3].replace(",", "."))
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise self.cells.error(line, f"the comma in {cell!r} may separate thousands. Leave it out, or use a point.")
        number = as_number(cell.removesuffix("s").strip())
        if number is None or not abs(number) < 1e11:
            raise self.cells.error(line, f"{cell[:40]!r} is not a number of seconds, or H:MM:SS.")
        return number

    def conditions(self) -> list[Condition]:
        found: list[Condition] = []
        for line, row in self.rows():
            fields: dict[str, object] = {name: row[name] for name in Condition.model_fields if name in row}
            # Beside a marker, the end is one too.
            fields |= {"until": row["end"]} if "end" in row else {}
            fields |= {"seconds": self.seconds(line, row["seconds"])} if "seconds" in row else {}
            fields |= {"label": row["name"]} if "label" not in self.columns and "name" in row else {}
            try:
                found.append(Condition.model_validate(fields))
            except ValidationError as error:
                problem = error.errors()[0]
                cause = problem["msg"].removeprefix("Value error, ").lower()
                raise self.cells.error(line, f"{' '.join(map(str, problem['loc'])) or 'it'}: {cause}.") from error
        return found


def _lines(path: Path, skipped: int = 0) -> Iterator[str]:
    try:
        for _, text in lines.blocks(str(path), path.open("rb"), skipped, "strict"):
            yield from io.StringIO(text)
    except UnicodeDecodeError as error:
        raise MonitorError(f"{path} is not text in UTF-8. In a spreadsheet, save it as CSV UTF-8.") from error


def _standard(cell: str) -> str:
    word = re.sub(r"[\W_]+", "_", re.sub(r"[(\[]s(ec(onds)?)?[)\]]", "", cell.casefold())).strip("_")
    return _STANDARD.get(word, word)


def _kind(columns: list[str]) -> str:
    named = {"label", "name"} & {*columns}
    if "video_time" in columns:
        return "facereader"
    if "start" in columns and {"end", "seconds"} & {*columns} and (named or {"valence", "arousal"} & {*columns}):
        return "spans"
    return "conditions" if "marker" in columns and named else ""
