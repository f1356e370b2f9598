"""Polar sensors over Polar Measurement Data (PMD): an H10's ECG, and the pulse wave of a Verity Sense or OH1."""

import contextlib
import logging
import re
import time
from typing import TYPE_CHECKING

from ..events import Kind, Stream
from ..link import Link, RouteError, Sender
from . import polar_packets, radio
from .beat_chain import BeatChain
from .heart_rate import Strap
from .polar_packets import CONTROL, DATA, Measure, Reply, Request, Setting, Spacing

if TYPE_CHECKING:
    from bleak import BleakClient

log = logging.getLogger(__name__)

ROUTE = "polar"
_KINDS = {Measure.ECG: Kind.ECG, Measure.PPG: Kind.PULSE, Measure.ACC: Kind.ACCELERATION, Measure.PPI: Kind.BEATS}
_ECG_SETTINGS: dict[Setting, float] = {Setting.RATE: 130, Setting.RESOLUTION: 14}
_WANTED = {Setting.RATE: 55, Setting.RESOLUTION: 16, Setting.RANGE: 8, Setting.CHANNELS: 4}
"""Of what an optical sensor lists, the nearest is taken."""
_TRUE_RATES_HZ = {("Polar Verity Sense", Measure.PPG, 135.0): 55.0, ("Polar OH1", Measure.PPG, 130.0): 135.0}
"""These list one rate and send another."""
_REPLY_S, _FRAME_S, _PPI_FRAME_S, _PPI_PACE_S = 2.5, 4.0, 40.0, 5.0
_SHORT_LIVED_S, _SHORT_LIVES = 60.0, 3


class _Unusable(Exception):
    """PMD, or one of its measures, cannot be had on this connection."""


def find(look_s: float) -> list[Sender]:
    sensors = [advert for advert in radio.in_reach(look_s) if advert.name.startswith("Polar ")]
    return [radio.sender(ROUTE, advert, _Sensor(advert.name).session) for advert in sensors]


def make(name: str) -> str:
    """`Polar H10 B5073A26` is a Polar H10."""
    model = re.sub(r" [0-9A-F]{6,}$", "", name)
    return "Polar Verity Sense" if model == "Polar Sense" else model


class _Sensor:
    """Outlives its connections, to remember how PMD fared and what the user has been told."""

    def __init__(self, name: str) -> None:
        self._name, self._device = name, make(name)
        self._strap = Strap(name, self._device)
        self._said: set[str] = set()
        self._short_lives = 0

    async def session(self, client: BleakClient, link: Link) -> None:
        pmd = _Pmd(client, link, self._device)
        try:
            await self._measure(client, link, pmd)
        except _Unusable as error:
            self._say("plain heart rate", error)
            if Measure.ECG not in pmd.offered:
                await self._strap.subscribe(client, link)
            await radio.wait(client, link)

    async def _measure(self, client: BleakClient, link: Link, pmd: _Pmd) -> None:
        if self._short_lives >= _SHORT_LIVES:
            raise _Unusable("the link keeps failing when raw signals are asked for")
        started_s = time.monotonic()
        try:
            await pmd.open()
            if Measure.ECG in pmd.offered:
                await self._strap.subscribe(client, link)
                # A chest does not move as a wrist does, and ECG with acceleration is known to drop the link.
                await pmd.start(Measure.ECG)
                await pmd.follow(Measure.ECG)
            else:
                await self._measure_optically(pmd)
        except _Unusable:
            raise
        except Exception:
            short_lived = time.monotonic() - started_s < _SHORT_LIVED_S
            self._short_lives = self._short_lives + (1 if pmd.heard else 2) if short_lived else 0
            raise
        finally:
            await pmd.stop(*pmd.running)

    async def _measure_optically(self, pmd: _Pmd) -> None:
        with contextlib.suppress(_Unusable):
            await pmd.start(Measure.ACC)
        try:
            await pmd.start(Measure.PPG)
            await pmd.follow(Measure.PPG)
        except _Unusable as error:
            # Second best: the sensor's own intervals take 25 s to start, and then come up to 5 s late.
            await pmd.stop(Measure.PPG)
            try:
                await pmd.start(Measure.PPI)
            except _Unusable:
                raise error from None
            self._say("its own beat intervals", error)
            await pmd.follow(Measure.PPI)

    def _say(self, instead: str, cause: _Unusable) -> None:
        if instead not in self._said:
            self._said.add(instead)
            log.warning("%s: %s. Falling back on %s.", self._name, cause, instead)


