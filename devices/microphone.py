"""Microphones through PortAudio, each at the rate that it offers."""

import contextlib
import importlib
import logging
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import audio
from .events import Floats
from .link import Link, RouteError, Sender

ROUTE = "microphone"
DEFAULT = "default"
STREAM = audio.stream("microphone")
_BLOCK_S = 0.2
_SHORTEST_GAP_S = 0.2
"""Of an overflow, whose length nobody knows. A shorter one could be smoothed away as jitter."""
_HELD_BLOCKS = 5
"""After an overflow, these wait until the least delayed of them shows how long it was. The first is often late."""
_MAX_CHANNELS = 2
_NO_PORTAUDIO = "PortAudio is not installed: on Debian or Ubuntu, run: sudo apt install libportaudio2"
_NO_MICROPHONE = "this computer has no microphone: plug one in, and allow this program to use it"


@dataclass(frozen=True)
class _Input:
    index: int
    name: str
    address: str
    """Unlike the index, it does not change when other devices come and go."""
    rate_hz: float
    channels: int
    default: bool


class _PortAudio:
    """It lists the devices once, as it starts, and can be started anew only while none is open."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open_streams = 0
        self.library: Any = None

    def inputs(self) -> list[_Input]:
        """To be called with the lock held. The default comes first."""
        if not self.open_streams:
            self._start()
        # Windows lists each device under several host APIs.
        hosts, default = self.library.query_hostapis(), self.library.default.device["input"]
        devices = [device for device in self.library.query_devices() if device["max_input_channels"]]
        names = Counter(device["name"] for device in devices)
        inputs = [
            _Input(
                device["index"],
                device["name"],
                device["name"] + (f", {hosts[device['hostapi']]['name']}" if names[device["name"]] > 1 else ""),
                device["default_samplerate"],
                device["max_input_channels"],
                device["index"] == default,
            )
            for device in devices
        ]
        return sorted(inputs, key=lambda one: not one.default)

    def _start(self) -> None:
        try:
            with _messages_held():
                if self.library is None:
                    self.library = importlib.import_module("sounddevice")
                    return
                if self.library._initialized:
                    self.library._terminate()
                self.library._initialize()
        except OSError as error:
            raise RouteError(_NO_PORTAUDIO) from error
        except Exception as error:
            # While the import fails, its PortAudioError cannot be named.
            raise RouteError(f"PortAudio does not start ({error}): restart the sound server") from error


@contextlib.contextmanager
def _messages_held() -> Generator[None]:
    """sounddevice hides ALSA's chatter by sending the whole process's standard error nowhere while PortAudio starts."""
    with contextlib.ExitStack() as held:
        for handler in logging.getLogger("wer_monitor").handlers:
            handler.acquire()
            held.callback(handler.release)
        yield


_portaudio = _PortAudio()


def find() -> list[Sender]:
    """The system's default input comes first, with the address DEFAULT."""
    with _portaudio.lock:
        inputs = _portaudio.inputs()
    if not inputs:
        raise RouteError(_NO_MICROPHONE)
    return [
        Sender(
            ROUTE,
            one.name,
            DEFAULT if one.default else one.address,
            partial(_listen, one.address),
            aliases=(one.address,),
        )
        for one in inputs
    ]


@dataclass(frozen=True, slots=True)
class Block:
    frames: NDArray[np.float32]
    """(frames, channels)"""
    arrived_s: float
    after_loss: bool


class Stamper:
    """Converts blocks, and stamps them by counting samples from a moment on the monotonic clock."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._converter: audio.Converter | None = None
        self._start_s, self._count, self._taken_s = -np.inf, 0, 0.0
        self._held: list[Block] = []
        self._lags_s = deque[float](maxlen=10)
        """Of the count behind the clock. Over hours the two drift seconds apart, which is no part of a gap."""

    def add(self, block: Block) -> tuple[Floats, Floats]:
        """Stamps (n,) and values (n, 1), of which there may be none yet."""
        blocks = [*self._held, block]
        self._held = []
        if self._converter and block.after_loss:
            # A single block between two overflows cannot be placed, and is lost with them.
            blocks, self._held = blocks[:-1] if len(blocks) > 2 else [], [block]
        elif 1 < len(blocks) < _HELD_BLOCKS:
            blocks, self._held = [], blocks
        if not blocks:
            return np.empty(0), np.empty((0, 1))
        frames = np.concatenate([one.frames for one in blocks])
        if self._converter is None or len(blocks) > 1:
            self._restart(blocks)
            self._converter = audio.Converter(self._rate_hz)
        self._taken_s += len(frames) / self._rate_hz
        self._lags_s.append(blocks[-1].arrived_s - self._start_s - self._taken_s)
        values = self._converter.convert(frames)
        first, self._count = self._count, self._count + len(values)
        return self._start_s + np.arange(first, self._count, dtype=np.float64) / audio.RATE_HZ, values

    def _restart(self, blocks: list[Block]) -> None:
        ends_s = accumulate(len(block.frames) / self._rate_hz for block in blocks)
        start_s = min(block.arrived_s - end_s for block, end_s in zip(blocks, ends_s, strict=True))
        earliest_s = self._start_s + self._count / audio.RATE_HZ + _SHORTEST_GAP_S
        self._start_s, self._count, self._taken_s = max(start_s - min(self._lags_s, default=0.0), earliest_s), 0, 0.0


def _listen(address: str, link: Link) -> None:
    blocks: queue.SimpleQueue[Block] = queue.SimpleQueue()

    def copy(frames: NDArray[np.float32], _count: int, _times: object, status: Any) -> None:
        blocks.put(Block(frames.copy(), time.monotonic(), status.input_overflow))

    with _portaudio.lock:
        device = next((one for one in _portaudio.inputs() if one.address == address), None)
        if device is None:
            raise RouteError("it is unplugged, or the sound server is down")
        stream = _open(device, copy)
        _portaudio.open_streams += 1
    try:
        stamper = Stamper(device.rate_hz)
        while link.wanted():
            try:
                stamps, values = stamper.add(blocks.get(timeout=2 * _BLOCK_S))
            except queue.Empty:
                if not stream.active:
                    raise RouteError("it was unplugged, or the sound server stopped") from None
                continue
            if len(stamps):
                link.send(STREAM, stamps, values)
    finally:
        with _portaudio.lock:
            stream.close()
            _portaudio.open_streams -= 1


def _open(device: _Input, callback: object) -> Any:
    """Sound servers offer dozens of channels that are copies or silence, and raw hardware may insist on all it has."""
    sounddevice, refusal = _portaudio.library, None
    for channels in dict.fromkeys((min(device.channels, _MAX_CHANNELS), device.channels)):
        stream = None
        try:
            stream = sounddevice.InputStream(
                device.rate_hz, round(_BLOCK_S * device.rate_hz), device.index, channels, "float32", callback=callback
            )
            stream.start()
        except sounddevice.PortAudioError as error:
            refusal = error
            if stream is not None:
                stream.close()
        else:
            return stream
    raise RouteError(f"it cannot be opened ({refusal}): close other programs that use it, and allow this one to")
