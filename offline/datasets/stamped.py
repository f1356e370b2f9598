"""Reads any table of stamped rows, as it was published or as a spreadsheet saved it."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...devices.formats.sheet import first_lines, separator_of, split
from ...devices.table import AS_EXPORTED, Cells, as_number


def read(file: Path, needed: Sequence[str]) -> Any:
    """A pandas frame, with its columns' names in lower case."""
    import pandas

    lib: Any = pandas
    with file.open("rb") as opened:
        lines = first_lines(opened.read(2**16))
    headers = (
        at for at, line in enumerate(lines) if line and {*map(str.lower, split(line, separator_of(line)))} >= {*needed}
    )
    if (at := next(headers, None)) is None:
        raise MonitorError(f"{file} has no header with {', '.join(needed)}. Use the published file.")
    try:
        with warnings.catch_warnings(action="error", category=lib.errors.ParserWarning):
            frame = lib.read_csv(
                file, sep=separator_of(lines[at]), skiprows=at, skipinitialspace=True, index_col=False,
                encoding_errors="replace", low_memory=False,
            )  # fmt: skip
    except (ValueError, lib.errors.ParserWarning) as error:
        raise MonitorError(
            f"{file} has rows that do not fit its header ({str(error).strip()}). {AS_EXPORTED}"
        ) from error
    frame = frame.rename(columns=lambda name: str(name).strip().lower())  # pyright: ignore[reportUnknownLambdaType, reportUnknownArgumentType]
    if frame.columns.has_duplicates:
        raise MonitorError(f"{file} has two columns of one name. {AS_EXPORTED}")
    return frame.loc[:, ~frame.columns.str.startswith("unnamed:")].dropna(how="all")


def numbers(frame: Any, column: str, file: Path) -> Floats:
    if (values := _as_numbers(frame[column])) is None:
        text = next(text for text in frame[column].dropna() if as_number(str(text)) is None)
        raise MonitorError(f"{file}: {str(text)[:40]!r} under {column} is not a number. {AS_EXPORTED}")
    return values


def seconds(frame: Any, column: str, file: Path) -> Floats:
    """Unix seconds, from milliseconds. NaN for a row that has none."""
    values = numbers(frame, column, file)
    plausible = (values > 1e12) & (values < 1e13)
    if len(values) and not plausible.any():
        raise MonitorError(f"{file}: its {column} is not in Unix milliseconds. {AS_EXPORTED}")
    if len(values) > 1 and not (values % 10**6).any():
        raise Cells(str(file)).error(2, f"its {column} has been rounded. {AS_EXPORTED}")
    return np.where(plausible, values / 1000, np.nan)


def series_of(frame: Any) -> dict[str, Any]:
    """Each column as numbers if it is, and otherwise as text."""
    given = {name: (_as_numbers(frame[name]), frame[name]) for name in frame.columns if frame[name].notna().any()}
    return {
        name: cells.fillna("").to_numpy(str) if values is None else values for name, (values, cells) in given.items()
    }


def _as_numbers(cells: Any) -> Floats | None:
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float)
    meant = {
        text: {"true": 1.0, "false": 0.0}.get(str(text).lower(), as_number(str(text)))
        for text in cells.dropna().unique()
    }
    return None if None in meant.values() else cells.map(meant).to_numpy(float)
