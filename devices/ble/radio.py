"""Bluetooth Low Energy through bleak. Each call runs its own event loop, and so needs a thread of its own."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from ..link import RouteError

if TYPE_CHECKING:
    from bleak import BleakClient

_T = TypeVar("_T")
_FIND_S, _CONNECT_S = 3.0, 15.0


def run(work: Coroutine[Any, Any, _T]) -> _T:
    from bleak.exc import BleakError

    try:
        return asyncio.run(work)
    except TimeoutError as error:
        raise RouteError("the device does not answer") from error
    except BleakError as error:
        raise RouteError(f"Bluetooth says: {error.args[0] if error.args else error}") from error
    except (OSError, EOFError) as error:
        raise RouteError("this computer has no working Bluetooth") from error


async def scan(duration_s: float) -> dict[str, str]:
    """The name of each device that advertises, by its address."""
    from bleak import BleakScanner

    found = await asyncio.wait_for(BleakScanner.discover(duration_s, return_adv=True), duration_s + _FIND_S)
    return {address: advert.local_name or device.name or "" for address, (device, advert) in found.items()}


@contextlib.asynccontextmanager
async def connect(address: str) -> AsyncGenerator["BleakClient"]:
    from bleak import BleakClient, BleakScanner

    device = await BleakScanner.find_device_by_address(address, _FIND_S)
    if device is None:
        raise RouteError("it is out of reach or switched off")
    async with BleakClient(device, timeout=_CONNECT_S) as client:
        yield client


def uuid(short: str) -> str:
    return f"0000{short}-0000-1000-8000-00805f9b34fb"
