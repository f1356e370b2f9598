"""Reads a session chunk by chunk, as far as it is whole. It may have been cut at any byte, or still be growing."""

import contextlib
import logging
import os
import struct
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

import numpy as np
import orjson
from pydantic import TypeAdapter

from ..audio import stream as audio_stream
from ..errors import MonitorError
from ..events import Chunk, Event, Floats, Kind, Mark, Stream, Tick
from ..formats import xdf_writing as xdf
from ..formats.recorded import LATEST_UNIX, readable
from ..formats.xdf_chunks import MAGIC, SAMPLES, STREAM_FOOTER, STREAM_HEADER
from ..limits import MAX_RATE_HZ
from .layout import EVENTS, FORMAT, LOG, MANIFEST, OWN, Heard, Manifest, Origin, Role, Sound

log = logging.getLogger(__name__)

_LEAP_S = 60.0
_adapter = cache(TypeAdapter[Any])


class _Track(NamedTuple):
    role: Role
    labels: tuple[str, ...]
    sample: np.dtype[Any] | None
    stream: Stream | None
    source: str


@dataclass(frozen=True)
class Session:
    folder: Path
    manifest: Manifest

    @classmethod
    def at(cls, path: Path) -> Session | None:
        """The session that `path` is the folder or the XDF file of."""
        folder = path.parent if path.name in (LOG, MANIFEST) else path
        if not (folder / MANIFEST).is_file() or not (folder / LOG).is_file():
            _refuse_part(path)
            return None
        damaged = MonitorError(f"{folder / MANIFEST} is damaged. Copy the session again.")
        try:
            fields = orjson.loads((folder / MANIFEST).read_text("utf-8-sig"))
            if fields["format"] != FORMAT:
                raise MonitorError(f"{folder} has format {fields['format']}, not {FORMAT}. Upgrade wer-monitor.")
            return cls(folder, Manifest.model_validate(fields))
        except (ValueError, LookupError, TypeError) as error:
            raise damaged from error

    @classmethod
    def below(cls, path: Path) -> list[Session]:
        """That one, or those in the folder `path`, down to three folders deep."""
        if session := cls.at(path):
            return [session]
        children = sorted(file.parent for depth in (1, 2, 3) for file in path.glob("[!.]*/" * depth + MANIFEST))
        return [session for child in children if (session := cls.at(child))]

    @cached_property
    def voice_names(self) -> tuple[str, ...]:
        """Of the stored features. Their stream is the first."""
        track = next(self._chunks(headers=True), (None,))[0]
        return track.labels if track and track.role is Role.VOICE_FEATURES else ()

    @property
    def whole(self) -> bool:
        """Whether it ends with a stream's footer, as one does whose run has ended in order."""
        with (self.folder / LOG).open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - 512))
            tail = file.read()
        return b"<sample_count>" in tail and tail.endswith(b"</info>")

    def events(self, quiet: bool = False) -> Iterator[Event | Heard]:
        """In the order in which the engine had them. A sound that is not stored is one unreadable sample."""
        origin, features, elapsed_s = None, None, 0.0
        with self._reading():
            for track, content in self._chunks(quiet=quiet):
                if track.sample is not None:
                    samples = np.frombuffer(content, track.sample)
                    if track.stream:
                        yield Chunk(track.stream, _possible(samples["time"].copy()), readable(samples["values"]))
                    else:
                        features = samples["values"][0]
                    continue
                times, texts = _texts(content)
                if track.role is Role.ESTIMATES:
                    if origin is not None:
                        elapsed_s = _checked_elapsed_s(elapsed_s, [time - origin for time in times], texts)
                    yield Tick(_possible(np.array(times)), origin)
                elif track.role is Role.MARKERS:
                    yield Mark(times[0], texts[0].decode(), track.source)
                elif track.role is Role.VOICE_STATES:
                    state = orjson.loads(texts[0])
                    yield Heard(times[0], state.pop("second"), state, features)
                    features = None
                elif isinstance(event := _event(texts[0]), Origin):
                    origin = event.time
                elif isinstance(event, Sound):
                    yield Chunk(audio_stream(event.device), np.array([event.time]), np.full((1, 1), np.nan))
                else:
                    yield event

    def given(self, quiet: bool = False) -> Iterator[list[bytes]]:
        """The JSON of the estimates that were given at each tick."""
        with self._reading():
            yield from (_texts(data)[1] for track, data in self._chunks(quiet=quiet) if track.role is Role.ESTIMATES)

    @contextlib.contextmanager
    def _reading(self) -> Generator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
            raise MonitorError(f"{self.folder / LOG} has damaged samples. Copy the session again.") from error

    def _chunks(self, headers: bool = False, quiet: bool = False) -> Iterator[tuple[_Track, bytes]]:
        """The samples of each whole chunk. With `headers`, each stream also comes once without any."""
        path, tracks, ended = self.folder / LOG, dict[bytes, _Track](), False
        with path.open("rb") as file:
            size, at = os.fstat(file.fileno()).st_size, len(MAGIC)
            if not MAGIC.startswith(file.read(at)):
                raise MonitorError(f"{path} is not an XDF file. Copy the session again.")
            try:
                while at + xdf.LEAD.size <= size:
                    width, length, tag = xdf.LEAD.unpack(file.read(xdf.LEAD.size))
                    if width != 4 or length < 6:
                        raise ValueError("no chunk")
                    if at + 5 + length > size:
                        break
                    content = file.read(length - 2)
                    if tag == SAMPLES:
                        yield tracks[content[:4]], content[xdf.COUNT.size :]
                    elif tag == STREAM_HEADER:
                        tracks[content[:4]] = _track(content[4:])
                        if headers:
                            yield tracks[content[:4]], b""
                    at, ended = at + 5 + length, tag == STREAM_FOOTER
            except ValueError, LookupError, TypeError, ParseError, struct.error:
                log.warning("%s is damaged after %d of its %d bytes, and is read up to there.", path, at, size)
                return
        if not (ended or quiet or headers):
            log.info("%s is still being recorded or was cut short, and is read as far as it goes.", self.folder)


