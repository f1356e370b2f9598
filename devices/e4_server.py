"""An E4 through Empatica's streaming server: lines of text over TCP on this computer."""

import contextlib
import logging
import math
import socket
import time
from collections import defaultdict
from collections.abc import Generator, Iterable
from functools import partial

import numpy as np

from . import e4
from .events import Floats, Stream
from .limits import MAX_LINE_CHARS
from .link import Link, RouteError, Sender
from .table import as_number

log = logging.getLogger(__name__)

ROUTE = "the E4 streaming server"
HOST = "127.0.0.1"
_REPLY_S = 3.0
_STREAMS = {
    "E4_Bvp": e4.PULSE,
    "E4_Gsr": e4.EDA,
    "E4_Temperature": e4.TEMPERATURE,
    "E4_Temp": e4.TEMPERATURE,
    "E4_Acc": e4.ACCELERATION,
}
_SUBSCRIPTIONS = ("bvp", "gsr", "tmp", "acc", "tag")


def decode(lines: Iterable[str]) -> tuple[dict[Stream, Floats], list[float]]:
    """Each stream's rows (stamp, values...), and the stamps of button presses. The decimal mark may be a comma."""
    rows: dict[Stream, list[list[float]]] = defaultdict(list)
    presses: list[float] = []
    for line in lines:
        tag, *fields = line.split() or [""]
        numbers = [np.nan if (one := as_number(field)) is None or math.isinf(one) else one for field in fields]
        if not numbers or math.isnan(numbers[0]):
            continue
        stream = _STREAMS.get(tag)
        if stream and len(numbers) == 1 + stream.channels:
            rows[stream].append(numbers)
        elif tag == "E4_Tag":
            presses.append(numbers[0])
    return {stream: np.array(table) for stream, table in rows.items()}, presses


def find(port: int) -> list[Sender]:
    """The bands that are linked to the server."""
    with _connect(port) as server:
        entries = [entry.split() for entry in server.ask("device_list").split("|")[1:]]
    return [
        Sender(ROUTE, "Empatica E4", entry[0], partial(_listen, port, entry[0]), local=True)
        for entry in entries
        if entry
    ]


def _listen(port: int, band: str, link: Link) -> None:
    with _connect(port) as server:
        server.ask(f"device_connect {band}")
        # Unpaused, samples and replies would interleave.
        server.ask("pause ON")
        for subscription in _SUBSCRIPTIONS:
            try:
                server.ask(f"device_subscribe {subscription} ON")
            except _RefusedError as error:
                log.warning("Going on without %s: %s.", subscription, error)
        server.ask("pause OFF")
        while link.wanted():
            streams, presses = decode(server.lines())
            for stream, rows in streams.items():
                link.send(stream, rows[:, 0], e4.in_standard_units(stream, rows[:, 1:]))
            for stamp in presses:
                link.press(e4.BUTTON, stamp)


class _RefusedError(RouteError):
    pass


class _Server:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._partial = b""
        self._unread: list[str] = []

    def ask(self, command: str) -> str:
        """Send a command and wait for its reply. Samples that come meanwhile are kept."""
        self._socket.sendall(f"{command}\r\n".encode())
        deadline = time.monotonic() + _REPLY_S
        while time.monotonic() < deadline:
            self._receive()
            for line in self._unread:
                if line.startswith(f"R {command.split()[0]}"):
                    self._unread.remove(line)
                    if "ERR" in line.split():
                        raise _RefusedError(f"the server answered {line!r}")
                    return line
        raise RouteError(f"the server did not answer {command!r}")

    def lines(self) -> list[str]:
        if not self._unread:
            self._receive()
        lines, self._unread = self._unread, []
        return lines

    def _receive(self) -> None:
        with contextlib.suppress(TimeoutError):
            data = self._socket.recv(1 << 16)
            if not data:
                raise RouteError("the server closed the connection")
            *whole, self._partial = (self._partial + data).split(b"\n")
            if len(self._partial) > MAX_LINE_CHARS:
                raise RouteError(f"a line has over {MAX_LINE_CHARS} characters, so this is no E4 streaming server")
            self._unread += [line.decode(errors="replace").strip() for line in whole]


@contextlib.contextmanager
def _connect(port: int) -> Generator[_Server]:
    try:
        with socket.create_connection((HOST, port), timeout=0.25) as connection:
            yield _Server(connection)
    except (ConnectionRefusedError, TimeoutError) as error:
        raise RouteError(f"nothing listens on {HOST}:{port}") from error
    except OSError as error:
        raise RouteError(f"{HOST}:{port}: {error.strerror}") from error
