"""Cards and scores on standard output."""

import sys
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import orjson
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..models.card import Score
from ..models.model import Model
from .terminal import printable


def print_json(value: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def print_models(models: Sequence[tuple[str, Model]]) -> None:
    table = Table("name", "gives", "caveat", "terms", box=box.SIMPLE_HEAD, leading=1)
    for name, model in models:
        header = model.header
        gives = ", ".join((*header.classes, *header.axes))
        cells = f"{name}\n{model.id}", gives, header.card.caveat, header.card.terms
        table.add_row(*(Text(printable(cell)) for cell in cells))
    _console().print(table, "For a model's data, limits and scores, run: wer-monitor models NAME")


def print_card(model: Model) -> None:
    card = model.header.card
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold")
    grid.add_column(overflow="fold")
    rows = {
        "model": [model.id, str(model.path)],
        "gives": [", ".join((*model.header.classes, *model.header.axes))],
        "caveat": [card.caveat],
        "terms": [card.terms],
        "data": [f"{source.name}, {source.people} people: {source.credit}; {source.terms}" for source in card.sources],
        "scored on": card.devices,
        "limits": [f"- {limit}" for limit in card.limits],
        "method": [card.method],
    }
    for name, lines in rows.items():
        grid.add_row(name, Text(printable("\n".join(lines))))
    _console().print(grid, "")
    print_scores(card.scores, as_json=False)


def print_scores(scores: Sequence[Score], as_json: bool, **beside: object) -> None:
    """What stands `beside` them is for the JSON alone."""
    if as_json:
        print_json({"scores": [score.model_dump() for score in scores], **beside})
        return
    for dataset, some in groupby(scores, key=lambda score: score.dataset):
        table = Table(Text(printable(dataset)).markup, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1))
        for name in ("score", "95% interval", "chance", "logistic", "coverage", "people"):
            table.add_column(name, justify="right", no_wrap=True)
        for score in some:
            name = score.metric if score.condition == "as recorded" else f"{score.metric}, {score.condition}"
            table.add_row(
                Text(printable(name)),
                f"{score.value:.3f}",
                "{:.3f}-{:.3f}".format(*score.interval) if score.interval else "",
                "" if score.chance is None else f"{score.chance:.2f}",
                "" if score.logistic is None else f"{score.logistic:.3f}",
                f"{score.coverage:.1%}",
                str(score.people),
            )
        _console().print(table)


def print_spans(title: str, spans: Sequence[Any], remarks: Sequence[str]) -> None:
    table = Table("from s", "to s", "label", "name", "valence", "arousal", "given by", box=box.SIMPLE_HEAD)
    for span in sorted(spans, key=lambda span: span.start_s):
        rated = ("" if value is None else f"{value:+.2f}" for value in (span.valence, span.arousal))
        cells = f"{span.start_s:.1f}", f"{span.end_s:.1f}", span.label, span.name, *rated, span.origin
        table.add_row(*(Text(printable(cell)) for cell in cells))
    for part in (title, table if spans else "It has no labelled spans.", *remarks):
        _console().print(Text(printable(part)) if isinstance(part, str) else part)


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else 120)
