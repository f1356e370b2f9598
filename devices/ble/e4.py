"""An E4 over direct Bluetooth, which needs none of Empatica's retired software."""

import asyncio
import time
from functools import partial

from .. import e4
from ..link import Link, RouteError, Sender
from . import e4_packets, radio

ROUTE = "direct BLE"
_NAME = "Empatica E4"


def find(duration_s: float) -> list[Sender]:
    return [
        Sender(ROUTE, name, address, partial(_listen, address), needs_confirming=True)
        for address, name in radio.run(radio.scan(duration_s)).items()
        if name.startswith(_NAME)
    ]


def _listen(address: str, link: Link) -> None:
    radio.run(_stream(address, link))


async def _stream(address: str, link: Link) -> None:
    def deliver(sensor: e4_packets.Sensor, unpacker: e4_packets.Unpacker, _: object, data: bytearray) -> None:
        if samples := unpacker.unpack(bytes(data), time.monotonic()):
            link.send(sensor.stream, *samples)

    def press(_: object, data: bytearray) -> None:
        link.press(e4.BUTTON)

    commands = radio.uuid(e4_packets.COMMANDS)
    async with radio.connect(address) as client:
        handlers = {
            short: partial(deliver, sensor, e4_packets.Unpacker(sensor)) for short, sensor in e4_packets.SENSORS.items()
        }
        for short, handler in {**handlers, e4_packets.BUTTON: press}.items():
            if client.services.get_characteristic(radio.uuid(short)):
                await client.start_notify(radio.uuid(short), handler)
        await client.write_gatt_char(commands, e4_packets.start_command(time.time()))
        try:
            while link.wanted():
                if not client.is_connected:
                    raise RouteError("the link dropped (older firmware then switches off: press the button)")
                await asyncio.sleep(0.1)
        finally:
            if client.is_connected:
                await client.write_gatt_char(commands, e4_packets.STOP)
