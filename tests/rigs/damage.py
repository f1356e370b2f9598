"""What happens to files: bytes changed, lost or doubled, and cells that hold what nobody expects."""

import contextlib
import random
import re
import resource
import signal
from pathlib import Path

from hypothesis import strategies as st

CELLS = (
    *(
        "",
        " ",
        "0",
        "-0",
        "1",
        "-1",
        ".",
        ",",
        ";",
        "\t",
        "|",
        '"',
        '""',
        "\n",
        "\r",
        "\0",
        "\ufeff",
        "é",
        "²",
        "٣",
        "−1",
    ),
    *("nan", "inf", "-inf", "1e308", "-1e308", "1e-320", "1e999", "9" * 30, "9" * 5000, "1_0", "1,5", "1.2.3", "#N/A"),
    *("99999999", "1700000000", "1700090000", "4000000000", "0.00001", "12:00:00", "1:2", "99:99:99", "10s", "nans"),
    *("0000-00-00 00:00:00", "0001-01-01 00:00:00", "9999-12-31T23:59:59", "2023-11-14T22:13:20+99:00", "NaT", "now"),
    *(
        "*",
        "&a ",
        "*a",
        "[",
        "{",
        "]",
        "- ",
        ": ",
        "? ",
        "!!binary ",
        "~",
        "~nobody/a",
        "#",
        "#1",
        "\\x00",
        '"\\U99999999"',
    ),
    *(
        '"\\0"',
        '"\\ud800"',
        "null",
        "string",
        "int8",
        "EDF Annotations",
        "Status",
        "Fp1",
        "ECG",
        "RR",
        "EEG",
        "Markers",
    ),
)
_BYTES = (
    b"\0",
    b"\xff",
    b"\x7f",
    b"\x80",
    b"\x01",
    b"\x04",
    b"\x08",
    b"\xff" * 8,
    bytes(8),
    b"\xff\xff\xff\x7f",
    b"\xe0\x7f",
)
_CELL = re.compile(rb"[-\w.]+(?::\d[\d:.]*)?")
_MEMORY, _CPU_S = 2**30, 10

SEEDS = st.integers(0, 2**32).map(random.Random)


def damaged(content, chance):
    """Most changes fall near an end, where headers and indices are. Binary files mostly keep their layout."""
    content, binary = bytearray(content), b"\0" in content
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        far = int(chance.random() * chance.choice((300, 2000, len(content), len(content)))) % (len(content) + 1)
        at = far if chance.random() < 0.85 else len(content) - far
        cell, how = chance.choice(CELLS).encode(), chance.random()
        if how < 0.5 and (found := _CELL.search(content, at)):
            size = found.end() - found.start()
            content[found.start() : found.end()] = cell.ljust(size)[:size] if binary else cell
        elif how < 0.85:
            new = chance.choice((chance.randbytes(1), chance.choice(_BYTES) if binary else cell))
            content[at : at + len(new) * binary] = new
        elif how < 0.95:
            size = chance.choice((1, 10, 300))
            content[at : at + size] = content[at : at + size] * chance.choice((0, 2))
        else:
            del content[at:]
    return bytes(content)


@contextlib.contextmanager
def bounded():
    """A hang or runaway memory becomes an exception."""

    def stop(*_):
        raise AssertionError(f"still busy after {_CPU_S} s of CPU time")

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_AS, (used + _MEMORY, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, _CPU_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)
