"""Other programs that listen to a monitor, each with its real library. They note when each message came."""

import asyncio
import json
import socket
import threading
import time
from urllib.parse import urlsplit

import aiohttp
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer


class Osc:
    def __init__(self):
        self.messages, dispatcher = [], Dispatcher()
        dispatcher.set_default_handler(lambda address, value: self.messages.append((address, value, time.time())))
        self._server = BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher)
        self._server.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**21)
        self.target = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def values(self, address):
        return [value for own, value, _ in self.messages if own == address]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class WebSocket:
    """It reads until the monitor closes it."""

    def __init__(self, url):
        self.messages, self.arrivals = [], []
        self.thread = threading.Thread(target=lambda: asyncio.run(self._read(url)), daemon=True)
        self.thread.start()

    async def _read(self, url):
        async with aiohttp.ClientSession() as session, session.ws_connect(url) as client:
            async for message in client:
                self.arrivals.append(time.time())
                self.messages.append(json.loads(message.data))


class Inlet:
    def __init__(self, name):
        import pylsl

        (found,) = pylsl.resolve_byprop("name", name, timeout=30)
        self._inlet = pylsl.StreamInlet(found, recover=False)
        self.info = self._inlet.info(10)
        self._inlet.open_stream(10)
        self.samples, self.ages_s, self.arrivals = [], [], []
        self.thread = threading.Thread(target=self._read, args=(pylsl, self.info.get_channel_labels()), daemon=True)
        self.thread.start()

    def _read(self, pylsl, labels):
        while True:
            try:
                sample, stamp = self._inlet.pull_sample(1.0)
            except RuntimeError:
                return
            if sample:
                self.arrivals.append(time.time())
                self.ages_s.append(pylsl.local_clock() - stamp)
                self.samples.append(dict(zip(labels, sample, strict=True)))


def deaf(url):
    """A WebSocket client that reads nothing after the handshake."""
    parts, client = urlsplit(url), socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.connect((parts.hostname, parts.port))
    lines = [f"GET {parts.path}?{parts.query} HTTP/1.1", f"Host: {parts.netloc}", "Connection: Upgrade"]
    lines += ["Upgrade: websocket", "Sec-WebSocket-Version: 13", f"Sec-WebSocket-Key: {'A' * 22}==", "", ""]
    client.sendall("\r\n".join(lines).encode())
    assert client.recv(12) == b"HTTP/1.1 101"
    return client
