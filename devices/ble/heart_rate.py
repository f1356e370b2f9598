"""Any strap or watch that offers the standard heart-rate service."""

import logging
import math
import time
from typing import TYPE_CHECKING

from ..events import Kind, Stream
from ..link import Link, RouteError, Sender
from . import heart_rate_packets, radio
from .beat_chain import BeatChain

if TYPE_CHECKING:
    from bleak import BleakClient

log = logging.getLogger(__name__)

ROUTE = "heart-rate"
DEVICE = "heart-rate strap"
SERVICE, MEASUREMENT = radio.uuid("180d"), radio.uuid("2a37")
_RATES_WITHOUT_INTERVALS = 8
"""So many in a row are more than a strap sends while it settles, or between two slow beats."""


def find(look_s: float) -> list[Sender]:
    straps = [advert for advert in radio.in_reach(look_s) if SERVICE in advert.services]
    return [radio.sender(ROUTE, advert, Strap(advert.name or advert.address, DEVICE).session) for advert in straps]


class Strap:
    """Outlives its connections, so that what is wrong with the device is said once."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._stream = name, Stream(Kind.BEATS, 0.0, device)
        self._rates_alone, self._gave_intervals = 0, False

    async def session(self, client: BleakClient, link: Link) -> None:
        await self.subscribe(client, link)
        await radio.wait(client, link)

    async def subscribe(self, client: BleakClient, link: Link) -> None:
        chain = BeatChain()

        def deliver(data: bytes) -> None:
            if (measured := heart_rate_packets.decode(data)) and (
                beats := chain.add(self._intervals_s(measured), time.monotonic())
            ):
                link.send(self._stream, *beats)

        if not radio.has(client, MEASUREMENT):
            raise RouteError("it does not offer its heart rate")
        await radio.subscribe(client, MEASUREMENT, deliver)

    def _intervals_s(self, measured: heart_rate_packets.Measurement) -> tuple[float, ...]:
        if measured.contact is False or not (measured.rate_bpm or measured.intervals_s):
            return (math.nan,)
        self._gave_intervals |= bool(measured.intervals_s)
        if not self._gave_intervals:
            self._rates_alone += 1
            if self._rates_alone == _RATES_WITHOUT_INTERVALS:
                log.warning(
                    "%s sends a heart rate but no beat-to-beat (RR) intervals, and nothing can be estimated from a "
                    "rate alone. Use a chest strap, or --profile polar for a Polar Verity Sense or OH1.",
                    self._name,
                )
        return measured.intervals_s
