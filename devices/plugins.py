"""Devices and samples that come from other people's code, and are checked before anything trusts them."""

import contextlib
import math
from collections.abc import Callable, Collection, Generator, Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from importlib.metadata import EntryPoint, entry_points

import numpy as np
from numpy.typing import ArrayLike

from . import audio
from .electrodes import NAMES
from .errors import MonitorError
from .events import Chunk, Kind, Stream
from .limits import MAX_RATE_HZ
from .link import Link, RouteError, Sender

GROUP = "wer_monitor.devices"


@dataclass(frozen=True)
class Plugin:
    """What an entry point in the group `wer_monitor.devices` names. The entry point's name is its profile."""

    kinds: Collection[Kind]
    """What its devices measure."""
    find: Callable[[], Iterable[Sender]]
    """Looks, for a second or two at most, for those that are in reach."""


@cache
def installed() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=GROUP)}


def load(name: str) -> Plugin:
    with _guarded(name):
        if not isinstance(plugin := installed()[name].load(), Plugin):
            raise TypeError(f"{installed()[name].value} is not a wer_monitor.monitor.Plugin")
    return plugin


def find(name: str) -> list[Sender]:
    with _guarded(name):
        return [replace(one, route=name, listen=partial(_listen, name, one)) for one in load(name).find()]


def checked(stream: Stream, times: ArrayLike, values: ArrayLike) -> Chunk | None:
    """A copy, or None if it has no sample. What is not finite becomes NaN."""
    if type(stream.electrodes) is not tuple:
        stream = replace(stream, electrodes=tuple(stream.electrodes))
    _check_stream(stream)
    try:
        stamps, rows = np.array(times, float, ndmin=1), np.array(values, float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise MonitorError(f"The times and values of {stream.kind} must be numbers.") from error
    if not (stamps.size or rows.size):
        return None
    rows = rows[:, None] if rows.ndim == stream.channels == 1 else rows
    if stamps.ndim != 1 or rows.shape != (len(stamps), stream.channels):
        raise MonitorError(
            f"{stream.kind} has {stamps.size} times and values of the shape {rows.shape}. "
            f"Give a row of {stream.channels} for each time."
        )
    least_s = float(np.minimum.reduce(stamps[1:] - stamps[:-1], initial=math.inf))
    if not (least_s >= 0 and math.isfinite(stamps.item(-1) - stamps.item(0))):
        raise MonitorError(f"The times of {stream.kind} must be finite, and must not run backwards.")
    if stream.rate_hz and len(stamps) > 4 and least_s * stream.rate_hz > 1.5:
        raise MonitorError(
            f"{stream.kind} is declared at {stream.rate_hz:g} Hz, but its times are {least_s:g} apart at least. "
            "Give them in seconds, and the stream's true rate."
        )
    rows[np.isinf(rows)] = np.nan
    return Chunk(stream, stamps, rows)


@lru_cache(256)
def _check_stream(stream: Stream) -> None:
    kind, electrodes = stream.kind, stream.electrodes
    if not any(kind is known for known in Kind):
        raise MonitorError(f"A stream's kind is one of: {', '.join(f'Kind.{known.name}' for known in Kind)}.")
    if not (0 < stream.rate_hz <= MAX_RATE_HZ if kind is not Kind.BEATS else stream.rate_hz == 0):
        raise MonitorError(f"A stream has a rate of up to {MAX_RATE_HZ:,} Hz, and beats alone have the rate 0.")
    if kind is Kind.AUDIO and stream.rate_hz != audio.RATE_HZ:
        raise MonitorError(f"Sound must come at {audio.RATE_HZ} Hz. Resample it, for one with soxr.")
    if bool(electrodes) != (kind is Kind.EEG) or len({*electrodes} & {*NAMES}) < len(electrodes):
        raise MonitorError("EEG, and nothing else, has electrodes: each once, and spelled as Fp1, Cz or T7 are.")


@contextlib.contextmanager
def _guarded(name: str) -> Generator[None]:
    """Whatever goes wrong in another package closes its own route, and ends no measurement."""
    try:
        yield
    except RouteError:
        raise
    except Exception as error:
        cause = str(error).rstrip(".") if isinstance(error, MonitorError) else repr(error)
        raise RouteError(f"the package that adds {name} has failed: {cause}") from error


def _listen(name: str, sender: Sender, link: Link) -> None:
    with _guarded(name):
        link.check = checked
        sender.listen(link)
        if link.wanted():
            raise RouteError("it has stopped sending")
