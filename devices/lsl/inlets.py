"""Lab Streaming Layer inlets, with liblsl's traps kept out of the way."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..events import Floats
from ..link import RouteError

FORGOTTEN_S = 4.0
"""By this time after its end, a stream has left the directory."""
_TIMEOUT_S = 2.0
_MAX_PULL_S = 30
"""The same for each stream, so that none runs far ahead of the others through a backlog."""
_BUFFER_S = 3600


def _pylsl() -> Any:
    try:
        import pylsl
    except (RuntimeError, OSError) as error:
        raise RouteError("liblsl did not load; install it from conda-forge, and name its file in PYLSL_LIB") from error
    return pylsl


@dataclass(frozen=True)
class Published:
    """A stream on the network."""

    name: str
    type: str
    source_id: str
    host: str
    channels: int
    rate_hz: float
    info: Any

    @property
    def uid(self) -> str:
        """New each time its sender restarts."""
        return self.info.uid()


class Directory:
    """Keeps track, in the background, of the numeric streams that are published."""

    def __init__(self) -> None:
        self._resolver = _pylsl().ContinuousResolver(forget_after=FORGOTTEN_S - 1)

    def streams(self) -> list[Published]:
        return [
            Published(
                info.name(),
                info.type(),
                info.source_id(),
                info.hostname(),
                info.channel_count(),
                info.nominal_srate(),
                info,
            )
            for info in self._resolver.results()
            if info.channel_format() != _pylsl().cf_string
        ]


def look(duration_s: float) -> list[Published]:
    directory = Directory()
    time.sleep(duration_s)
    return directory.streams()


class Inlet:
    """Gives the sender's raw stamps: liblsl's own smoothing hides gaps, and its correction misses Unix stamps."""

    def __init__(self, stream: Published) -> None:
        self.uid, self._max_pull = stream.uid, max(1, int(_MAX_PULL_S * stream.rate_hz))
        # liblsl's recovery goes by source_id alone, and every copy of a bridge has the same one.
        self._inlet = _pylsl().StreamInlet(stream.info, max_buflen=_BUFFER_S, recover=False)
        try:
            # Without this the first pull fetches the description, and hangs for ever if the sender has died.
            self._inlet.info(_TIMEOUT_S)
            self._inlet.open_stream(_TIMEOUT_S)
        except RuntimeError as error:
            raise RouteError(f"the stream {stream.name!r} does not answer") from error

    def pull(self) -> tuple[Floats, Floats]:
        """What has come since the last call: stamps (n,) and values (n, channels)."""
        try:
            values, stamps = self._inlet.pull_chunk(0.0, self._max_pull)
        except RuntimeError as error:
            raise RouteError("its sender has gone") from error
        return np.array(stamps, dtype=float), np.array(values, dtype=float)