def _refuse_part(path: Path) -> None:
    file = path / LOG if path.is_dir() else path
    if file.is_file():
        with file.open("rb") as opened:
            head = opened.read(256)
        if head.startswith(MAGIC) and f"<{OWN}>".encode() in head:
            raise MonitorError(f"{file} is part of a session. Put it back, as {LOG}, in the folder with {MANIFEST}.")


def _track(xml: bytes) -> _Track:
    info = fromstring(xml)
    own, form = orjson.loads(info.findtext(f"desc/{OWN}") or ""), info.findtext("channel_format")
    labels = tuple(label.text or "" for label in info.findall("desc/channels/channel/label"))
    role, stream = Role(own["role"]), None
    if role is Role.SIGNAL:
        stream = Stream(Kind(own["kind"]), own["rate_hz"], own["device"], tuple(own["electrodes"]))
        if stream.channels != len(labels) or not 0 <= stream.rate_hz <= MAX_RATE_HZ:
            raise ValueError("no stream")
    sample = None if form == "string" else xdf.sample_type(form, len(labels))
    return _Track(role, labels, sample, stream, own.get("source", ""))


def _possible(times: Floats) -> Floats:
    if not np.abs(times).max() < LATEST_UNIX:
        raise ValueError("no time")
    return times


def _checked_elapsed_s(last_s: float, ticks_s: list[float], estimates: list[bytes]) -> float:
    """The last of them. A tick that leaps, as after a computer's sleep, must agree with its own estimate."""
    for tick_s, estimate in zip(ticks_s, estimates, strict=True):
        if not 0 <= tick_s - last_s <= _LEAP_S and not abs(orjson.loads(estimate)["elapsed"] - tick_s) < 1:
            raise ValueError("no tick")
        last_s = tick_s
    return last_s


def _texts(content: bytes) -> tuple[list[float], list[bytes]]:
    times, texts, at = list[float](), list[bytes](), 0
    while at < len(content):
        _, time, _, length = xdf.TEXT.unpack_from(content, at)
        at += xdf.TEXT.size + length
        times.append(time)
        texts.append(content[at - length : at])
    return times, texts


def _event(text: bytes) -> Any:
    ((key, fields),) = orjson.loads(text).items()
    return _adapter(EVENTS[key]).validate_python(fields)
