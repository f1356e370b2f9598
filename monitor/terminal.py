"""Messages and questions on standard error. Text from devices and files is only ever shown, never interpreted."""

import logging
import os
import re
import shlex
import sys
import threading
from collections.abc import Callable, Sequence

from ..devices.link import Sender

_TAME = re.compile(r"[\w@:./ (),-]+")

screen = threading.Lock()
"""Held while a question is open. Whatever redraws the terminal takes it first, without waiting."""
before_question: list[Callable[[], None]] = []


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
        say(record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("wer_monitor")
    logger.handlers, logger.propagate = [_Handler()], False
    logger.setLevel(logging.INFO)


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask_which(noun: str, senders: Sequence[Sender]) -> Sender | None:
    with screen:
        for step_aside in before_question:
            step_aside()
        say("In reach:" + "".join(f"\n  {number}. {sender}" for number, sender in enumerate(senders, 1)))
        while True:
            say(f"Type the number of your {noun}, or just Enter if it is not among them:")
            # Unbuffered, or a question still open at exit would hold standard input's lock.
            answer = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").strip()
            if not answer:
                return None
            if answer.isdecimal() and 1 <= int(answer) <= len(senders):
                return senders[int(answer) - 1]
