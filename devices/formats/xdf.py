"""Reads XDF, as LabRecorder writes it. Its streams are understood as they are when live."""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np

from ..errors import MonitorError
from ..events import Chunk, Floats, Ints, Kind, Mark, Stream
from ..markers import holds_markers, marker_text
from .channels import Size
from .grid import Stamped, beats, evened
from .recorded import EARLIEST_UNIX, Clock, Hints, Recorded, check_channels, in_order, merged
from .xdf_chunks import MAGIC, Batch, Track, batches, index

if TYPE_CHECKING:
    from ..lsl.publishers import Description, Layout

log = logging.getLogger(__name__)

_RESET_S = 1.0
_TWO_PEOPLE = "If they are two people's, give one of them `kind: ignore` under `streams:` in the config."


@dataclass
class _Source:
    """A stream, with its stamps on the recorder's clock or in Unix time."""

    path: Path
    track: Track
    description: Description
    shift_s: float = 0.0

    def __post_init__(self) -> None:
        self.name = f"{self.path} (stream {self.description.name!r})"
        samples = chain(self.batches(first_chunks=8), self.batches())
        self.first = next((float(stamps[0]) for stamps, _, _ in samples), None)

    @property
    def is_unix(self) -> bool:
        return (self.first or 0) > EARLIEST_UNIX

    def batches(self, first_chunks: int = 0) -> Iterator[Batch]:
        corrections = _Corrections(np.reshape(self.track.offsets, (-1, 3)))
        track = replace(self.track, chunks=self.track.chunks[: 2 * first_chunks]) if first_chunks else self.track
        for stamps, values, places in batches(self.path, track):
            yield corrections.apply(stamps, places) + self.shift_s, values, places


class _Corrections:
    """From a sender's clock to the recorder's: a line through the measured offsets between each two resets."""

    def __init__(self, table: Floats) -> None:
        self._places, self._times, values = table[(np.abs(table) < 1e15).all(1)].T
        resets = (np.diff(self._times) < -_RESET_S) | (np.abs(np.diff(values)) > _RESET_S)
        self._parts = np.concatenate(([0], resets.cumsum()))
        edges = np.flatnonzero(resets) + 1
        pairs = zip(np.split(self._times, edges), np.split(values, edges), strict=True)
        self._lines = np.array([_line(*pair) for pair in pairs if len(pair[0])])

    def apply(self, stamps: Floats, places: Ints) -> Floats:
        # Offsets are of LSL's clock. They say nothing of stamps that the sender took from another.
        if not len(self._times) or (stamps[0] > EARLIEST_UNIX) != (self._times[0] > EARLIEST_UNIX):
            return stamps
        part = 0
        if len(self._lines) > 1:
            after = self._places.searchsorted(places)
            before, after = np.maximum(after - 1, 0), np.minimum(after, len(self._times) - 1)
            nearer = np.abs(stamps - self._times[before]) <= np.abs(stamps - self._times[after])
            part = self._parts[np.where(nearer, before, after)]
        time, value, slope = self._lines[part].T
        return stamps + value + slope * (stamps - time)


def _line(times: Floats, values: Floats) -> tuple[float, float, float]:
    """A point and a slope, from medians, because single measurements can be far off."""
    half = len(times) // 2
    spans_s, rises_s = times[len(times) - half :] - times[:half], values[len(times) - half :] - values[:half]
    slope = float(np.median(rises_s / spans_s)) if half and spans_s.min() > 1 else 0.0
    return float(times[0]), float(np.median(values - slope * (times - times[0]))), slope


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(MAGIC)


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    from ..lsl.publishers import axis_of, layouts

    header, tracks = index(path)
    everything, refusals = list[_Source](), list[str]()
    for track in tracks:
        try:
            check_channels(f"The stream {track.info.findtext('name')!r}", track.channels)
        except MonitorError as error:
            refusals.append(str(error))
            continue
        everything.append(_Source(path, track, _describe(path, track, hints)))
    sources = [source for source in everything if source.first is not None]
    signals: list[tuple[_Source, Layout]] = []
    markers, axes, left_out = list[_Source](), dict[int, _Source](), list[str]()
    for source in sources:
        about = source.description
        ignored = any(
            one.kind == "ignore" and one.matches(about.name, about.type, about.source_id) for one in hints.streams
        )
        try:
            found = [] if source.track.dtype is None else layouts(about, hints.streams)
        except MonitorError as error:
            refusals.append(str(error))
            continue
        signals += [(source, layout) for layout in found]
        if found or ignored:
            continue
        if holds_markers(about.type, about.rate_hz, source.track.dtype is None):
            markers.append(source)
        elif source.track.dtype is not None and (axis := axis_of(about, hints.streams)) is not None:
            axes[axis] = source
        else:
            left_out.append(repr(about.name))
    if not signals:
        held = ", ".join(_summary(source) for source in everything) or "none"
        raise MonitorError("\n".join([f"{path} has no stream that can be used. It has: {held}.", *refusals]))
    notes = [f"these streams are left out: {', '.join(left_out)}."] if left_out else []
    for note in (*notes, *refusals, *(layout.note for _, layout in signals if layout.note)):
        log.warning("%s: %s", path, note)
    clock = _set_clock(path, header, sources, [source for source, _ in signals])
    parts: list[tuple[str, Iterable[Chunk | Mark]]] = [
        (source.name, _chunks(source, layout)) for source, layout in signals
    ]
    if len(axes) == 3:
        parts.append((axes[0].name, _acceleration([axes[axis] for axis in range(3)])))
    parts += [(source.name, _marks(source)) for source in markers]
    return Recorded(frozenset(layout.stream.kind for _, layout in signals), clock, merged(parts, _TWO_PEOPLE))


