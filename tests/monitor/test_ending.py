"""What has arrived is in the session, however the run ends."""

import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from rigs import sessions
from wer_monitor.devices import e4
from wer_monitor.devices.events import Chunk, Mark
from wer_monitor.devices.link import Sender
from wer_monitor.devices.session.reader import Session
from wer_monitor.models.modalities import Modality
from wer_monitor.monitor import run
from wer_monitor.monitor.config import Config
from wer_monitor.monitor.live import Live


def person(name, go, sent):
    """Their band sends half a second of samples and a press when it is told to."""

    def listen(link):
        go.wait()
        link.send(e4.PULSE, np.arange(32) / 64, np.ones((32, 1)))
        link.press("button")
        sent.release()
        while link.wanted():
            time.sleep(0.01)

    search = SimpleNamespace(run=lambda _, capture: capture(Sender("test", name, name, listen)))
    live = Live(search, 1, np.inf, None, recorded=True)
    return run.Source("start", live.events(), [Modality.WEARABLE], Config(person=name), left=live.left)


@pytest.mark.parametrize("people", [1, 2])
def test_samples_that_are_still_held_or_queued_are_recorded(tmp_path, people):
    go, sent = threading.Event(), threading.Semaphore(0)
    sources = [person(f"p{number}", go, sent) for number in range(people)]
    with run.opened(sources, run.Options(record=tmp_path / "sessions")) as opened:
        next(opened.estimates)
        go.set()
        for _ in sources:
            assert sent.acquire(timeout=30)
    found = list(Session.below(tmp_path / "sessions"))
    assert len(found) == people
    for session in found:
        assert sum(len(chunk.times) for chunk in sessions.events_of(session, Chunk)) == 32
        assert [mark.text for mark in sessions.events_of(session, Mark)] == ["button"]
