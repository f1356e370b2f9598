"""Estimates as Open Sound Control, over UDP."""

import contextlib
import logging
import re
import socket
from collections.abc import Callable, Generator, Iterable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from pythonosc.osc_bundle_builder import IMMEDIATELY
from pythonosc.parsing import osc_types

from ...devices.errors import MonitorError
from ...models.columns import ClassesOf, Columns
from ...models.estimate import Estimate
from . import Output

log = logging.getLogger(__name__)

_BUNDLE = b"#bundle\0" + osc_types.write_date(IMMEDIATELY)
_FLOAT, _INTEGER = osc_types.write_string(",f"), osc_types.write_string(",i")
_VECTORS = ("quadrants", "emotions", "classes")
_DATAGRAM_BYTES = 1400
"""Larger ones would be split on their way to another computer."""


class _Addresses:
    """One person's. A vector is one output, and so is each other number."""

    def __init__(self, person: str, columns: Columns) -> None:
        self.columns = columns
        self._outputs: dict[str, list[tuple[bytes, int]]] = {}
        for name, at in columns.values.items():
            parts = ["", "wer", _word(person), *map(_word, name.split(".", 2))]
            output = "/".join(parts[:-1] if parts[-2] in _VECTORS and len(parts) > 4 else parts)
            self._outputs.setdefault(output, []).append((osc_types.write_string("/".join(parts)) + _FLOAT, at))

    def messages(self, estimate: Estimate | None) -> Iterable[bytes]:
        """Those of each output, as elements of a bundle. `valid` comes last, and so never vouches for an old value."""
        row = self.columns.row(estimate) if estimate else [None] * len(self.columns.names)
        for output, values in self._outputs.items():
            # A class that only an earlier model had is impossible now.
            known = any(row[at] is not None for _, at in values)
            floats = (_element(head + osc_types.write_float(row[at] or 0.0)) for head, at in values if known)
            yield b"".join((*floats, _valid(output, known)))


@contextlib.contextmanager
def to_osc(
    target: str, columns: dict[str, Columns], classes_of: ClassesOf, ended: Callable[[], list[str]]
) -> Generator[Output]:
    """`columns` are each person's, and `ended` names those who give no more estimates."""
    family, address = _resolved(target)
    people, failed = {person: _Addresses(person, own) for person, own in columns.items()}, False

    def send(messages: Iterable[bytes]) -> None:
        nonlocal failed
        bundles = [_BUNDLE]
        for message in messages:
            bundles += [_BUNDLE] * (len(bundles[-1]) + len(message) > _DATAGRAM_BYTES)
            bundles[-1] += message
        try:
            for bundle in bundles:
                sender.sendto(bundle, address)
        except OSError as error:
            if not failed:
                log.warning("OSC does not reach %s (%s). Each tick tries again.", target, error.strerror)
            failed = True

    def write(estimates: Sequence[Estimate]) -> None:
        person, readings = estimates[-1].person, estimates[-1].modalities.items()
        if (wider := people[person].columns.widened(readings, classes_of)) is not people[person].columns:
            people[person] = _Addresses(person, wider)
        for estimate in estimates:
            send(people[person].messages(estimate))
        for gone in ended():
            send(people[gone].messages(None))

    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        log.info("Sending OSC to %s, such as /wer/%s/arousal.", target, _word(next(iter(people))))
        try:
            yield write
        finally:
            for addresses in people.values():
                send(addresses.messages(None))


def _resolved(target: str) -> tuple[int, Any]:
    match = re.fullmatch(r"\s*(?:\[?([\w.:-]+?)\]?:)?(\d{1,5})\s*", target)
    if not match or not 0 < int(match[2]) < 2**16:
        raise MonitorError(f"--osc {target} is not HOST:PORT, such as 127.0.0.1:9000.")
    try:
        found = socket.getaddrinfo(match[1] or "127.0.0.1", int(match[2]), type=socket.SOCK_DGRAM)
    except (OSError, ValueError) as error:
        raise MonitorError(f"--osc {target}: there is no host {match[1]}. Give its IP address.") from error
    # Most receivers listen on IPv4 alone, also where `localhost` has both.
    family, *_, address = min(found, key=lambda one: one[0] != socket.AF_INET)
    return family, address


def _word(text: str) -> str:
    """OSC gives a meaning to / * ? [ ] { } , # and the space."""
    return quote(text, safe="")


def _element(message: bytes) -> bytes:
    return osc_types.write_int(len(message)) + message


@lru_cache(4096)
def _valid(output: str, known: bool) -> bytes:
    return _element(osc_types.write_string(f"{output}/valid") + _INTEGER + osc_types.write_int(known))
