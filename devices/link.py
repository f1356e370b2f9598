"""What all live routes share: how a device is offered and kept connected, and how its samples are handed over."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue

from .errors import MonitorError
from .events import Chunk, Floats, Kind, Stream

log = logging.getLogger(__name__)

SILENCE_S = 6.0
_RETRY_S = (0.2, 0.5, 1.0, 2.0)


class RouteError(MonitorError):
    """A route cannot be used at present. The message says why."""


@dataclass(frozen=True, slots=True)
class Samples:
    """As they arrived: `stamps` (n,) on the sender's own clock, and `values` (n, channels) in standard units."""

    stream: Stream
    stamps: Floats
    values: Floats
    arrived_s: float
    """On the monotonic clock."""
    connection: int
    """Stamps of different connections have nothing to do with each other."""
    address: str = ""
    """The sender's."""


@dataclass(frozen=True, slots=True)
class Press:
    text: str
    stamp: float
    arrived_s: float
    address: str = ""


@dataclass(frozen=True, slots=True)
class Marker:
    """From a marker stream, whose own clock says when it happened. Both times are on the monotonic clock."""

    text: str
    source: str
    happened_s: float
    arrived_s: float


Inbox = SimpleQueue[Samples | Press | Marker | Exception]


class Link:
    """A route's end of one connection. It only copies, so that nothing downstream can hold up capture."""

    def __init__(
        self, inbox: Inbox, stop: threading.Event, connection: int, on_first: Callable[[], None], address: str = ""
    ) -> None:
        self._inbox, self._stop, self._connection, self._on_first = inbox, stop, connection, on_first
        self._address = address
        self._heard_s: float | None = None
        self.delivered = False
        self.check: Callable[[Stream, Floats, Floats], Chunk | None] = Chunk

    def send(self, stream: Stream, stamps: Floats, values: Floats) -> None:
        """`stamps` (n,) are seconds on any steady clock, and `values` (n, channels) in the stream's unit."""
        if (chunk := self.check(stream, stamps, values)) is None:
            return
        self._heard_s = time.monotonic()
        if not self.delivered:
            self.delivered = True
            self._on_first()
        self._inbox.put(
            Samples(chunk.stream, chunk.times, chunk.values, self._heard_s, self._connection, self._address)
        )

    def press(self, text: str, stamp: float = float("nan")) -> None:
        self._inbox.put(Press(text, stamp, time.monotonic(), self._address))

    def wanted(self) -> bool:
        """Whether to go on listening. A connection that stays open but falls silent counts as lost."""
        self._heard_s = self._heard_s or time.monotonic()
        if time.monotonic() - self._heard_s > SILENCE_S:
            raise RouteError(f"no samples for {SILENCE_S:g} s")
        return not self._stop.is_set()


@dataclass(frozen=True)
class Sender:
    """A device that a route has found."""

    route: str
    name: str
    address: str
    """What identifies it on that route, and what `--source` takes."""
    listen: Callable[[Link], None]
    """Connects to this very device, and delivers while the link wants it. Raises RouteError when it is lost."""
    needs_confirming: bool = False
    """Anybody's Bluetooth device may be in reach."""
    local: bool = False
    """It is served by a program on this computer."""
    aliases: tuple[str, ...] = ()
    """What else `--source` may call it."""
    make: str = ""
    kinds: frozenset[Kind] = frozenset()
    """Like the make, given where the route alone does not tell."""
    refusal: str = ""
    """Why it cannot be used, with the remedy."""

    def is_called(self, source: str) -> bool:
        return source.strip().casefold() in {
            text.strip().casefold() for text in (self.address, self.name, *self.aliases)
        }

    def __str__(self) -> str:
        return f"{self.name} ({self.address}) over {self.route}".replace("\n", " ")


def keep_connected(sender: Sender, inbox: Inbox, stop: threading.Event) -> None:
    """Listen to the device until `stop`, reconnecting whenever it is lost. Each change is announced once."""
    connection = failures = 0
    while not stop.is_set():
        connection += 1
        link = Link(inbox, stop, connection, lambda: log.info("Receiving from %s.", sender), sender.address)
        try:
            sender.listen(link)
        except RouteError as error:
            failures = 0 if link.delivered else failures + 1
            if link.delivered or connection == 1:
                log.warning("Lost %s: %s. Reconnecting.", sender, error)
            stop.wait(_RETRY_S[min(failures, len(_RETRY_S) - 1)])
