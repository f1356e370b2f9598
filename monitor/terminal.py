"""Messages and questions on standard error. Text from devices and files is only ever shown, never interpreted."""

import logging
import os
import sys
from collections.abc import Sequence

from ..devices.link import Sender


def printable(text: str) -> str:
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("wer_monitor")
    logger.handlers, logger.propagate = [_Handler()], False
    logger.setLevel(logging.INFO)


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_which(bands: Sequence[Sender]) -> Sender | None:
    listed = "".join(f"\n  {number}. {band}" for number, band in enumerate(bands, 1))
    say(f"In reach:{listed}")
    while True:
        say("Type the number of your band, or just Enter if it is not among them:")
        # Unbuffered, or a question still open at exit would hold standard input's lock.
        answer = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").strip()
        if not answer:
            return None
        if answer.isdecimal() and 1 <= int(answer) <= len(bands):
            return bands[int(answer) - 1]
