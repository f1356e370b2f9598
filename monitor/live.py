"""The live loop: a thread for each device, and one stream of events, on one clock, for the engine."""

import contextlib
import contextvars
import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence

from ..devices.errors import MonitorError
from ..devices.events import Event, Stream
from ..devices.link import Inbox, Sender, keep_connected
from ..devices.lsl import markers
from ..devices.session.tally import Tallies
from .search import Search
from .timeline import Timeline

log = logging.getLogger(__name__)

_SHORTEST_SEARCH_S = 10.0
_LONGEST_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""
_HANG_UP_S = 3.0


class Live:
    def __init__(
        self, search: Search, rate_hz: int, duration_s: float, marker_streams: Sequence[str] | None, recorded: bool
    ) -> None:
        """`marker_streams` names those to take: all if it is empty, and none if it is None."""
        self._search, self._rate_hz, self._duration_s, self._markers = search, rate_hz, duration_s, marker_streams
        self._tallies = None if recorded else Tallies()
        """A recorder has its own."""
        self._timeline = Timeline(rate_hz, duration_s, time.monotonic())
        self._senders: dict[str, Sender] = {}
        self._inbox: Inbox = queue.SimpleQueue()
        self._stop = threading.Event()
        self._captures: list[threading.Thread] = []
        self.left = deque[Event]()
        """Stamped, but not yet given. Once the events are closed, it has all that had arrived."""

    def now(self) -> float:
        return self._timeline.clock.at(time.monotonic())

    def device_of(self, stream: Stream) -> str:
        sender = self._senders[self._timeline.owners[stream]]
        return f"{sender.name} ({sender.address})"

    def events(self) -> Generator[Event]:
        """Ticks come from the start, whether or not anything arrives. Closing this hangs up on the devices."""
        with contextlib.ExitStack() as stack:
            if self._markers is not None:
                stack.enter_context(markers.following(self._markers, self._inbox.put))
            stack.callback(self._hang_up)
            self._spawn("search", lambda: self._search.run(self._stop, self._capture))
            yield from self._stamped()

    def _stamped(self) -> Iterator[Event]:
        started_s = time.monotonic()
        timeline = self._timeline = Timeline(self._rate_hz, self._duration_s, started_s, self._tallies)
        while not timeline.finished:
            try:
                arrived = self._inbox.get(timeout=max(0.0, min(_LONGEST_WAIT_S, timeline.wait_s(time.monotonic()))))
            except queue.Empty:
                arrived = None
            if isinstance(arrived, Exception):
                raise arrived
            # In the order of arrival: an output that stalls changes when estimates appear, not what they say.
            self.left += timeline.ticks(arrived.arrived_s if arrived else time.monotonic())
            self.left += timeline.stamp(arrived) if arrived else ()
            while self.left:
                yield self.left.popleft()
            if not timeline.owners and time.monotonic() - started_s > max(self._duration_s, _SHORTEST_SEARCH_S):
                raise MonitorError(self._search.report())

    def _hang_up(self) -> None:
        self._stop.set()
        self.left += self._waiting()
        if self._tallies:
            self._tallies.end(self.now())
            log.info("Received:%s", self._tallies)
        deadline_s = time.monotonic() + _HANG_UP_S
        for thread in self._captures:
            thread.join(max(0.0, deadline_s - time.monotonic()))

    def _waiting(self) -> Iterator[Event]:
        for _ in range(0 if self._timeline.finished else self._inbox.qsize()):
            if not isinstance(arrived := self._inbox.get(), Exception):
                yield from self._timeline.stamp(arrived)
        yield from self._timeline.end()

    def _capture(self, sender: Sender) -> None:
        self._senders[sender.address] = sender
        self._captures.append(self._spawn(sender.address, lambda: keep_connected(sender, self._inbox, self._stop)))

    def _spawn(self, name: str, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._inbox.put(error)

        thread = threading.Thread(target=guarded, name=name, daemon=True, context=contextvars.copy_context())
        thread.start()
        return thread
