"""Standard output of a paced run, written by a thread of its own so that a slow reader holds up nothing else."""

import contextlib
import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Generator, Sequence

from ...models.estimate import Estimate
from . import Output
from .files import json_line

log = logging.getLogger(__name__)

MOST_WAITING_BYTES = 32_000_000
_WRITE_BYTES = 1 << 20
"""A crowd's tick in one write. After each write, this thread waits 5 ms for its turn in the interpreter."""
_PATIENCE_S = 1.0


class _Backlog:
    """Lines on their way to a file descriptor. When too many wait, the oldest are dropped, and counted."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._changed = threading.Condition()
        self._lines: deque[bytes] = deque()
        self._bytes = self._writing = 0
        self._closed = False
        self._error: OSError | None = None
        self._dropped = 0
        self._thread = threading.Thread(target=self._work, name="standard output", daemon=True)
        self._thread.start()

    def __len__(self) -> int:
        with self._changed:
            return len(self._lines) + self._writing

    @property
    def lost(self) -> int:
        """If it were given up now. A reader that has closed the pipe wants no more, and misses nothing."""
        return self._dropped + len(self) * self._thread.is_alive()

    def add(self, estimates: Sequence[Estimate]) -> None:
        lines, before = [*map(json_line, estimates)], self._dropped
        with self._changed:
            self.raise_failure()
            self._lines += lines
            self._bytes += sum(map(len, lines))
            while self._bytes > MOST_WAITING_BYTES:
                self._bytes -= len(self._lines.popleft())
                self._dropped += 1
            self._changed.notify()
        if self._dropped and not before:
            log.warning("Standard output is not read fast enough, so it loses its oldest estimates. All else goes on.")

    def drain(self) -> bool:
        """Takes no more, and waits for as long as the reader reads. False if lines are left."""
        with self._changed:
            self._closed = True
            # Ctrl-C in the middle of a `notify` leaves a spent waiter behind, which would swallow a single one.
            self._changed.notify_all()
        while self._thread.is_alive():
            left = len(self)
            self._thread.join(_PATIENCE_S)
            if left == len(self):
                break
        return not self._thread.is_alive()

    def raise_failure(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    def _work(self) -> None:
        # Past `sys.stdout`, whose lock a write that is stuck would hold when Python exits.
        try:
            while block := self._next_block():
                while block:
                    del block[: os.write(self._descriptor, block)]
        except OSError as error:
            self._error = error

    def _next_block(self) -> bytearray:
        block = bytearray()
        with self._changed:
            self._writing = 0
            self._changed.wait_for(lambda: self._lines or self._closed)
            while self._lines and len(block) < _WRITE_BYTES:
                block += self._lines.popleft()
                self._writing += 1
            self._bytes -= len(block)
        return block


@contextlib.contextmanager
def never_waiting() -> Generator[Output]:
    """A run that has reached its end waits for the reader. One that is stopped, or fails, does only while it reads."""
    backlog = _Backlog(sys.stdout.fileno())
    try:
        try:
            yield backlog.add
        finally:
            drained = backlog.drain()
        if not drained:
            log.warning("The run is over. %d estimates wait for standard output to be read; Ctrl-C ends.", len(backlog))
            while not backlog.drain():
                pass
        backlog.raise_failure()
    finally:
        if lost := backlog.lost:
            log.error("Standard output was not read in time, and lacks %d estimates.", lost)
