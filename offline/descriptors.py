"""Reads any table of stamped rows, and describes the windows before given moments without knowing what it means."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..devices.errors import MonitorError
from ..devices.events import Floats
from ..devices.formats.sheet import first_lines, separator_of, split
from ..devices.table import AS_EXPORTED, Cells, as_number

_OF_NUMBERS = ("mean", "deviation", "skew", "lowest", "highest", "change", "roughness")
_STATE = re.compile(r"[A-Z][A-Z_]{1,39}")
"""How a phone names its states, such as IN_VEHICLE. Names of people, apps and places are only ever counted."""
_MOST_STATES = 16
_COUNT = "count"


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


def describe(
    table: str, times: Floats, series: Mapping[str, Any], ends: Floats, lengths_s: Sequence[int], events: bool
) -> dict[str, Floats]:
    """A value at each of `ends`, from no row at or after it. The rows of `events` are counted too."""
    order, found = times.argsort(kind="stable"), dict[str, Floats]()
    times = times[order]
    stops = times.searchsorted(ends)
    for length_s in lengths_s if events else ():
        found[f"{table}.{_COUNT}_{length_s}s"] = np.log1p(stops - times.searchsorted(ends - length_s))
    for column, values in series.items():
        values = values[order]
        known = values != "" if values.dtype.kind == "U" else np.isfinite(values)
        own, values = times.compress(known), values[known]
        names, measure = _of_text(values) if values.dtype.kind == "U" else (_OF_NUMBERS, partial(_of_numbers, values))
        for length_s in lengths_s:
            parts = map(slice, own.searchsorted(ends - length_s), own.searchsorted(ends), strict=True)
            rows = np.array([measure(part) if part.stop > part.start else [*map(absent, names)] for part in parts])
            found |= {f"{table}.{column}.{name}_{length_s}s": row for name, row in zip(names, rows.T, strict=True)}
    return found


def absent(name: str) -> float:
    """What a descriptor is where there are no rows."""
    return 0.0 if name.rpartition(".")[2].startswith(_COUNT) else np.nan


def _as_numbers(cells: Any) -> Floats | None:
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float)
    meant = {
        text: {"true": 1.0, "false": 0.0}.get(str(text).lower(), as_number(str(text)))
        for text in cells.dropna().unique()
    }
    return None if None in meant.values() else cells.map(meant).to_numpy(float)


def _of_numbers(series: Floats, part: slice) -> list[float]:
    values = series[part]
    centred = values - values.mean()
    deviation = float(np.sqrt(centred @ centred / len(values)))
    skew = float((centred * centred) @ centred / len(values) / deviation**3) if deviation > 1e-9 else 0.0
    roughness = float(np.abs(np.diff(values)).sum() / max(1, len(values) - 1))
    # Byte counts and durations span many orders of magnitude.
    sizes = [values.mean(), deviation, skew, values.min(), values.max(), values[-1] - values[0], roughness]
    return np.arcsinh(sizes).tolist()


def _of_text(texts: Any) -> tuple[tuple[str, ...], Callable[[slice], list[float]]]:
    kinds, codes = np.unique(texts, return_inverse=True)
    states = [at for at, kind in enumerate(kinds.tolist()) if _STATE.fullmatch(kind)]
    states = states if len(states) <= _MOST_STATES else []

    def measure(part: slice) -> list[float]:
        counts = np.bincount(codes[part], minlength=len(kinds))
        shares = counts[counts > 0] / counts.sum()
        totals = np.array([len(shares), np.count_nonzero(np.diff(codes[part])), *counts[states]])
        return [float(-shares @ np.log(shares)), *np.log1p(totals).tolist()]

    return (
        "entropy",
        f"{_COUNT}_of_kinds",
        f"{_COUNT}_of_changes",
        *(f"{_COUNT}_{kinds[at]}" for at in states),
    ), measure
