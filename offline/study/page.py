"""Writes a report as one page that loads nothing and runs nothing."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ...devices.home import private_folder, write_private
from ...models.features import Status
from ...models.model import AXES
from .. import drawing
from . import charts, methods
from .findings import MOST_MARKERS, SERIES, Findings, conditions_of, series_of
from .visit import BY_MARKER, Visit

_MOST_LISTED = 200
_TROUBLES = (Status.NO_SIGNAL, Status.POOR_SIGNAL)


def write(study: Sequence[Visit], found: Findings, out: Path, folder: Path) -> None:
    names = conditions_of(study)
    drawings = {f"timeline-{number}": charts.timeline(visit, names) for number, visit in enumerate(study, 1)}
    if any(level.mean is not None for level in found.conditions if level.series in AXES):
        drawings["conditions"] = charts.conditions(found.conditions, len(found.people) > 1)
    if found.markers:
        drawings["markers"] = charts.markers(found.markers)
    figures = {name: drawing.rendered(draw, [".svg"])[".svg"] for name, draw in drawings.items()}
    environment: Any = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"clock": _clock, "figure": _figure, "counted": methods.counted}
    page = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8")).render(
        study=study,
        found=found,
        conditions=names,
        by_marker=any(block.origin == BY_MARKER for visit in study for block in visit.blocks),
        series={name: SERIES[name] for name in series_of(study)},
        figures={name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for name, svg in figures.items()},
        caveats=sorted({caveat for visit in study for caveat in visit.caveats}),
        terms=sorted({f"{name}: {one.card.terms}" for visit in study for name, one in visit.models.items()}),
        methods=methods.paragraph(study),
        quality=_quality,
        most_listed=_MOST_LISTED,
        most_markers=MOST_MARKERS,
    )
    # Those of an earlier report would pass for this one's.
    for old in (*private_folder(folder).glob("timeline-*.svg"), folder / "conditions.svg", folder / "markers.svg"):
        old.unlink(missing_ok=True)
    for name, content in figures.items():
        write_private(folder / f"{name}.svg", content)
    write_private(out, page.encode(errors="replace"))


def _quality(visit: Visit) -> Iterator[dict[str, Any]]:
    for modality, states in visit.states.items():
        shares = Counter[str]()
        for (status, _), seconds in states.items():
            shares[status] += seconds
        troubles = (reason for (status, reason), _ in states.most_common() if status in _TROUBLES)
        qualities = visit.series[f"{modality}.quality"]
        yield {
            "modality": modality,
            "shares": [shares[status] / states.total() for status in Status],
            "quality": float(np.nanmean(qualities[qualities > 0])) if (qualities > 0).any() else None,
            "trouble": next(troubles, ""),
        }


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(abs(seconds)), 60)
    return f"{'−' * (seconds <= -1)}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _figure(value: float | None, interval: tuple[float, float] | None = None, series: str = "") -> str:
    def number(one: float) -> str:
        digits = 1 if series.endswith("bpm") else 2
        return f"{round(one, digits) + 0.0:.{digits}f}".replace("-", "−")

    if value is None:
        return "none"
    return number(value) + (f" ({number(interval[0])} to {number(interval[1])})" if interval else "")
