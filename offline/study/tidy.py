"""A study as three tables, each with a row for an observation and a column for a variable."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from ...devices.home import private_folder, write_private
from ...models.columns import inert
from ...models.recorded import given
from . import means
from .findings import conditions_of
from .visit import Visit

_lib: Any = pandas
_EVENTS = {"elapsed": float, "duration": float, "kind": "string", "text": "string", "valence": float, "arousal": float}
_CONDITIONS = {"condition": "string", "measure": "string", "mean": float, "windows": int, "windows_inside": int}


def write(study: Sequence[Visit], files: Mapping[str, Path]) -> None:
    tables = {"estimates": estimates_of, "events": events_of, "conditions": _conditions}
    for name, file in files.items():
        frame = _lib.concat([_headed(tables[name](visit), visit) for visit in study], ignore_index=True)
        content = frame.to_parquet(index=False) if file.suffix.lower() == ".parquet" else as_text(frame)
        write_private(private_folder(file.parent) / file.name, content)


def as_text(frame: Any, **options: Any) -> bytes:
    """Users' text stays text in a spreadsheet."""
    texts = {name: frame[name].map(inert, na_action="ignore") for name in frame.select_dtypes("string")}
    return frame.assign(**texts).rename(columns=inert).to_csv(index=False, lineterminator="\n", **options).encode()


def estimates_of(visit: Visit) -> Any:
    """With each tick's condition, and for each output whether its window lies wholly inside that."""
    frame = visit.columns.frame(one for some in given(visit.session, quiet=True) for one in some if one.elapsed)
    elapsed_s, names = frame["elapsed"].to_numpy(), np.full(len(frame), None)
    inside = {name: np.zeros(len(frame), bool) for name in ("inside", *(f"{one}.inside" for one in visit.states))}
    for block in visit.blocks:
        names[(elapsed_s > block.start_s) & (elapsed_s <= block.end_s + 1e-3)] = block.name
        for name, rows in inside.items():
            rows |= visit.inside(block, name, elapsed_s)
    added = _lib.DataFrame({"condition": _lib.array(names, "string"), **inside}).convert_dtypes()
    return _lib.concat(
        [frame[["time", "elapsed"]], added, frame.drop(columns=["schema", "person", "time", "elapsed"])], axis=1
    )


def events_of(visit: Visit) -> Any:
    blocks = [
        (round(one.start_s, 3), round(one.length_s, 3), "condition", one.name, None, None) for one in visit.blocks
    ]
    others = [(one.elapsed_s, 0.0, *one[1:]) for one in visit.happenings]
    return _typed(sorted(blocks + others, key=lambda row: row[0]), _EVENTS)


def _conditions(visit: Visit) -> Any:
    def rows() -> Iterator[tuple[object, ...]]:
        for condition in conditions_of([visit]):
            for series in visit.series:
                values = np.concatenate(visit.within(condition, series))
                yield condition, series, means.known_mean([values]), np.isfinite(values).sum(), len(values)

    return _typed([*rows()], _CONDITIONS).round(6)


def _typed(rows: Sequence[Sequence[object]], types: Mapping[str, object]) -> Any:
    return _lib.DataFrame(rows, columns=[*types], dtype=object).astype(types)


def _headed(frame: Any, visit: Visit) -> Any:
    for name, text in (("session", visit.name), ("person", visit.person)):
        frame.insert(0, name, _lib.array([text] * len(frame), "string"))
    return frame
