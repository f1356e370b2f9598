"""Writes a session as it runs. A thread does the work once a second, so that a slow disk holds up nothing."""

import contextlib
import errno
import io
import itertools
import logging
import os
import re
import shutil
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from ..errors import MonitorError
from ..home import create_private, private_folder, write_private
from .encoder import Encoder, Entry, Given
from .layout import LOG, Manifest, model_file

log = logging.getLogger(__name__)

_EVERY_S, _REMIND_S, _SYNC_WAIT_S = 1.0, 60.0, 5.0
_MOST_WAITING = 200_000
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Recorder:
    def __init__(
        self, parent: Path, manifest: Manifest, models: Mapping[str, bytes], voice_names: Sequence[str] = ()
    ) -> None:
        """Refuses a folder that cannot be written to. A full disk, now or later, only ends the recording."""
        self.folder = parent
        self.problem: str | None = None
        """Why it has stopped."""
        self._encoder = Encoder(manifest, voice_names)
        self._entries: deque[Entry] = deque()
        self._models = deque(models.items())
        self._waiters: deque[threading.Event] = deque()
        self._wake, self._closing = threading.Event(), False
        self._file: io.FileIO | None = None
        self._size, self._begun = 0, False
        try:
            self.folder = _new_folder(parent, manifest)
            manifest.write(self.folder)
            self._file = create_private(self.folder / LOG)
            self._write()
            _sync_folders(self.folder, parent)
        except OSError as error:
            if error.errno not in _FULL:
                raise MonitorError(
                    f"Cannot record under {parent}: {error.strerror}. Name a folder with --record, or add --no-record."
                ) from error
            self._stop(error.strerror)
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> None:
        if self.problem is None:
            self._entries.append(entry)
            if len(self._entries) > _MOST_WAITING:
                self._stop("the disk does not keep up")
            if not self._begun and isinstance(entry, Given) and entry.tick.origin is not None:
                # The first samples have been held for a second already.
                self._begun = True
                self._wake.set()

    def keep_model(self, model: str, content: bytes) -> None:
        """It is on the disk before whatever is added after it."""
        if self.problem is None:
            self._models.append((model, content))

    def sync(self) -> bool:
        """Waits until all that has been added is on the disk. False if it is not."""
        self._waiters.append(done := threading.Event())
        self._wake.set()
        return done.wait(_SYNC_WAIT_S) and self.problem is None

    def close(self) -> None:
        """Says what each stream delivered and lost. A run that never had a sample or a mark leaves no folder."""
        self._closing = True
        self._wake.set()
        self._thread.join()
        if self._file:
            self._file.close()
        tallies = self._encoder.tallies
        if self.problem:
            self._complain()
        elif tallies or self._encoder.marks:
            log.info("Recorded %s (%.1f MB):%s", self.folder, self._size / 1e6, tallies)
        else:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _work(self) -> None:
        due_s, reminded_s = time.monotonic() + _EVERY_S, time.monotonic()
        while True:
            self._wake.wait(max(0.0, due_s - time.monotonic()))
            self._wake.clear()
            now_s, closing = time.monotonic(), self._closing
            due_s = due_s if now_s < due_s else now_s + _EVERY_S
            waiters = [self._waiters.popleft() for _ in range(len(self._waiters))]
            if self.problem is None:
                reminded_s = due_s
                try:
                    self._write(closing)
                except Exception as error:  # Whatever it is, a recording must not end in silence.
                    self._stop(getattr(error, "strerror", None) or repr(error))
            elif due_s - reminded_s > _REMIND_S:
                reminded_s = due_s
                self._complain()
            for waiter in waiters:
                waiter.set()
            if closing:
                return

    def _write(self, last: bool = False) -> None:
        assert self._file
        count = len(self._entries)
        while self._models:
            model, content = self._models.popleft()
            if not (path := model_file(self.folder, model)).exists():
                private_folder(path.parent)
                write_private(path, content)
                _sync_folders(path.parent)
        data = self._encoder.encode(self._entries.popleft() for _ in range(count))
        data += self._encoder.footers() if last else b""
        if not data:
            return
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except OSError:
            # Other programs cannot read a file that ends inside a chunk.
            with contextlib.suppress(OSError):
                self._file.truncate(self._size)
            raise
        self._size += len(data)

    def _stop(self, cause: str | None) -> None:
        self.problem = f"{cause}, at {datetime.now():%H:%M:%S}"
        self._complain()

    def _complain(self) -> None:
        log.error(
            "RECORDING HAS STOPPED (%s). %s holds what came before. Nothing more is stored until the monitor is "
            "started again with room to record.",
            self.problem,
            self.folder,
        )


def _new_folder(parent: Path, manifest: Manifest) -> Path:
    """The id only lends its letters and digits to the name, after the date. The manifest has it whole."""
    person = re.sub(r"[^\w-]+", "-", manifest.person).strip("-")[:40]
    name = f"{datetime.fromisoformat(manifest.started):%Y-%m-%d_%H%M%S}_{person}".rstrip("_")
    private_folder(parent)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            folder = parent / (name if number == 1 else f"{name}.{number}")
            folder.mkdir(mode=0o700)
            return folder
    raise AssertionError


def _sync_folders(*folders: Path) -> None:
    """So that new names outlast a power cut too. Windows, and some file systems, cannot sync a folder."""
    for folder in folders:
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            os.fsync(descriptor)