def _describe(path: Path, track: Track, hints: Hints) -> Description:
    from ..lsl.publishers import Description

    name, type_, source_id = ((track.info.findtext(tag) or "").strip() for tag in ("name", "type", "source_id"))
    channels = track.info.findall("desc/channels/channel")
    labels, units = (tuple((channel.findtext(tag) or "").strip() for channel in channels) for tag in ("label", "unit"))
    if hints.electrodes and type_.upper() == "EEG":
        labels = tuple(hints.named(labels if len(labels) == track.channels else [""] * track.channels, path))
    return Description(name, type_, source_id, track.rate_hz, track.channels, labels * any(labels), units * any(units))


def _summary(source: _Source) -> str:
    about = source.description
    content = ", ".join(about.labels[:8]) or f"{about.channels} unlabelled"
    return f"{about.name!r} (type {about.type!r}; {'no samples' if source.first is None else content})"


def _set_clock(path: Path, header: Element, sources: list[_Source], used: list[_Source]) -> Clock:
    """Shifts the streams that are on the recorder's clock to Unix time, where the file allows it."""
    unix, others = ([source for source in sources if source.is_unix is wanted] for wanted in (True, False))
    clock, shift_s = Clock.NONE, 0.0
    if unix:
        clock = Clock.UNIX
        if others:
            shift_s = _unix_minus_recorder(path, next((source for source in used if source.is_unix), unix[0]), others)
    else:
        with contextlib.suppress(ValueError, OverflowError):
            began = datetime.fromisoformat((header.findtext("datetime") or "").strip())
            shift_s = began.replace(tzinfo=began.tzinfo or UTC).timestamp() - min(one.first or 0 for one in used)
            clock = Clock.UNIX if began.tzinfo else Clock.LOCAL
    for source in others:
        source.shift_s = shift_s
    return clock


def _unix_minus_recorder(path: Path, unix: _Source, others: list[_Source]) -> float:
    """Chunks are written as they arrive, so neighbours in the file end at nearly the same moment."""
    busiest = max(others, key=lambda source: len(source.track.chunks))
    places, ends = _chunk_ends(unix)
    known_places, known = _chunk_ends(busiest)
    if busiest.track.rate_hz == 0 and len(busiest.track.offsets) > 2 * 3:
        known_places, times, offsets = np.reshape(busiest.track.offsets, (-1, 3)).T
        known = times + offsets
    among = (places > known_places[0]) & (places < known_places[-1])
    if among.sum() < 3:
        log.warning("%s has streams on two clocks that nothing in it links, so they start together.", path)
        return (unix.first or 0) - min(source.first or 0 for source in others)
    log.info("%s has streams on two clocks. Their order in the file aligns them, to about half a second.", path)
    return float(np.nanmedian(np.compress(among, ends - np.interp(places, known_places, known))))


def _chunk_ends(source: _Source) -> tuple[Floats, Floats]:
    """Each chunk's position, and its last stamp."""
    places, ends = list[Ints](), list[Floats]()
    for stamps, _, where in source.batches():
        last = np.flatnonzero(np.diff(where, append=-1))
        places.append(where[last])
        ends.append(stamps[last])
    return np.concatenate(places).astype(float), np.concatenate(ends)


def _chunks(source: _Source, layout: Layout) -> Iterator[Chunk]:
    blocks = ((stamps, layout.convert(values)) for stamps, values, _ in source.batches())
    if layout.stream.kind is Kind.BEATS:
        yield from (Chunk(layout.stream, *block) for block in beats(source.name, blocks))
        return
    rate_hz, even = evened(source.name, blocks, layout.stream.rate_hz)
    stream, size = replace(layout.stream, rate_hz=rate_hz), Size(source.name, layout.stream.kind)
    yield from (Chunk(stream, times, size.corrected(values)) for times, values in even)


def _acceleration(axes: list[_Source]) -> Iterator[Chunk]:
    """From a stream for each axis."""
    from ..lsl.publishers import make_of

    rate_hz = axes[0].track.rate_hz
    stream = Stream(Kind.ACCELERATION, rate_hz, make_of(axes[0].description).value)
    x, *others = (evened(axis.name, (batch[:2] for batch in axis.batches()), rate_hz)[1] for axis in axes)
    held = [next(blocks) for blocks in others]
    for times, values in x:
        held = [_reaching(times, *pair) for pair in zip(held, others, strict=True)]
        columns = (np.interp(times, known, some[:, 0], np.nan, np.nan) for known, some in held)
        yield Chunk(stream, times, np.column_stack([values, *columns]))


def _reaching(times: Floats, held: Stamped, blocks: Iterator[Stamped]) -> Stamped:
    """What is held and what follows it, from just before `times` to past them."""
    known, values = held
    while known[-1] < times[-1] and (block := next(blocks, None)):
        first = max(0, int(np.searchsorted(known, times[:1])[0]) - 1)
        known, values = np.concatenate((known[first:], block[0])), np.concatenate((values[first:], block[1]))
    return known, values


def _marks(source: _Source) -> list[Chunk | Mark]:
    return in_order(
        Mark(stamp, marker_text(source.description.type, cells))
        for stamps, values, _ in source.batches()
        for stamp, cells in zip(stamps.tolist(), values, strict=True)
    )
