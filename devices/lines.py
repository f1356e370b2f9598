"""Text a block of whole lines at a time, so that neither a long file nor a long line fills the memory."""

import io
from collections.abc import Iterator
from typing import IO

import numpy as np

from .errors import MonitorError
from .limits import MAX_LINE_CHARS


def blocks(
    name: str, file: IO[bytes], after: int = 0, errors: str = "replace", size: int = 2**17
) -> Iterator[tuple[int, str]]:
    """Past line `after`: the number of a block's first line, and its text. Lines end in LF."""
    with io.TextIOWrapper(file, "utf-8-sig", errors) as decoded:
        line = 1
        while text := decoded.read(size) + decoded.readline(MAX_LINE_CHARS + 1):
            _check_lengths(name, line, text)
            skipped = max(0, after + 1 - line)
            if kept := "".join(text.split("\n", skipped)[skipped:]):
                yield line + skipped, kept
            # Several times as fast as the text's own count.
            line += int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def _check_lengths(name: str, line: int, text: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE_CHARS:
        if (end := text.rfind("\n", start, start + MAX_LINE_CHARS + 1)) < 0:
            raise MonitorError(
                f"{name}, line {line + text.count('\n', 0, start)}: it is longer than the limit of {MAX_LINE_CHARS} "
                "characters. The file is damaged, or no table: export or copy it again."
            )
        start = end + 1
