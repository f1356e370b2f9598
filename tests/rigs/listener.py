"""Keeps one sender connected, as the monitor does, and collects what it delivers."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from wer_monitor.devices.link import keep_connected

from rigs.command import wait_for


class Listener:
    def __init__(self, sender):
        self._inbox, self._stop, self._arrived = queue.SimpleQueue(), threading.Event(), []
        self._pool = ThreadPoolExecutor(1)
        self._listening = self._pool.submit(keep_connected, sender, self._inbox, self._stop)

    @property
    def arrived(self):
        while not self._inbox.empty():
            self._arrived.append(self._inbox.get())
        return self._arrived

    def take(self, kind, count):
        """The stream, stamps and values of what has come since the last call, once that is `count` samples."""

        def enough():
            found = [samples for samples in self.arrived if samples.stream.kind is kind]
            return found if sum(len(samples.stamps) for samples in found) >= count else None

        found = wait_for(enough, explain=lambda: self._listening.done() and self._listening.result())
        self._arrived = [samples for samples in self._arrived if all(samples is not one for one in found)]
        return found[0].stream, *(
            np.concatenate([getattr(one, part) for one in found]) for part in ("stamps", "values")
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._listening.result(30)
        self._pool.shutdown()
