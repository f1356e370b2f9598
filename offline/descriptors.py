"""Describes the windows of a table before given moments, without knowing what its columns mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..devices.events import Floats

_OF_NUMBERS = ("mean", "deviation", "skew", "lowest", "highest", "change", "roughness")
_STATE = re.compile(r"[A-Z][A-Z_]{1,39}")
"""How a phone names its states, such as IN_VEHICLE. Names of people, apps and places are only ever counted."""
_MOST_STATES = 16
_COUNT = "count"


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