class _Pmd:
    """The service on one connection."""

    def __init__(self, client: BleakClient, link: Link, device: str) -> None:
        self._client, self._link, self._device = client, link, device
        self.offered: set[Measure] = set()
        self.running: set[Measure] = set()
        self.heard: dict[Measure, float] = {}
        """When each measure's latest frame came."""
        self._replies: list[Reply] = []
        self._streams: dict[Measure, tuple[Stream, Spacing | BeatChain]] = {}
        self._factors: dict[Measure, float] = {}

    async def open(self) -> None:
        from bleak.exc import BleakError

        if not (radio.has(self._client, CONTROL) and radio.has(self._client, DATA)):
            raise _Unusable("it offers no raw signals")
        try:
            offered = polar_packets.offered(bytes(await self._client.read_gatt_char(CONTROL)))
            await radio.subscribe(self._client, CONTROL, self._take_reply)
            await radio.subscribe(self._client, DATA, self._take_frame)
        except BleakError as error:
            raise self._denied(error) from error
        self.offered = offered

    async def start(self, measure: Measure) -> None:
        if measure not in self.offered:
            raise _Unusable(f"it offers no {measure.name}")
        settings = await self._settings(measure)
        rate_hz = float(settings.get(Setting.RATE, 0))
        rate_hz = _TRUE_RATES_HZ.get((self._device, measure, rate_hz), rate_hz)
        timing = Spacing(rate_hz) if rate_hz else BeatChain(_PPI_PACE_S)
        self._streams[measure] = Stream(_KINDS[measure], rate_hz, self._device), timing
        # From here on it may be running, whether or not a reply comes.
        self.running.add(measure)
        reply = await self._ask(Request.START, measure, settings)
        if reply.status == polar_packets.ALREADY:
            await self._ask(Request.STOP, measure)
            reply = await self._ask(Request.START, measure, settings)
        if reply.status:
            self.running.discard(measure)
            raise _Unusable(f"it refuses to send {measure.name} ({reply.refusal})")
        if factor := polar_packets.decode_settings(reply.payload).get(Setting.FACTOR):
            self._factors[measure] = factor[0]

    async def follow(self, measure: Measure) -> None:
        """Deliver while the link wants it, and the sensor keeps sending `measure`."""
        started_s = time.monotonic()
        patience_s = _PPI_FRAME_S if measure is Measure.PPI else _FRAME_S

        def ended() -> bool:
            return measure not in self.running or time.monotonic() - self.heard.get(measure, started_s) > patience_s

        if await radio.wait(self._client, self._link, until=ended):
            if measure in self.heard:
                raise RouteError(f"it stopped sending {measure.name}")
            raise _Unusable(f"it agrees to send {measure.name}, but nothing readable comes")

    async def stop(self, *measures: Measure) -> None:
        """A sensor that is not told to stop measures until its battery is flat."""
        for measure in sorted(self.running.intersection(measures)):
            self.running.discard(measure)
            if self._client.is_connected:
                await self._client.write_gatt_char(CONTROL, polar_packets.request(Request.STOP, measure), response=True)

    async def _settings(self, measure: Measure) -> dict[Setting, float]:
        if measure in (Measure.ECG, Measure.PPI):
            return _ECG_SETTINGS if measure is Measure.ECG else {}
        reply = await self._ask(Request.SETTINGS, measure)
        listed = polar_packets.decode_settings(reply.payload)
        if reply.status or not all(listed.get(Setting.RATE, (0,))):
            raise _Unusable(f"it lists no settings for {measure.name} ({reply.refusal})")
        return {
            setting: min((abs(value - wanted), value) for value in listed[setting])[1]
            for setting, wanted in _WANTED.items()
            if setting in listed
        }

    async def _ask(self, request: Request, measure: Measure, settings: dict[Setting, float] | None = None) -> Reply:
        from bleak.exc import BleakError

        def parts() -> list[Reply]:
            return [reply for reply in self._replies if (reply.request, reply.measure) == (request, measure)]

        def complete() -> bool:
            return any(reply.status or not reply.more for reply in parts())

        self._replies.clear()
        try:
            message = polar_packets.request(request, measure, settings or {})
            await self._client.write_gatt_char(CONTROL, message, response=True)
        except BleakError as error:
            raise self._denied(error) from error
        if not await radio.wait(self._client, self._link, _REPLY_S, complete):
            raise radio.Unwanted
        if not complete():
            raise _Unusable(f"it does not answer a request for {measure.name}")
        return Reply(request, measure, parts()[-1].status, False, b"".join(reply.payload for reply in parts()))

    def _denied(self, error: Exception) -> Exception:
        if not self._client.is_connected:
            return RouteError("not connected")
        return _Unusable(f"it denies access to its raw signals, and may need pairing ({error})")

    def _take_reply(self, data: bytes) -> None:
        self.running -= polar_packets.stopped(data)
        if reply := polar_packets.decode_reply(data):
            self._replies.append(reply)

    def _take_frame(self, data: bytes) -> None:
        frame = polar_packets.decode_frame(data, self._factors)
        if frame is None or frame.measure not in self.running:
            return
        stream, timing = self._streams[frame.measure]
        self.heard[frame.measure] = now_s = time.monotonic()
        if isinstance(timing, BeatChain):
            if beats := timing.add(frame.values[:, 0].tolist(), now_s):
                self._link.send(stream, *beats)
        elif (stamps := timing.stamps(frame)) is not None:
            values = polar_packets.pulse(frame.values) if frame.measure is Measure.PPG else frame.values
            self._link.send(stream, stamps, values)
