"""Messages and questions on standard error. Text from devices and files is only ever shown, never interpreted."""

import contextlib
import logging
import os
import re
import shlex
import sys
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar

_TAME = re.compile(r"[\w@:./ (),-]+")

screen = threading.Lock()
"""Held while a question is open. Whatever redraws the terminal takes it first, without waiting."""
before_question: list[Callable[[], None]] = []
whose = ContextVar("whose", default="")
"""In a run of several people: whom this thread's messages are about."""


def printable(text: str) -> str:
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "?")


def quoted(argument: str) -> str:
    """As it can be pasted into a shell: double quotes serve every system, but only for tame text."""
    argument = one_line(argument)
    return f'"{argument}"' if re.search(r"[ (),]", argument) and _TAME.fullmatch(argument) else shlex.quote(argument)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Standard error may be a file on a disk that is full.
        with contextlib.suppress(OSError):
            say(": ".join(filter(None, (whose.get(), record.getMessage()))))


def show_messages() -> None:
    logger = logging.getLogger("wer_monitor")
    logger.handlers, logger.propagate = [_Handler()], False
    logger.setLevel(logging.INFO)


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def read_line() -> str:
    # Unbuffered, or a question still open at exit would hold standard input's lock.
    return os.read(sys.stdin.fileno(), 1024).decode(errors="replace").strip()


def ask_which[T](noun: str, choices: Sequence[T], heading: str = "In reach") -> T | None:
    with screen:
        for step_aside in before_question:
            step_aside()
        say(f"{heading}:" + "".join(f"\n  {number}. {choice}" for number, choice in enumerate(choices, 1)))
        while True:
            say(f"Type the number of your {noun}, or just Enter if it is not among them:")
            if not (answer := read_line()):
                return None
            if answer.isdecimal() and 1 <= int(answer) <= len(choices):
                return choices[int(answer) - 1]
