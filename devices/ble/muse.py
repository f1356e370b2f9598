"""The EEG of a Muse 2, Muse S or Muse S Athena over direct Bluetooth."""

import time
from functools import partial
from typing import TYPE_CHECKING

from ..events import Floats
from ..link import Link, RouteError, Sender
from . import muse_packets, radio
from .muse_packets import ATHENA, ATHENA_TOO, CONTROL, EEG, ELECTRODES

if TYPE_CHECKING:
    from bleak import BleakClient

ROUTE = "muse-ble"
# Preset 21 is the four electrodes without optics, which cost battery and are reported to drop the link.
_START = ("h", "p21", "s", "d")
_ATHENA_START = ("v6", "s", "h", "p21", "s", "dc001", "dc001", "L1", "s")
_HALT, _KEEP_ALIVE = "h", "k"
_BETWEEN_COMMANDS_S, _KEEP_ALIVE_S = 0.2, 5.0


def find(look_s: float) -> list[Sender]:
    return [radio.sender(ROUTE, advert, _session) for advert in radio.in_reach(look_s) if _is_muse(advert)]


def _is_muse(advert: radio.Advert) -> bool:
    """The name alone would also fit loudspeakers of that brand."""
    return radio.uuid("fe8d") in advert.services or advert.name.startswith(("Muse-", "MuseS-"))


async def _session(client: BleakClient, link: Link) -> None:
    async def say(text: str) -> None:
        await client.write_gatt_char(CONTROL, muse_packets.command(text), response=False)

    start = await _subscribe(client, link)
    try:
        for text in start:
            await say(text)
            if not await radio.wait(client, link, _BETWEEN_COMMANDS_S):
                return
        while await radio.wait(client, link, _KEEP_ALIVE_S):
            await say(_KEEP_ALIVE)
    finally:
        if client.is_connected:
            await say(_HALT)


async def _subscribe(client: BleakClient, link: Link) -> tuple[str, ...]:
    """Returns the commands that start this kind of headband."""
    joiner, unpacker = muse_packets.Joiner(), muse_packets.AthenaUnpacker()

    def deliver(samples: tuple[Floats, Floats] | None) -> None:
        if samples:
            link.send(EEG, *samples)

    def take_electrode(electrode: int, data: bytes) -> None:
        deliver(joiner.add(electrode, data))

    def take_athena(data: bytes) -> None:
        deliver(unpacker.add(data, time.monotonic()))

    athena = radio.has(client, ATHENA)
    if not all(radio.has(client, needed) for needed in ([CONTROL] if athena else [CONTROL, *ELECTRODES])):
        raise RouteError("it does not offer EEG as a Muse 2, S or Athena does")
    # The replies are of no use, but a headband expects them to be listened to.
    await radio.subscribe(client, CONTROL, lambda _: None)
    if athena:
        for characteristic in (ATHENA, ATHENA_TOO):
            if radio.has(client, characteristic):
                await radio.subscribe(client, characteristic, take_athena)
        return _ATHENA_START
    for electrode, characteristic in enumerate(ELECTRODES):
        await radio.subscribe(client, characteristic, partial(take_electrode, electrode))
    return _START
