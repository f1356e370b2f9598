"""Lab Streaming Layer inlets, with liblsl's traps kept out of the way."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..events import Floats
from ..link import RouteError
from .channels import Description

FORGOTTEN_S = 4.0
"""By this time after its end, a stream has left the directory."""
ANSWER_S = 0.3
"""Senders on a local network answer a search within this time."""
_TIMEOUT_S = 2.0
_MAX_PULL_S = 30
"""The same for each stream, so that none runs far ahead of the others through a backlog."""
_MAX_PULL_VALUES = 1 << 21
_BUFFER_S, _BUFFER_SAMPLES = 3600, 250_000
"""liblsl sets memory aside for the whole of its buffer."""


def library() -> Any:
    try:
        import pylsl
    except (RuntimeError, OSError) as error:
        raise RouteError("liblsl did not load; install it from conda-forge, and name its file in PYLSL_LIB") from error
    return pylsl


@dataclass(frozen=True)
class Published:
    """A stream on the network. The directory knows no labels or units: only the sender tells those."""

    description: Description
    host: str
    uid: str = ""
    """New each time its sender restarts."""
    info: Any = None


class Directory:
    """Keeps track, in the background, of the numeric streams that are published."""

    def __init__(self) -> None:
        self._resolver = library().ContinuousResolver(forget_after=FORGOTTEN_S - 1)

    def streams(self) -> list[Published]:
        found: list[Published] = []
        for info in self._resolver.results():
            if info.channel_format() != library().cf_string:
                try:
                    found.append(Published(_description(info), info.hostname(), info.uid(), info))
                except UnicodeDecodeError:
                    continue
        return found


def look(duration_s: float) -> list[Published]:
    directory = Directory()
    time.sleep(duration_s)
    return directory.streams()


def describe(stream: Published) -> Published:
    """With its labels and units. This asks for no samples."""
    return replace(stream, description=_ask(library().StreamInlet(stream.info, max_buflen=1, recover=False), stream))


class Inlet:
    """Gives the sender's raw stamps: liblsl's own smoothing hides gaps, and its correction misses Unix stamps."""

    def __init__(self, stream: Published) -> None:
        rate_hz, channels = stream.description.rate_hz or 100, stream.description.channels
        buffer_s = max(_MAX_PULL_S, min(_BUFFER_S, int(_BUFFER_SAMPLES / rate_hz)))
        # liblsl's recovery goes by source_id alone, and every copy of a bridge has the same one.
        self._inlet = library().StreamInlet(stream.info, max_buflen=buffer_s, recover=False)
        # Without this the first pull fetches the description, and hangs for ever if the sender has died.
        self.description = _ask(self._inlet, stream)
        rows = max(1, min(int(_MAX_PULL_S * rate_hz), _MAX_PULL_VALUES // max(1, channels)))
        self._buffer: NDArray[np.number] = np.empty((rows, channels), self._inlet.value_type)

    def open(self) -> None:
        try:
            self._inlet.open_stream(_TIMEOUT_S)
        except RuntimeError as error:
            raise RouteError(f"the stream {self.description.name!r} does not answer") from error

    @property
    def has_samples(self) -> bool:
        return self._inlet.samples_available() > 0

    def pull(self) -> tuple[Floats, NDArray[np.number]]:
        """What has come since the last call: stamps (n,), and values (n, channels) that the next call overwrites."""
        try:
            _, stamps = self._inlet.pull_chunk(0.0, len(self._buffer), self._buffer)
        except RuntimeError as error:
            raise RouteError("its sender has gone") from error
        return np.array(stamps, dtype=float), self._buffer[: len(stamps)]


def _description(info: Any) -> Description:
    """pylsl's own readers of labels print their complaints on standard output."""
    labels: list[str] = []
    units: list[str] = []
    channel = info.desc().child("channels").child("channel")
    while not channel.empty():
        labels.append(channel.child_value("label") or channel.child_value("name"))
        units.append(channel.child_value("unit"))
        channel = channel.next_sibling("channel")
    shape = (info.nominal_srate(), info.channel_count())
    return Description(info.name(), info.type(), info.source_id(), *shape, tuple(labels), tuple(units))


def _ask(inlet: Any, stream: Published) -> Description:
    try:
        return _description(inlet.info(_TIMEOUT_S))
    except RuntimeError as error:
        raise RouteError(f"the stream {stream.description.name!r} does not answer") from error
    except UnicodeDecodeError as error:
        raise RouteError(f"the labels or units of {stream.description.name!r} are not in UTF-8") from error
