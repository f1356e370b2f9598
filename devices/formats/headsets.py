"""Reads the text exports of muselsl, Mind Monitor, EmotivPRO and the OpenBCI GUI, and plain tables of electrodes."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..electrodes import ULTRACORTEX, standard_name
from ..errors import MonitorError
from ..events import Chunk, Floats, Mark
from ..limits import MAX_RATE_HZ
from ..table import as_number
from .channels import SLOWEST_EEG_HZ, Channel, Choice, choose
from .grid import Stamped, evened
from .recorded import Hints, Recorded, check_rate, with_marks
from .sheet import Sheet, first_lines, separator_of, split

log = logging.getLogger(__name__)


class _Program(NamedTuple):
    device: str
    usual_hz: tuple[float, ...]
    too_slow: str = "Export the raw signal, with times in seconds."


_MUSELSL = _Program("Muse", (256.0, 220.0, 500.0))
_MIND_MONITOR = _MUSELSL._replace(
    too_slow='Mind Monitor keeps one sample a second by default: set its Recording Interval to "Constant", '
    "and record again."
)
_EMOTIV = _Program("Emotiv", (128.0, 256.0))
_OPENBCI = _Program("OpenBCI", (125.0, 200.0, 250.0, 1000.0, 1600.0))
_PLAIN = _Program("EEG table", (100.0, 128.0, 160.0, 200.0, 250.0, 256.0, 500.0, 512.0, 1000.0, 1024.0, 2048.0))

_EPOC = {"AF3", "AF4", "F3", "F4", "F7", "F8", "FC5", "FC6", "O1", "O2", "P7", "P8", "T7", "T8"}
_TIME = r"time([ _]?stamps?)?([ _]*[(\[]?(s|sec|seconds|ms)[)\]]?)?"
_NOTES = r"elements|markers?\d*|marker channel|markervalueint"
_EXG = re.compile(r"exg channel (\d{1,6})", re.IGNORECASE)
_UNIT = re.compile(r"(.*?)\s*(?:[(\[](.*)[)\]])?")
_RATE = re.compile(r"sampl(?:e|ing) rate\W*(?:\w+_[\d.]+\W+)*?(?:eeg_)?(\d+(?:[.,]\d+)?)", re.IGNORECASE)
_NO_SIGNAL = re.compile(rf"{_TIME}|{_NOTES}|.*\baux\b.*|", re.IGNORECASE)


def recognises(path: Path, head: bytes) -> bool:
    return _sheet(path, head) is not None


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    sheet = _sheet(path, head)
    assert sheet is not None
    program = _program(sheet)
    labels = _openbci_labels(sheet, hints) if program is _OPENBCI else dict(enumerate(sheet.labels))
    columns = [column for column, label in labels.items() if not _NO_SIGNAL.fullmatch(label)]
    # The rate is not known yet, and must rule out no channel.
    channels = [
        Channel(name, MAX_RATE_HZ, unit) for name, unit in (_name_and_unit(labels[column]) for column in columns)
    ]
    # The other columns of a headset's export are its motion, contact and band powers.
    choices = choose(
        path, channels, program.device, only_eeg=program is not _PLAIN, quiet=program not in (_MUSELSL, _PLAIN)
    )
    time, marks = sheet.column(_TIME), list[Mark]()
    wanted = [columns[column] for choice in choices for column in choice.columns]
    samples = _samples(sheet, wanted, time, program is _EMOTIV, marks)
    declared = _RATE.search(sheet.title)
    declared_hz = as_number(declared[1]) if declared else None
    if time is None:
        rate_hz, blocks = _counted(path, samples, hints.rate_hz or declared_hz, choices[0])
    else:
        rate_hz, blocks = evened(str(path), samples, declared_hz, program.usual_hz)
    if rate_hz < SLOWEST_EEG_HZ:
        raise MonitorError(f"{path} has {rate_hz:.3g} rows a second, which is too few for EEG. {program.too_slow}")
    events = with_marks(_chunks(blocks, [choice.at(rate_hz) for choice in choices]), marks)
    return Recorded(frozenset(choice.stream.kind for choice in choices), sheet.clock(time), events)


def _name_and_unit(label: str) -> tuple[str, str]:
    match = _UNIT.fullmatch(label)
    return (match[1], match[2] or "") if match else (label, "")


def _sheet(path: Path, head: bytes) -> Sheet | None:
    return Sheet.find(path, head, _likeness) or _old_openbci(path, first_lines(head))


def _likeness(cells: list[str]) -> int:
    """How many of a line's cells could head a headset's export. One electrode alone could be anything."""
    electrodes = sum(bool(standard_name(_name_and_unit(cell)[0]) or _EXG.fullmatch(cell)) for cell in cells)
    timed = any(re.fullmatch(_TIME, cell, re.IGNORECASE) for cell in cells)
    own = sum(bool(re.fullmatch(r"timestamps|delta_tp9|(pow|pm|mot|cq)\..*", cell, re.IGNORECASE)) for cell in cells)
    return electrodes + own if electrodes > 1 or timed else 0


def _old_openbci(path: Path, lines: list[str]) -> Sheet | None:
    """Before version 5 the GUI wrote no header: an index, the channels, three of motion, and up to two times."""
    title = next((at for at, line in enumerate(lines) if "%openbci" in line.lower()), len(lines))
    at = next((at for at in range(title, len(lines)) if re.match(r'\s*"?\d', lines[at])), None)
    if at is None:
        return None
    cells = split(lines[at], separator_of(lines[at]))
    clock = next((column for column, cell in enumerate(cells) if ":" in cell), len(cells))
    declared = re.search(r"number of channels = (\d{1,6})", "\n".join(lines[:at]), re.IGNORECASE)
    count = min(int(declared[1]), clock - 1) if declared else clock - 4
    labels = [f"EXG Channel {column - 1}" if 0 < column <= count else "" for column in range(len(cells))]
    if clock > count + 7 or (not declared and count not in (4, 8, 16)):
        raise MonitorError(
            f"{path}, line {at + 1}: these {len(cells)} cells fit no OpenBCI board. "
            "If commas are its decimal marks, replace them with points."
        )
    unix = len(cells) > clock + 1 and (as_number(cells[clock + 1]) or 0) > 1e9
    if clock < len(cells):
        labels[clock + unix] = "Timestamp"
    return Sheet(path, lines, at, labels, separator_of(lines[at]))


def _program(sheet: Sheet) -> _Program:
    if sheet.column(_EXG.pattern) is not None:
        return _OPENBCI
    if sheet.column(r"(raw|delta)_tp9") is not None:
        return _MIND_MONITOR
    electrodes = {standard_name(label) for label in sheet.labels} - {None}
    if sheet.column(r"eeg\.counter|(pow|pm|mot|cq)\..*") is not None or "eeg_" in sheet.title or electrodes == _EPOC:
        return _EMOTIV
    return (
        _MUSELSL if sheet.column("timestamps") is not None and electrodes <= {"TP9", "AF7", "AF8", "TP10"} else _PLAIN
    )


def _openbci_labels(sheet: Sheet, hints: Hints) -> dict[int, str]:
    """The electrode of each column that has a signal."""
    numbered = sorted((int(match[1]), at) for at, label in enumerate(sheet.labels) if (match := _EXG.fullmatch(label)))
    names = [f"EXG Channel {number}" for number, _ in numbered]
    if hints.electrodes:
        names = hints.named(names, sheet.path)
    else:
        names = [ULTRACORTEX[number] if number < len(ULTRACORTEX) else "" for number, _ in numbered]
        log.warning(
            "%s does not say where its electrodes were, so the OpenBCI GUI's default is taken: %s. "
            "If yours were elsewhere, list them with --electrodes.",
            sheet.path,
            ",".join(filter(None, names)),
        )
    return {at: name for (_, at), name in zip(numbered, names, strict=True)}


def _samples(sheet: Sheet, columns: list[int], time: int | None, sparse: bool, marks: list[Mark]) -> Iterator[Stamped]:
    """Adds to `marks` as it goes. An empty row is no sample if it has a note, or if the file is `sparse`."""
    for stamps, values, notes in sheet.blocks(columns, time, None if time is None else sheet.column(_NOTES)):
        marks += [Mark(float(stamps[row]), text) for row, text in notes if np.isfinite(stamps[row])]
        rows = np.arange(len(values)) if sparse and time is not None else np.array([row for row, _ in notes], int)
        rows = rows[np.isnan(values[rows, 0])]
        if len(empty := rows[np.isnan(values[rows]).all(1)]):
            stamps, values = np.delete(stamps, empty), np.delete(values, empty, 0)
        yield stamps, values


def _counted(
    path: Path, samples: Iterator[Stamped], known_hz: float | None, eeg: Choice
) -> tuple[float, Iterator[Stamped]]:
    """The rate and the samples of a table without times."""
    first = next(samples, None)
    if first is None:
        raise MonitorError(f"{path} holds no samples.")
    if known_hz is None and set(eeg.stream.electrodes) == _EPOC and _ends_at_a_third(first[1]):
        known_hz = 128.0
        log.warning(
            "%s has no times. Its electrodes and bandwidth are those of an Emotiv EPOC at 128 Hz, which is taken. "
            "If that is wrong, give --sample-rate.",
            path,
        )
    if known_hz is None:
        raise MonitorError(f"{path} has no times and names no sampling rate. Give it, as in --sample-rate 128.")
    check_rate(path, known_hz)

    def blocks(rate_hz: float) -> Iterator[Stamped]:
        done = 0
        for _, values in chain([first], samples):
            yield np.arange(done, done + len(values), dtype=np.float64) / rate_hz, values
            done += len(values)

    return known_hz, blocks(known_hz)


def _ends_at_a_third(values: Floats) -> bool:
    """An EPOC passes up to 43 Hz. That edge lies at a third of 128 Hz, and at a sixth of its other rate."""
    seconds = np.nan_to_num(values[: min(len(values), 1024) // 128 * 128]).reshape(-1, 128, values.shape[1])
    if len(seconds) < 2:
        return False
    spectra = np.abs(np.fft.rfft((seconds - seconds.mean(1, keepdims=True)) * np.hanning(128)[:, None], axis=1))
    level_db = 20 * np.log10(np.median(spectra, (0, 2)) + 1e-30)
    at_third, at_sixth = (
        level_db[32:40].mean() - level_db[52:60].mean(),
        level_db[16:20].mean() - level_db[26:30].mean(),
    )
    return bool(at_third > 8 and at_third > at_sixth + 5)


def _chunks(blocks: Iterable[Stamped], choices: list[Choice]) -> Iterator[Chunk]:
    for times, values in blocks:
        at = 0
        for choice in choices:
            yield Chunk(choice.stream, times, choice.convert(values[:, at : at + len(choice.columns)]))
            at += len(choice.columns)
