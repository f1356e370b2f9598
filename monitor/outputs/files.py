"""Estimates on standard output and in a file, as JSON Lines and CSV."""

import contextlib
import csv
import io
import itertools
import logging
import sys
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import orjson

from ...devices.session.recorder import Recorder
from ...models.columns import ClassesOf, Columns, inert
from ...models.estimate import Estimate
from . import Output

log = logging.getLogger(__name__)


def json_line(estimate: Estimate) -> bytes:
    return orjson.dumps(estimate, option=orjson.OPT_APPEND_NEWLINE)


def json_lines(file: BinaryIO, columns: Columns | None = None) -> Output:
    def write(estimates: Sequence[Estimate]) -> None:
        file.write(b"".join(map(json_line, estimates)))
        file.flush()

    return write


def comma_separated(file: BinaryIO, columns: Columns) -> Output:
    """What is not known is an empty cell."""
    header = [[*map(inert, columns.names)]]

    def write(estimates: Sequence[Estimate]) -> None:
        rows, text = [*map(columns.row, estimates)], io.StringIO()
        for row, at in itertools.product(rows, columns.texts):
            row[at] = row[at] and inert(row[at])
        csv.writer(text, lineterminator="\n").writerows(header + rows)
        header.clear()
        file.write(text.getvalue().encode())
        file.flush()

    return write


FORMATS = {".jsonl": json_lines, ".csv": comma_separated}


@contextlib.contextmanager
def opened(
    out: Path | None,
    overwrite: bool,
    columns: Columns,
    classes_of: ClassesOf,
    lasting: bool,
    recorders: Mapping[str, Recorder | None],
    pipe: Output | None = None,
) -> Generator[Output]:
    """Standard output, and the file `out`. A run that is `lasting` cannot be repeated, and outlives that file.

    Without `pipe`, a standard output that is no terminal makes the run wait for its reader.
    """
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(to_file(out, overwrite, columns, classes_of)) if out else None
        if sys.stdout.isatty():
            from .view import live_view

            screen = stack.enter_context(live_view(recorders))
        else:
            screen = pipe or json_lines(sys.stdout.buffer)

        def write(estimates: Sequence[Estimate]) -> None:
            nonlocal file
            try:
                if file:
                    file(estimates)
            except OSError as error:
                if not lasting:
                    raise
                file = None
                log.error("WRITING TO %s HAS STOPPED (%s). The monitor goes on.", out, error.strerror)
            screen(estimates)

        yield write


@contextlib.contextmanager
def to_file(path: Path, overwrite: bool, columns: Columns, classes_of: ClassesOf) -> Generator[Output]:
    """The file is opened with the first estimate after a sample, so a run that cannot start destroys nothing.

    A CSV file has no columns for the classes that a swap brings, so a further file takes over.
    """
    waiting: list[Estimate] = []
    output: Output | None = None
    suffix, files = path.suffix.lower(), list[BinaryIO]()

    def write(estimates: Sequence[Estimate]) -> None:
        nonlocal output, columns
        if output is None:
            waiting.extend(estimates)
            if not waiting[-1].elapsed:
                return
            estimates = waiting
        wider = columns.widened(estimates[-1].modalities.items(), classes_of)
        if output is None or (suffix == ".csv" and wider is not columns):
            target = _unused(path) if files else path
            files.append(target.open("wb" if overwrite and target is path else "xb"))
            output, columns = FORMATS[suffix](files[-1], wider), wider
            if target is not path:
                log.warning("The new model has other classes, so the estimates go on in %s.", target)
        output(estimates)

    try:
        yield write
    finally:
        for file in files:
            # Each write is flushed, so whatever fails here has been reported.
            with contextlib.suppress(OSError):
                file.close()


def _unused(path: Path) -> Path:
    return next(
        other for number in itertools.count(2) if not (other := path.with_stem(f"{path.stem}-{number}")).exists()
    )
