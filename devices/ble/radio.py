"""Bluetooth Low Energy through bleak. Each call runs its own event loop, and so needs a thread of its own."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..link import Link, RouteError, Sender
from ..sharing import shared_call

if TYPE_CHECKING:
    from bleak import BleakClient

_FIND_S, _CONNECT_S = 3.0, 15.0
_POLL_S = 0.1
_REMEDY = "switch it on and allow this program to use it, or plug in a Bluetooth LE adapter"

Session = Callable[["BleakClient", Link], Awaitable[None]]
"""Makes a connected device send, and delivers while the link wants it."""


class Unwanted(BaseException):
    """Ends a session from deep within. Like a cancellation, it is no failure."""


@dataclass(frozen=True)
class Advert:
    address: str
    name: str
    services: tuple[str, ...]


@shared_call
def in_reach(look_s: float) -> list[Advert]:
    return _run(_scan(look_s))


def sender(route: str, advert: Advert, session: Session, dropped: str = "the link dropped") -> Sender:
    async def listen(link: Link) -> None:
        async with _connect(advert.address) as client:
            try:
                await session(client, link)
            except Unwanted:
                pass
            except Exception as error:
                # Whatever was being asked of the device then fails, with a message that misleads.
                if not client.is_connected:
                    raise RouteError(dropped) from error
                raise

    name = advert.name or "unnamed device"
    return Sender(route, name, advert.address, lambda link: _run(listen(link)), needs_confirming=True)


async def wait(
    client: BleakClient, link: Link, at_most_s: float = float("inf"), until: Callable[[], object] = lambda: False
) -> bool:
    """Let notifications come in. False as soon as the link is no longer wanted."""
    deadline_s = time.monotonic() + at_most_s
    while link.wanted():
        if not client.is_connected:
            raise RouteError("not connected")
        if until() or time.monotonic() >= deadline_s:
            return True
        await asyncio.sleep(min(_POLL_S, at_most_s))
    return False


async def subscribe(client: BleakClient, characteristic: str, take: Callable[[bytes], None]) -> None:
    await client.start_notify(characteristic, lambda _, data: take(bytes(data)))


def has(client: BleakClient, characteristic: str) -> bool:
    return client.services.get_characteristic(characteristic) is not None


def uuid(short: str) -> str:
    return f"0000{short}-0000-1000-8000-00805f9b34fb"


def _run[T](work: Coroutine[Any, Any, T]) -> T:
    from bleak.exc import BleakError

    try:
        return asyncio.run(work)
    except TimeoutError as error:
        raise RouteError("the device does not answer") from error
    except (BleakError, OSError, EOFError) as error:
        raise RouteError(f"Bluetooth says: {error.args[0] if isinstance(error, BleakError) else error}") from error


async def _scan(look_s: float) -> list[Advert]:
    from bleak import BleakScanner
    from bleak.exc import BleakError

    try:
        found = await asyncio.wait_for(BleakScanner.discover(look_s, return_adv=True), look_s + _FIND_S)
    except (BleakError, OSError, EOFError) as error:
        cause = f" ({str(error.args[0]).rstrip('.')})" if isinstance(error, BleakError) and error.args else ""
        raise RouteError(f"this computer has no working Bluetooth{cause}: {_REMEDY}") from error
    return [
        Advert(address, advert.local_name or device.name or "", tuple(advert.service_uuids))
        for address, (device, advert) in found.items()
    ]


@contextlib.asynccontextmanager
async def _connect(address: str) -> AsyncGenerator[BleakClient]:
    from bleak import BleakClient, BleakScanner

    device = await BleakScanner.find_device_by_address(address, _FIND_S)
    if device is None:
        raise RouteError("it is out of reach or switched off")
    async with BleakClient(device, timeout=_CONNECT_S) as client:
        yield client
