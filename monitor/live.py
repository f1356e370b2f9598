"""The live loop: capture on a thread of its own, and one stream of events, on one clock, for the engine."""

import contextlib
import queue
import threading
import time
from collections.abc import Generator

from ..devices.errors import MonitorError
from ..devices.events import Event
from ..devices.link import Inbox, keep_connected
from .search import Search
from .timeline import Timeline

_SHORTEST_SEARCH_S = 10.0
_LONGEST_WAIT_S = 0.25
"""Windows cannot interrupt a wait for a queue, so Ctrl-C is noticed between waits."""
_HANG_UP_S = 3.0


def live_events(search: Search, rate_hz: int, duration_s: float) -> Generator[Event]:
    """Ticks come from the start, whether or not anything arrives. Closing this hangs up on the band."""
    inbox: Inbox = queue.SimpleQueue()
    stop, found = threading.Event(), threading.Event()

    def capture() -> None:
        try:
            if band := search.run(stop):
                found.set()
                keep_connected(band, inbox, stop)
        except Exception as error:
            inbox.put(error)

    thread = threading.Thread(target=capture, name="capture", daemon=True)
    started_s = time.monotonic()
    timeline = Timeline(rate_hz, duration_s, started_s)
    thread.start()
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
                raise MonitorError(
                    "The band sent no samples. Switch it off and on." if found.is_set() else search.report()
                )
    finally:
        stop.set()
        thread.join(_HANG_UP_S)
