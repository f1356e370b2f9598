"""K-EmoPhone: a week of a wristband and a phone, with answers about valence and arousal at random times."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...models.card import Source
from ...models.features import Features, Signal, Status
from .. import descriptors, jobs
from ..recording import Recording
from ..skipping import skip
from ..wearable.labels import CLASSES
from ..wearable.windows import View
from . import stamped

SOURCE = Source(
    name="k-emophone",
    credit="Kang et al., Scientific Data 10, 2023, doi:10.1038/s41597-023-02248-2",
    terms="its data use agreement",
    commercial=False,
)
LAYOUT = "EsmResponse.csv beside Sensor/P01/HR.csv"

FEWEST_ANSWERS = 35
WINDOWS_S = (30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600)
_COLUMNS = ("pcode", "responsetime", "scheduledtime", "valence", "arousal")
_BAND = {
    "acceleration": ("x", "y", "z"),
    "eda": ("resistance",),
    "hr": ("bpm",),
    "rri": ("interval",),
    "skintemperature": ("temperature",),
}
_PERIODIC = (*_BAND, "stepcount", "calorie", "distance", "ultraviolet", "ambientlight")
"""The number of their rows tells only for how long the band has been worn."""
_COUNTER = re.compile(r"total.+|.+today")
_NO_CONTACT_KOHM = 340_330
_CORNERS = np.array([[CLASSES.index(name) for name in row] for row in (("sadness", "calm"), ("stress", "excitement"))])
"""By whether arousal is high, and whether valence is."""


def load(root: Path) -> list[Recording]:
    if _answers_file(root):
        raise MonitorError(
            f"{root} is K-EmoPhone, whose features span hours of a phone's use, which the monitor does not have. "
            "Give it alone, to `evaluate wearable` without --model or --test, or to `experiment`."
        )
    return []


def is_at(root: Path) -> bool:
    return root.is_dir() and _answers_file(root) is not None


def views(root: Path) -> list[View]:
    """A window for each scheduled answer of the people who gave enough of them. High means above 0."""
    answers, people = _answers(root), list[tuple[str, Floats]]()
    tables: dict[str, list[Path]] = {}
    for file in sorted(root.rglob("[Pp][0-9]*/[!.~]*.[Cc][Ss][Vv]")):
        own = tables.setdefault(file.parent.name.upper(), [])
        if own and own[0].parent != file.parent:
            raise MonitorError(f"{own[0].parent} and {file.parent} are of one person. Keep one of them in that folder.")
        own.append(file)
    arguments: list[tuple[Any, ...]] = []
    for person, rows in sorted(answers.items()):
        files = tables.get(person, [])
        if len(rows) < FEWEST_ANSWERS:
            skip(
                f"{SOURCE.name}/{person}",
                f"it has {len(rows)} scheduled answers, and the paper asks for {FEWEST_ANSWERS}",
            )
        elif not files:
            skip(f"{SOURCE.name}/{person}", f"it has no tables in Sensor/{person}")
        else:
            if not {file.stem.lower() for file in files} & {*_BAND}:
                skip(f"The band of {SOURCE.name}/{person}", "it has none of its tables, so the phone's serve alone")
            people.append((person, rows))
            arguments.append(({file: _digest(file) for file in files}, rows[:, 0]))
    if not people:
        raise MonitorError(
            f"Nobody in {root} has {FEWEST_ANSWERS} scheduled answers and tables. It should have {LAYOUT}."
        )
    described = jobs.run("Computing features", _describe, arguments, local=True, cached=True)
    names = tuple(sorted({name for columns in described for name in columns}))
    return [_view(person, rows, columns, names) for (person, rows), columns in zip(people, described, strict=True)]


def _view(person: str, answers: Floats, columns: dict[str, Floats], names: Sequence[str]) -> View:
    count = len(answers)
    values = np.column_stack([columns.get(name, np.full(count, descriptors.absent(name))) for name in names])
    signals = [Signal(Status.OK if known else Status.NO_SIGNAL, None) for known in np.nan_to_num(values).any(1)]
    features = Features(answers[:, 0] - answers[0, 0], tuple(names), values, signals)
    labels = _CORNERS[(answers[:, 2] > 0).astype(int), (answers[:, 1] > 0).astype(int)]
    return View(f"{SOURCE.name}/{person}", SOURCE.name, "whole", features, labels)


def _answers_file(root: Path) -> Path | None:
    near = (file for depth in ("", "*/", "*/*/") for file in sorted(root.glob(f"{depth}[Ee]*")))
    return next((file for file in near if file.name.lower() == "esmresponse.csv"), None)


def _answers(root: Path) -> dict[str, Floats]:
    """Each person's scheduled ones, in order: Unix seconds, valence and arousal."""
    file = _answers_file(root)
    assert file
    frame = stamped.read(file, _COLUMNS)
    times = stamped.seconds(frame, "responsetime", file)
    ratings = np.column_stack([stamped.numbers(frame, axis, file) for axis in _COLUMNS[3:]])
    if len(bad := np.flatnonzero(~(np.abs(ratings) <= 3).all(1) | frame["pcode"].isna().to_numpy() | np.isnan(times))):
        raise MonitorError(
            f"{file}: row {bad[0] + 1} under the header lacks a pcode, a time in Unix milliseconds, or ratings from "
            "-3 to 3. Use the published file."
        )
    people = np.array([re.sub(r"\s", "", str(code)).upper() for code in frame["pcode"]])
    rows, scheduled = np.column_stack((times, ratings)), np.isfinite(stamped.numbers(frame, "scheduledtime", file))
    return {
        str(person): np.unique(rows.compress(scheduled & (people == person), 0), axis=0) for person in np.unique(people)
    }


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _describe(files: dict[Path, str], ends: Floats) -> dict[str, Floats]:
    found: dict[str, Floats] = {}
    for file in files:
        name = file.stem.lower()
        if file.stat().st_size < len("timestamp"):
            skip(file, "it is empty")
            continue
        frame = stamped.read(file, ("timestamp", *_BAND.get(name, ())))
        times = stamped.seconds(frame, "timestamp", file)
        if (unknown := np.isnan(times)).any():
            skip(f"Part of {file}", f"{unknown.sum()} of its {len(times)} rows have no time in Unix milliseconds")
        order = times.argsort(kind="stable")[: len(times) - unknown.sum()]
        frame, times = frame.iloc[order], times[order]
        series = _of_band(name, frame, file) if name in _BAND else _of_other(frame.drop(columns="timestamp"))
        found |= descriptors.describe(name, times, series, ends, WINDOWS_S, events=name not in _PERIODIC)
    return found


def _of_other(frame: Any) -> dict[str, Any]:
    """A running total would tell the time, so its steps are taken. It starts again each day."""
    return {
        column: np.diff(values, prepend=np.nan).clip(0)
        if _COUNTER.fullmatch(column) and values.dtype.kind == "f"
        else values
        for column, values in stamped.series_of(frame).items()
    }


def _of_band(name: str, frame: Any, file: Path) -> dict[str, Any]:
    series = {column: stamped.numbers(frame, column, file) for column in _BAND[name]}
    if name == "acceleration":
        return series | {"magnitude": np.linalg.norm(np.column_stack(list(series.values())), axis=1)}
    if name == "eda":
        kohm = series["resistance"]
        return {"log_us": np.log(1000 / np.where((kohm > 0) & (kohm < _NO_CONTACT_KOHM), kohm, np.nan))}
    return series
