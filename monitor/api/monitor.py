"""A monitor inside another program."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import Self, Unpack

from ...devices.errors import MonitorError
from ...models.estimate import Estimate
from .. import sources
from ..run import Options, Run, Source, opened
from .choices import RunChoices, require_positive, settled

_MOST_WAITING = 10_000
_WAIT_S = 0.25
"""Windows cannot interrupt a wait, so Ctrl-C is noticed between waits."""


class Monitor:
    """Runs on threads of its own from `with` or `async with` on. Iterate over it in the same way, or read `latest`."""

    def __init__(self, *profiles: str, source: str | Sequence[str] = (), **choices: Unpack[RunChoices]) -> None:
        """As `wer-monitor start`, but it records only with `record`, and never asks on the terminal."""
        config, self._options, duration_s = settled(choices)
        names = [source] if isinstance(source, str) else source
        self._sources: Callable[[Options], list[Source]] = lambda options: sources.live(
            config, options, profiles, names, duration_s, ask=False
        )
        self._run: Run | None = None
        self._thread: threading.Thread | None = None
        self._waiting = deque[Estimate](maxlen=_MOST_WAITING)
        self._latest: dict[str, Estimate] = {}
        self._changed, self._stop, self._over = _pending(), False, False
        self._error: Exception | None = None
        self.dropped = 0
        """How many estimates were never iterated over, since more than 10,000 were waiting."""

    @classmethod
    def demo(cls, *, speed: float = 1.0, people: int = 1, seed: int = 0, **choices: Unpack[RunChoices]) -> Self:
        """As `wer-monitor demo`, on simulated signals."""
        require_positive(speed=speed, people=people)
        monitor, (config, _, duration_s) = cls(**choices), settled(choices)
        monitor._sources = lambda options: sources.simulated(config, options, people, seed, duration_s, speed)
        return monitor

    @property
    def latest(self) -> dict[str, Estimate]:
        """By person. It is empty before the first tick, and again once the monitor has stopped."""
        ended = {one.person for one in self._run.people if one.ended} if self._run else set[str]()
        return {person: estimate for person, estimate in [*self._latest.items()] if person not in ended}

    @property
    def url(self) -> str | None:
        """The dashboard's."""
        return address.url if (address := self._running().address) else None

    def mark(self, text: str) -> None:
        """Puts a marker into everybody's session, and returns once it is on the disk."""
        if self._over:
            raise MonitorError(f"The monitor has stopped, so {text!r} is not marked.") from self._error
        for desk in self._running().desks:
            if not desk.running.ended:
                desk.mark(text)

    def __enter__(self) -> Self:
        if self._thread:
            raise MonitorError("A Monitor runs once. Make another.")
        stack = contextlib.ExitStack()
        run = self._run = stack.enter_context(opened(self._sources(self._options), self._options))
        self._thread = threading.Thread(target=self._work, args=(stack, run), name="wer-monitor", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Ends the recording, and hangs up on the devices."""
        self._stop = True
        if self._thread:
            self._thread.join()
        self._raise_failure()

    async def __aenter__(self) -> Self:
        entering = asyncio.ensure_future(asyncio.to_thread(self.__enter__))
        try:
            return await asyncio.shield(entering)
        except asyncio.CancelledError:
            self._stop = True
            raise

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.__exit__)

    def __iter__(self) -> Iterator[Estimate]:
        for item in self._items():
            if isinstance(item, Estimate):
                yield item
            else:
                wait([item], _WAIT_S)

    async def __aiter__(self) -> AsyncIterator[Estimate]:
        for item in self._items():
            if isinstance(item, Estimate):
                yield item
            else:
                await asyncio.wrap_future(item)

    def _items(self) -> Iterator[Estimate | Future[None]]:
        """The estimates, and what to wait for whenever there is none."""
        self._running()
        while True:
            changed, over = self._changed, self._over
            while self._waiting:
                yield self._waiting.popleft()
            if over:
                return self._raise_failure()
            yield changed

    def _work(self, stack: contextlib.ExitStack, run: Run) -> None:
        try:
            with stack:
                for estimates in run.estimates:
                    self.dropped += max(0, len(self._waiting) + len(estimates) - _MOST_WAITING)
                    self._waiting.extend(estimates)
                    self._latest[estimates[-1].person] = estimates[-1]
                    self._announce()
                    if self._stop:
                        break
        except Exception as error:
            self._error = error
        self._latest, self._over = {}, True
        self._announce()

    def _announce(self) -> None:
        changed, self._changed = self._changed, _pending()
        changed.set_result(None)

    def _raise_failure(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def _running(self) -> Run:
        if self._run is None:
            raise MonitorError("Start the monitor first: `with Monitor(...) as monitor:`.")
        return self._run


def _pending() -> Future[None]:
    """One that a cancelled task cannot cancel."""
    future = Future[None]()
    future.set_running_or_notify_cancel()
    return future
