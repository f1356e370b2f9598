"""What the licensed EEG sets share: MATLAB files with a trial for each video that a person watched."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Chunk, Floats, Kind, SetBaseline, Stream
from ...models.card import Source
from ...models.ratings import Scale, on_axis
from ..recording import Recording, Span
from ..skipping import skip

EPOC = ("AF3", "F7", "F3", "FC5", "T7", "P7", "O1", "O2", "P8", "T8", "FC6", "F4", "F8", "AF4")
RATE_HZ = 128.0
_PAUSE_S = 25
"""The trials were cut apart. After this long, no feature of one holds samples of another."""


@dataclass(frozen=True)
class Trial:
    samples: Mapping[Stream, Floats]
    spans: Sequence[Span]
    """From the trial's own start."""


def variables(file: Path, *names: str) -> list[Any]:
    """Structures become dictionaries, and cells lists or arrays of objects."""
    import scipy.io

    lib: Any = scipy.io
    try:
        found = lib.loadmat(file, variable_names=names, simplify_cells=True, verify_compressed_data_integrity=False)
    except NotImplementedError as error:
        raise MonitorError(
            f"{file} was saved again as MATLAB 7.3. Use the published file, or save it as -v7."
        ) from error
    except (ValueError, TypeError, IndexError, OSError, zlib.error, lib.matlab.MatReadError) as error:
        raise MonitorError(f"{file} is damaged or not a MATLAB file ({error}). Download it again.") from error
    if missing := [name for name in names if name not in found]:
        raise MonitorError(f"{file} has no {missing[0]}. The published file has {', '.join(names)}.")
    return [found[name] for name in names]


def table(value: Any, shape: tuple[int | None, ...], what: str) -> Floats:
    """None in `shape` is any length."""
    expected = " x ".join(str(size or "samples") for size in shape)
    try:
        values = np.array(value, np.float32, ndmin=len(shape))
    except (ValueError, TypeError) as error:
        raise MonitorError(f"{what} is not {expected} numbers. Use the published file.") from error
    if values.ndim != len(shape) or any(size not in (None, own) for size, own in zip(shape, values.shape, strict=True)):
        found = " x ".join(map(str, values.shape))
        raise MonitorError(f"{what} is {found}, where the published file has {expected}. Use that file.")
    # Single precision halves the gigabytes that these sets take.
    return cast("Floats", np.where(np.isfinite(values), values, np.nan))


def rated(start_s: float, end_s: float, valence: float, arousal: float, scale: Scale, what: str) -> list[Span]:
    if math.isnan(valence + arousal):
        skip(what, "it has no rating")
        return []
    try:
        axes = {"valence": on_axis("valence", valence, scale), "arousal": on_axis("arousal", arousal, scale)}
    except MonitorError as error:
        raise MonitorError(f"{what} is rated outside {scale[0]:g} to {scale[1]:g}. Use the published file.") from error
    return [Span(start_s, end_s, "", valence=axes["valence"], arousal=axes["arousal"], origin="rating")]


def joined(source: Source, person: str, trials: Sequence[Trial], rest_s: float | None = None) -> list[Recording]:
    """One after another. With `rest_s`, the start of the first is the person's baseline, and they stay in order.

    Otherwise each person's are shuffled: the files sort them by video, so a trial's place would tell its label.
    """
    name, chunks, spans, start_s = f"{source.name}/{person}", list[Chunk](), list[Span](), 0.0
    if not rest_s:
        order = np.random.default_rng(zlib.crc32(name.encode())).permutation(len(trials)).tolist()
        trials = [trials[at] for at in order]
    for trial in trials:
        own = [Chunk.regular(stream, start_s, values) for stream, values in trial.samples.items()]
        length_s = next(len(chunk.times) / chunk.stream.rate_hz for chunk in own if chunk.stream.kind is Kind.EEG)
        chunks += [chunk for chunk in own if np.isfinite(chunk.values).any()]
        spans += [
            replace(span, start_s=start_s + span.start_s, end_s=start_s + min(span.end_s, length_s))
            for span in trial.spans
            if span.start_s < length_s
        ]
        start_s += math.ceil(length_s) + _PAUSE_S
    if not chunks:
        skip(name, "none of its trials has EEG")
        return []
    rest = SetBaseline(0, rest_s) if rest_s else None
    return [Recording(source.name, name, name, tuple(chunks), tuple(spans), rest, seated=True)]


def has_signal(eeg: Floats, what: str) -> bool:
    if not (there := bool(np.nan_to_num(eeg).any())):
        skip(what, "its EEG is empty")
    return there


def one_each(files: Sequence[Path]) -> list[Path]:
    """In order of their names, which must differ."""
    by_name: dict[str, Path] = {}
    for file in sorted(files):
        if (other := by_name.setdefault(file.name.lower(), file)) != file:
            raise MonitorError(f"{other} and {file} are of one person. Keep one of them in that folder.")
    return [by_name[name] for name in sorted(by_name)]
