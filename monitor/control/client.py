"""Finds a running monitor, and asks it things. This loads nothing heavy, so that a mark is not late."""

import contextlib
import http.client
import json
from dataclasses import dataclass
from typing import Any

from ...devices.errors import MonitorError
from .. import terminal
from .address import HOST, Address, published

_TIMEOUT_S, _LOOK_S = 60.0, 15.0


@dataclass(frozen=True)
class Remote:
    address: Address
    status: dict[str, Any]
    """Of one of its people, as it was when the monitor was found."""

    def ask(self, name: str, **arguments: object) -> dict[str, Any]:
        return json.loads(self.fetch(name, **arguments))

    def fetch(self, name: str, **arguments: object) -> bytes:
        try:
            return _post(self.address, name, arguments | {"person": self.status["person"]}, _TIMEOUT_S)
        except (OSError, http.client.HTTPException) as error:
            raise Gone(f"The monitor of {self.status['person']} has stopped, or does not answer.") from error

    def __str__(self) -> str:
        status = self.status
        return f"{status['person']} ({status['command']}, {status['elapsed']:.0f} s, {', '.join(status['models'])})"


class Gone(MonitorError):
    """The monitor has stopped."""


def running(person: str | None = None, pid: int | None = None) -> list[Remote]:
    found: list[Remote] = []
    for address in (address for address in published() if pid in (None, address.pid)):
        try:
            found += (Remote(address, status) for status in json.loads(_post(address, "people", {}, _LOOK_S)))
        except TimeoutError as error:
            # To pass it over would send its marks to somebody else's session.
            raise MonitorError(
                f"The monitor in process {address.pid} does not answer. Resume or end it, or name another with --pid."
            ) from error
        except ConnectionRefusedError:
            address.withdraw()
        except OSError, ValueError, http.client.HTTPException, _Foreign:
            continue
    return [remote for remote in found if person in (None, remote.status["person"])]


def find(person: str | None = None, pid: int | None = None) -> Remote:
    """The only one that fits, or the one that the user picks."""
    return pick(_fitting(person, pid))


def everybody(person: str | None = None, pid: int | None = None) -> list[Remote]:
    """All of one monitor's people, unless one is named."""
    found = _fitting(person, pid)
    return found if len({remote.address for remote in found}) == 1 else [pick(found)]


def _fitting(person: str | None, pid: int | None) -> list[Remote]:
    if found := running(person, pid):
        return found
    if others := (person or pid) and running():
        raise MonitorError(f"No running monitor fits. These are running:{_listed(others)}")
    raise MonitorError("No monitor is running. Start one with `wer-monitor start`, `demo`, or `replay --speed 1`.")


def pick(found: list[Remote]) -> Remote:
    chosen = found[0] if len(found) == 1 else None
    if not chosen and terminal.can_ask():
        chosen = terminal.ask_which("monitor", found, "Running")
    if not chosen:
        raise MonitorError(f"Several people are being monitored. Say which, with --person or --pid:{_listed(found)}")
    return chosen


class _Foreign(MonitorError):
    """Another program has the port now."""


def _listed(found: list[Remote]) -> str:
    return "".join(
        f"\n  --person {terminal.quoted(one.status['person'])} --pid {one.address.pid}    {one}" for one in found
    )


def _post(address: Address, name: str, arguments: object, timeout_s: float) -> bytes:
    with contextlib.closing(http.client.HTTPConnection(HOST, address.port, timeout_s)) as connection:
        headers = {"Authorization": f"Bearer {address.token}", "Content-Type": "application/json"}
        connection.request("POST", f"/{name}", json.dumps(arguments).encode(), headers)
        response = connection.getresponse()
        body = response.read()
    if response.status == 400:
        raise MonitorError(json.loads(body)["error"])
    if response.status != 200:
        raise _Foreign(f"The monitor refused the request: {response.status} {response.reason}.")
    return body
