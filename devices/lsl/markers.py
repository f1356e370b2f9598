"""Follows every marker stream, from whenever it appears. One inlet serves everybody, so all get the same markers."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..link import Marker, RouteError
from ..markers import holds_markers, marker_text
from ..sharing import shared_context
from . import directory
from .inlets import Published, library

log = logging.getLogger(__name__)

_LOOK_S, _WAIT_S, _TIMEOUT_S = 0.5, 0.5, 2.0
_HELD_S = 0.05
"""A number that repeats sooner is a trigger line that is held, and one marker."""
_OLDEST_S = 60.0
_LONGEST = 1000


@dataclass(eq=False)
class _Subscriber:
    names: set[str]
    deliver: Callable[[Marker], None]

    def wants(self, stream: Published) -> bool:
        return not self.names or bool(self.names & {stream.description.name.casefold(), _source(stream).casefold()})


@contextlib.contextmanager
def following(names: Sequence[str], deliver: Callable[[Marker], None]) -> Generator[None]:
    """With `names`, only the streams that are called so, or name@host."""
    subscriber = _Subscriber({name.casefold() for name in names}, deliver)
    with _subscribers() as subscribers:
        subscribers.append(subscriber)
        try:
            yield
        finally:
            subscribers.remove(subscriber)


@shared_context
@contextlib.contextmanager
def _subscribers() -> Generator[list[_Subscriber]]:
    subscribers, stop = list[_Subscriber](), threading.Event()
    thread = threading.Thread(target=_watch, args=(subscribers, stop), name="markers", daemon=True)
    thread.start()
    try:
        yield subscribers
    finally:
        stop.set()
        thread.join()


def _watch(subscribers: list[_Subscriber], stop: threading.Event) -> None:
    listening: dict[str, threading.Thread] = {}
    try:
        with directory.opened() as published:
            while not stop.wait(_LOOK_S):
                listening = {uid: thread for uid, thread in listening.items() if thread.is_alive()}
                for stream in filter(_holds_markers, published.streams()):
                    if stream.uid not in listening and any(one.wants(stream) for one in [*subscribers]):
                        arguments = stream, subscribers, stop
                        thread = threading.Thread(target=_listen, args=arguments, name=_source(stream), daemon=True)
                        listening[stream.uid] = thread
                        thread.start()
    except RouteError as error:
        log.warning("LSL markers are not recorded: %s.", error)


def _holds_markers(stream: Published) -> bool:
    description = stream.description
    return not description.too_large and holds_markers(description.type, description.rate_hz, stream.textual)


def _source(stream: Published) -> str:
    return f"{stream.description.name}@{stream.host}"


def _listen(stream: Published, subscribers: list[_Subscriber], stop: threading.Event) -> None:
    """It waits in the pull, since liblsl drops what is unread when the sender exits, as after its last marker."""
    pylsl, source = library(), _source(stream)
    before: tuple[Iterable[Any], float] = (), 0.0
    with contextlib.suppress(RuntimeError):
        inlet = pylsl.StreamInlet(stream.info, recover=False)
        inlet.open_stream(_TIMEOUT_S)
        log.info("Recording the markers of %s.", source)
        _offset_s(inlet)
        while not stop.is_set():
            try:
                cells, stamp = inlet.pull_sample(_WAIT_S)
            except UnicodeDecodeError:
                cells, stamp = ["(not UTF-8)"], 0.0
            if cells is None:
                continue
            arrived_s = time.monotonic()
            if isinstance(cells[0], str) or cells != before[0] or stamp - before[1] > _HELD_S:
                ages_s = pylsl.local_clock() - stamp - _offset_s(inlet), time.time() - stamp
                age_s = next((max(0.0, age_s) for age_s in ages_s if -1 < age_s < _OLDEST_S), 0.0)
                text = marker_text(stream.description.type, cells)[:_LONGEST]
                for subscriber in [*subscribers]:
                    if subscriber.wants(stream):
                        subscriber.deliver(Marker(text, source, arrived_s - age_s, arrived_s))
            before = cells, stamp
    # The directory lists a stream for a while after its end. One that is still there afterwards is tried again.
    stop.wait(directory.FORGOTTEN_S)


def _offset_s(inlet: Any) -> float:
    """From the sender's clock to this computer's. It is measured in the background, and is 0 until that is done."""
    with contextlib.suppress(RuntimeError):
        return inlet.time_correction(0.0)
    return 0.0
