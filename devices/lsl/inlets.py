"""Lab Streaming Layer inlets, with liblsl's traps kept out of the way."""

import logging
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..events import Floats
from ..link import RouteError
from .channels import Description

log = logging.getLogger(__name__)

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
    textual: bool = False

    @classmethod
    def of(cls, info: Any) -> Published | None:
        """None for one that does not name itself in UTF-8."""
        try:
            textual = info.channel_format() == library().cf_string
            return cls(_description(info), info.hostname(), info.uid(), info, textual)
        except UnicodeDecodeError:
            return None


def describe(stream: Published) -> Published:
    """With its labels and units. This asks for no samples."""
    if stream.description.too_large:
        return stream
    return replace(stream, description=_ask(_inlet(stream, 1), stream))


class Inlet:
    """Gives the sender's raw stamps: liblsl's own smoothing hides gaps, and its correction misses Unix stamps."""

    def __init__(self, stream: Published) -> None:
        rate_hz, channels = stream.description.rate_hz or 100, stream.description.channels
        buffer_s = max(_MAX_PULL_S, min(_BUFFER_S, int(_BUFFER_SAMPLES / rate_hz)))
        self._inlet = _inlet(stream, buffer_s)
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
            values, stamps = self._inlet.pull_chunk(0.0, len(self._buffer), self._buffer, as_numpy=True)
        except RuntimeError as error:
            raise RouteError("its sender has gone") from error
        # The stamps are a view of an array for a whole backlog, which whoever keeps them would keep too.
        return stamps.copy(), values


def _inlet(stream: Published, buffer_s: int) -> Any:
    try:
        # liblsl's recovery goes by source_id alone, and every copy of a bridge has the same one.
        return library().StreamInlet(stream.info, max_buflen=buffer_s, recover=False)
    except RuntimeError as error:
        _complain_once(stream.description.name)
        raise RouteError("liblsl cannot open it") from error


@lru_cache(256)
def _complain_once(name: str) -> None:
    log.warning("liblsl cannot open the stream %r. If there are many, allow more open files: ulimit -n 10240", name)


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
        info = inlet.info(_TIMEOUT_S)
        # Another stream may have taken over the port of one that has just ended.
        if info.uid() != stream.uid:
            raise RouteError(f"the stream {stream.description.name!r} has ended")
        return _description(info)
    except RuntimeError as error:
        raise RouteError(f"the stream {stream.description.name!r} does not answer") from error
    except UnicodeDecodeError as error:
        raise RouteError(f"the labels or units of {stream.description.name!r} are not in UTF-8") from error
