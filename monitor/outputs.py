"""Estimates on standard output and in a file, as JSON Lines and CSV."""

import contextlib
import csv
import io
import itertools
import logging
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import orjson

from ..devices.errors import MonitorError
from ..devices.session.recorder import Recorder
from ..models.estimate import EMOTIONS, QUADRANTS, Estimate

log = logging.getLogger(__name__)

Output = Callable[[Sequence[Estimate]], None]
"""Takes the estimates of one tick or block, and has passed them on when it returns."""
Classes = Mapping[str, Sequence[str]]
"""Those of each modality's model."""
ClassesOf = Callable[[str], Sequence[str]]
"""Those of the model with an id."""


def json_lines(file: BinaryIO, classes: Classes | None = None) -> Output:
    def write(estimates: Sequence[Estimate]) -> None:
        file.write(b"".join([orjson.dumps(estimate, option=orjson.OPT_APPEND_NEWLINE) for estimate in estimates]))
        file.flush()

    return write


def comma_separated(file: BinaryIO, classes: Classes) -> Output:
    """A column for each value, named by its path in the JSON. What is not known is an empty cell."""
    started = False

    def write(estimates: Sequence[Estimate]) -> None:
        nonlocal started
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        if not started and estimates:
            started = True
            writer.writerow(_header(estimates[0], classes))
        writer.writerows(_row(estimate, classes) for estimate in estimates)
        file.write(text.getvalue().encode())
        file.flush()

    return write


FORMATS = {".jsonl": json_lines, ".csv": comma_separated}
_READING = ("status", "reason", "quality", "model", "caveat", "arousal", "valence")


def _header(estimate: Estimate, classes: Classes) -> list[str]:
    names = ["schema", "person", "time", "elapsed", "arousal", "valence", "confidence"]
    names += [f"quadrants.{name}" for name in QUADRANTS] + [f"emotions.{name}" for name in EMOTIONS]
    for modality, reading in estimate.modalities.items():
        own = [*_READING, *(f"classes.{name}" for name in classes[modality])]
        own += [f"measures.{name}" for name in reading.measures]
        names += [f"{modality}.{name}" for name in own]
    return [_inert(name) for name in names]


def _row(estimate: Estimate, classes: Classes) -> list[object]:
    row: list[object] = [estimate.schema, _inert(estimate.person), estimate.time, estimate.elapsed]
    row += estimate.arousal, estimate.valence, estimate.confidence
    row += map((estimate.quadrants or {}).get, QUADRANTS)
    row += map((estimate.emotions or {}).get, EMOTIONS)
    for modality, reading in estimate.modalities.items():
        row += reading.status, reading.reason, reading.quality, reading.model, _inert(reading.caveat)
        row += reading.arousal, reading.valence
        row += map((reading.classes or {}).get, classes[modality])
        row += reading.measures.values()
    return row


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def check_target(path: Path, suffixes: Sequence[str], overwrite: bool) -> None:
    """Refuse, before any work is done, a file that cannot or should not be written."""
    if path.suffix.lower() not in suffixes:
        raise MonitorError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise MonitorError(f"{path} is not a file in an existing folder. Make the folder, or choose another name.")
    if path.exists() and not overwrite:
        raise MonitorError(f"{path} exists. Choose another name, or add --overwrite.")


@contextlib.contextmanager
def opened(
    out: Path | None, overwrite: bool, classes_of: ClassesOf, lasting: bool, recorder: Recorder | None = None
) -> Generator[Output]:
    """Standard output, and the file `out`. A run that is `lasting` cannot be repeated, and outlives that file."""
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(to_file(out, overwrite, classes_of)) if out else None
        if sys.stdout.isatty():
            from .view import live_view

            screen = stack.enter_context(live_view(recorder))
        else:
            screen = json_lines(sys.stdout.buffer)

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
def to_file(path: Path, overwrite: bool, classes_of: ClassesOf) -> Generator[Output]:
    """The file is opened with the first estimate after a sample, so a run that cannot start destroys nothing.

    A CSV file has no columns for the classes that a swap brings, so a further file takes over.
    """
    waiting: list[Estimate] = []
    output: Output | None = None
    columns: Classes = {}
    suffix, files = path.suffix.lower(), list[BinaryIO]()

    def write(estimates: Sequence[Estimate]) -> None:
        nonlocal output, columns
        if output is None:
            waiting.extend(estimates)
            if not waiting[-1].elapsed:
                return
            estimates = waiting
        classes = {name: classes_of(reading.model) for name, reading in estimates[-1].modalities.items()}
        if output is None or (suffix == ".csv" and any(set(classes[name]) - set(columns[name]) for name in classes)):
            target = _unused(path) if files else path
            files.append(target.open("wb" if overwrite and target is path else "xb"))
            output, columns = FORMATS[suffix](files[-1], classes), classes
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
