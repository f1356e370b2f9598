"""The microphone route in a process of its own, which connects when the test asks for sound or for a loss."""

import pickle
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np


class Ear:
    def __init__(self, address="default"):
        self._process = subprocess.Popen(
            [sys.executable, __file__, address], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/"
        )
        self._watchdog = threading.Timer(60, self._process.kill)
        self._watchdog.start()
        self._listening = False
        self.found = pickle.load(self._process.stdout)
        """The addresses, or why there are none."""

    def _next(self):
        if not self._listening:
            self._process.stdin.write(b"\n")
            self._process.stdin.flush()
        news = pickle.load(self._process.stdout)
        self._listening = not isinstance(news, str)
        return news

    def hear(self, seconds):
        """Stamps (n,) and samples (n,) of at least that long."""
        blocks = []
        while sum(len(stamps) for stamps, _ in blocks) < seconds * 16_000:
            blocks.append(self._next())
            assert self._listening, blocks[-1]
        return _joined(blocks)

    def hear_sound(self, seconds):
        """From the last of the silence until that long after the first sound."""
        blocks = [self.hear(0.1)]
        while not blocks[-1][1].any():
            blocks = [blocks[-1], self.hear(0.1)]
        return _joined([*blocks, self.hear(seconds)])

    def loss(self):
        while not isinstance(news := self._next(), str):
            pass
        return news

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._watchdog.cancel()
        self._process.kill()
        self._process.communicate()


def _joined(blocks):
    return tuple(np.concatenate(part) for part in zip(*blocks, strict=True))


def _tell(news):
    pickle.dump(news, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _serve(address):
    from wer_monitor.devices import microphone
    from wer_monitor.devices.link import RouteError

    try:
        senders = {sender.address: sender for sender in microphone.find()}
    except RouteError as error:
        return _tell(str(error))
    _tell(list(senders))
    link = SimpleNamespace(wanted=lambda: True, send=lambda _, stamps, values: _tell((stamps, values[:, 0])))
    for _ in sys.stdin:
        try:
            senders[address].listen(link)
        except RouteError as error:
            _tell(str(error))


if __name__ == "__main__":
    _serve(sys.argv[1])
