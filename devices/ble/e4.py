"""An E4 over direct Bluetooth, which needs none of Empatica's retired software."""

import time
from functools import partial
from typing import TYPE_CHECKING

from .. import e4
from ..link import Link, Sender
from . import e4_packets, radio

if TYPE_CHECKING:
    from bleak import BleakClient

ROUTE = "direct BLE"
_NAME = "Empatica E4"
_DROPPED = "the link dropped (older firmware then switches off: press the button)"


def find(look_s: float) -> list[Sender]:
    bands = [advert for advert in radio.in_reach(look_s) if advert.name.startswith(_NAME)]
    return [radio.sender(ROUTE, advert, _session, _DROPPED) for advert in bands]


async def _session(client: BleakClient, link: Link) -> None:
    def deliver(sensor: e4_packets.Sensor, unpacker: e4_packets.Unpacker, data: bytes) -> None:
        if samples := unpacker.unpack(data, time.monotonic()):
            link.send(sensor.stream, *samples)

    def press(_: bytes) -> None:
        link.press(e4.BUTTON)

    handlers = {
        short: partial(deliver, sensor, e4_packets.Unpacker(sensor)) for short, sensor in e4_packets.SENSORS.items()
    }
    for short, handler in {**handlers, e4_packets.BUTTON: press}.items():
        if radio.has(client, radio.uuid(short)):
            await radio.subscribe(client, radio.uuid(short), handler)
    commands = radio.uuid(e4_packets.COMMANDS)
    await client.write_gatt_char(commands, e4_packets.start_command(time.time()))
    try:
        await radio.wait(client, link)
    finally:
        if client.is_connected:
            await client.write_gatt_char(commands, e4_packets.STOP)
