"""The live loop: a thread for each device, and one stream of events, on one clock, for the engine."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Generator

from ..devices.errors import MonitorError
from ..devices.events import Event
from ..devices.link import Inbox, Sender, keep_connected
from .search import Search
from .timeline import Timeline

_SHORTEST_SEARCH_S = 10.0
_LONGEST_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""
_HANG_UP_S = 3.0


def live_events(search: Search, rate_hz: int, duration_s: float) -> Generator[Event]:
    """Ticks come from the start, whether or not anything arrives. Closing this hangs up on the devices."""
    inbox: Inbox = queue.SimpleQueue()
    stop = threading.Event()
    captures: list[threading.Thread] = []

    def spawn(name: str, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                inbox.put(error)

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        return thread

    def capture(sender: Sender) -> None:
        captures.append(spawn(sender.address, lambda: keep_connected(sender, inbox, stop)))

    started_s = time.monotonic()
    timeline = Timeline(rate_hz, duration_s, started_s)
    spawn("search", lambda: search.run(stop, capture))
    try:
        while not timeline.finished:
            arrived = None
            with contextlib.suppress(queue.Empty):
                arrived = inbox.get(timeout=max(0.0, min(_LONGEST_WAIT_S, timeline.wait_s(time.monotonic()))))
            if isinstance(arrived, Exception):
                raise arrived
            # In the order of arrival, so that an output that stalls changes when estimates appear, not what they say.
            yield from timeline.ticks(arrived.arrived_s if arrived else time.monotonic())
            if arrived:
                yield from timeline.stamp(arrived)
            if timeline.origin is None and time.monotonic() - started_s > max(duration_s, _SHORTEST_SEARCH_S):
                raise MonitorError(search.report())
    finally:
        stop.set()
        deadline_s = time.monotonic() + _HANG_UP_S
        for thread in captures:
            thread.join(max(0.0, deadline_s - time.monotonic()))
