"""Says who or what is left out, so that a command can list all of it beside its figures."""

import contextlib
import logging
from collections.abc import Generator

log = logging.getLogger(__name__)

_LEVEL = logging.WARNING + 1
"""The level tells these messages from others, also when a worker has passed them on."""


def skip(name: object, reason: str) -> None:
    log.log(_LEVEL, "%s is left out: %s.", name, reason)


@contextlib.contextmanager
def listed() -> Generator[list[str]]:
    found: list[str] = []

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == _LEVEL and record.getMessage() not in found:
                found.append(record.getMessage())

    logger, keeper = logging.getLogger("wer_monitor"), Keeper()
    logger.addHandler(keeper)
    try:
        yield found
    finally:
        logger.removeHandler(keeper)
