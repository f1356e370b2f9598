"""What is published at present. One search of the network serves every person, route and marker stream."""

import contextlib
import math
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ..link import RouteError
from ..sharing import shared_context
from .inlets import Published, describe, library

FORGOTTEN_S = 4.0
"""By this time after its end, a stream has left the directory."""
_ANSWER_S = 0.3
"""Senders on a local network answer a search within this time."""
_FRESH_S = 0.25


class Directory:
    def __init__(self) -> None:
        self._resolver = library().ContinuousResolver(forget_after=FORGOTTEN_S - 1)
        self._opened_s, self._listed_s = time.monotonic(), -math.inf
        self._lock = threading.Lock()
        self._known: dict[str, Published | None] = {}
        self._streams: tuple[Published, ...] = ()
        self._described: dict[str, Published] = {}

    def streams(self) -> tuple[Published, ...]:
        """The very same tuple for as long as nothing has come or gone."""
        # Or the first of two twins to answer would seem to be alone.
        if (early_s := self._opened_s + _ANSWER_S - time.monotonic()) > 0:
            time.sleep(early_s)
        with self._lock:
            if time.monotonic() - self._listed_s > _FRESH_S:
                self._list()
            return self._streams

    def described(self, streams: Sequence[Published]) -> list[Published]:
        """Those that answer, with their labels and units. Each is asked once."""

        def ask(stream: Published) -> None:
            with contextlib.suppress(RouteError):
                described[stream.uid] = describe(stream)

        described = self._described
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(ask, [stream for stream in streams if stream.uid not in described]))
        return [described[stream.uid] for stream in streams if stream.uid in described]

    def close(self) -> None:
        del self._resolver

    def _list(self) -> None:
        listed = {info.uid(): info for info in self._resolver.results()}
        if listed.keys() != self._known.keys():
            self._known = {uid: self._known.get(uid) or Published.of(info) for uid, info in listed.items()}
            self._streams = tuple(filter(None, self._known.values()))
            self._described = {uid: found for uid in listed if (found := self._described.get(uid))}
        self._listed_s = time.monotonic()


@shared_context
@contextlib.contextmanager
def opened() -> Generator[Directory]:
    with contextlib.closing(Directory()) as directory:
        yield directory
