"""Cards and scores on standard output."""

import sys
from collections.abc import Mapping, Sequence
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
        print_json({**beside, "scores": [score.model_dump() for score in scores]})
        return
    for dataset, some in groupby(scores, key=lambda score: score.dataset):
        table = _table(dataset, ("score", "95% interval", "chance", "logistic", "coverage", "people"))
        for score in some:
            name = score.metric if score.condition == "as recorded" else f"{score.metric}, {score.condition}"
            table.add_row(
                Text(printable(name)),
                f"{score.value:.3f}",
                _interval(score.interval),
                "" if score.chance is None else f"{score.chance:.2f}",
                _cell(score.logistic),
                f"{score.coverage:.1%}",
                str(score.people),
            )
        _console().print(table)


def print_summary(summary: Mapping[str, Any], scores: Sequence[Score], skipped: Sequence[str]) -> None:
    """The rows of a card, and last, where the eye rests, the task's own figures."""
    print_scores(scores, as_json=False)
    for name, some in (*summary["datasets"].items(), ("all" if summary["datasets"] else "", summary)):
        heading = f"{name + ': ' if name else ''}{some['people']} people, {some['windows']:,} scored"
        table = _table(heading, ("score", "95% interval", "chance", "logistic"))
        for key, interval in some["intervals"].items():
            cells = _cell(some[key]), _interval(interval), _cell(some["chance"][key]), _cell(some["logistic"][key])
            table.add_row(_heading(key), *cells)
        _console().print(table)
    classes = ", ".join(summary["confusion"])
    _print_lines([f"Task {summary['task']} ({classes}); {summary['condition']}; {summary['method']}.", *skipped])


def print_results(tables: Sequence[Any], skipped: Sequence[str]) -> None:
    """An experiment's. The first column has its interval, and so has a gain."""
    for result in tables:
        wide = [key for at, key in enumerate(result.columns) if at == 0 or key == "gain"]
        table = _table(
            "", [_heading(key).replace(" ", "\n") + "\n(95% interval)" * (key in wide) for key in result.columns]
        )
        for row in result.rows:
            intervals = {key: _interval(row.get("intervals", {}).get(key)) for key in wide}
            cells = (
                _cell(row.get(key)) + (f" ({intervals[key]})" if intervals.get(key) else "") for key in result.columns
            )
            table.add_row(Text(printable(row["name"])), *cells)
        _print_lines([result.title])
        _console(160).print(table)
    _print_lines(skipped)


def _table(heading: str, columns: Sequence[str]) -> Table:
    table = Table(Text(printable(heading)).markup, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1))
    for name in columns:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def _heading(key: str) -> str:
    return key.replace("_", " ").replace("auc", "AUC").replace("f1", "F1")


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _interval(ends: Sequence[float] | None) -> str:
    return ("{:.3f}-{:.3f}" if ends[0] >= 0 else "{:.3f} to {:.3f}").format(*ends) if ends else ""


def _print_lines(lines: Sequence[str]) -> None:
    for line in lines:
        _console().print(Text(printable(line)))


def print_spans(title: str, spans: Sequence[Any], remarks: Sequence[str]) -> None:
    table = Table("from s", "to s", "label", "name", "valence", "arousal", "given by", box=box.SIMPLE_HEAD)
    for span in sorted(spans, key=lambda span: span.start_s):
        rated = ("" if value is None else f"{value:+.2f}" for value in (span.valence, span.arousal))
        cells = f"{span.start_s:.1f}", f"{span.end_s:.1f}", span.label, span.name, *rated, span.origin
        table.add_row(*(Text(printable(cell)) for cell in cells))
    for part in (title, table if spans else "It has no labelled spans.", *remarks):
        _console().print(Text(printable(part)) if isinstance(part, str) else part)


def print_checks(checks: Sequence[Any]) -> None:
    grid, styles = Table.grid(padding=(0, 2)), {"ok": "green", "missing": "yellow", "broken": "bold red"}
    for overflow in ("ignore", "ignore", "fold"):
        grid.add_column(overflow=overflow, no_wrap=overflow == "ignore")
    for check in checks:
        grid.add_row(
            Text(check.state, styles[check.state]), Text(printable(check.name)), Text(printable(check.finding))
        )
    _console().print(grid)


def _console(width: int = 120) -> Console:
    return Console(width=None if sys.stdout.isatty() else width)
