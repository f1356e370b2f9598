"""Real pylsl, with each publisher's metadata."""

import contextlib
import queue
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from rigs.command import wait_for
from rigs.lsl_publishers import EPOC, MAC, MUSE, PUBLISHERS, Outlet, Publisher
from wer_monitor.devices import link
from wer_monitor.devices.events import Chunk, Kind, Stream
from wer_monitor.devices.lsl import directory, finder, follow, inlets, markers

pytestmark = [pytest.mark.xdist_group("lsl"), pytest.mark.usefixtures("loopback")]


@pytest.fixture
def usable():
    """Finds the one device. The directory then stays open, as the markers keep it in a run."""

    def find():
        stack.enter_context(directory.opened())
        (sender,) = wait_for(lambda: [sender for sender in finder.find(0.4).devices if not sender.refusal])
        return sender

    with contextlib.ExitStack() as stack:
        yield find


@contextlib.contextmanager
def listening(sender):
    """Gives a function that returns all values so far, by stream."""
    inbox, stop, arrived = queue.SimpleQueue(), threading.Event(), {}
    thread = threading.Thread(target=link.keep_connected, args=(sender, inbox, stop))

    def values():
        while not inbox.empty():
            samples = inbox.get()
            arrived.setdefault(samples.stream, []).extend(samples.values.tolist())
        return arrived

    thread.start()
    try:
        yield values
    finally:
        stop.set()
        thread.join()


def counting(electrodes, rate_hz, first=0):
    values = np.arange(first, first + 120.0)[:, None] + 1000 * np.arange(len(electrodes))
    return Chunk.regular(Stream(Kind.EEG, rate_hz, "", electrodes), time.time(), values)


@pytest.mark.parametrize(
    ("program", "make", "electrodes", "rate_hz", "called"),
    [
        ("muselsl", "Muse", MUSE, 256, MAC),
        ("muselsl-athena", "Muse", MUSE, 256, "muse"),
        ("openmuse", "Muse", MUSE, 256, MAC),
        ("bluemuse", "Muse", MUSE, 256, "Muse-1234"),
        ("emotivpro", "Emotiv", EPOC, 128, "EmotivDataStream-EEG"),
        ("openbci", "OpenBCI", ("Fp1", "Fp2", "C3", "C4", "P7", "P8", "O1", "O2"), 250, "obci_eeg1"),
    ],
)
def test_a_headset_gives_its_electrodes_and_nothing_else(usable, program, make, electrodes, rate_hz, called):
    chunk = counting(electrodes, rate_hz)
    with Publisher(program) as publisher, listening(sender := usable()) as values:
        wait_for(lambda: publisher.listened_to)
        publisher.send([chunk])
        wait_for(
            lambda: values() == {Stream(Kind.EEG, rate_hz, make, electrodes): chunk.values.tolist()}, explain=values
        )
        assert len(publisher.heard) == 1
    assert sender.is_called(called)


def test_an_emotibit_gives_pulse_skin_and_three_axes_as_one(usable):
    with Publisher("emotibit") as publisher, listening(usable()) as values:
        wait_for(lambda: len(publisher.heard) == 6)
        now = time.time()
        for index in range(len(publisher.specs)):
            publisher.push([now], [index], index)
        wait_for(lambda: len(values()) == 4)
    assert {(stream.kind, stream.rate_hz, stream.device): rows for stream, rows in values().items()} == {
        (Kind.PULSE, 25, "EmotiBit"): [[2]],
        (Kind.EDA, 15, "EmotiBit"): [[4]],
        (Kind.TEMPERATURE, 7.5, "EmotiBit"): [[6]],
        (Kind.ACCELERATION, 25, "EmotiBit"): [[9, 10, 11]],
    }


@pytest.mark.parametrize("form", ["int16", "int32", "double64"])
def test_any_number_format_and_declared_unit(usable, form):
    with Publisher(Outlet("strap", "RR", "s", 0, 1, "ms", form)) as publisher, listening(usable()) as values:
        wait_for(lambda: publisher.listened_to)
        publisher.outlets[0].push_sample([750])
        assert list(wait_for(values).values()) == [[[0.75]]]


def test_a_stream_that_outlives_its_headband_gives_way_to_the_live_one(usable, monkeypatch):
    monkeypatch.setattr(link, "SILENCE_S", 2.5)
    with Publisher(PUBLISHERS["muselsl"][0]) as stale, listening(usable()) as values:
        wait_for(lambda: stale.listened_to)
        with Publisher(PUBLISHERS["muselsl"][0]) as live:
            wait_for(lambda: live.send([counting(MUSE, 256)]) or values())


def test_two_live_streams_that_look_alike_are_both_left_alone(usable, caplog):
    spec = PUBLISHERS["muselsl"][0]
    with Publisher(spec) as one, Publisher(spec) as other, listening(usable()) as values:
        wait_for(lambda: one.send([counting(MUSE, 256)]) or other.send([counting(MUSE, 256)]) or "alike" in caplog.text)
        assert not values()


def test_a_backlog_after_the_process_was_held_up_is_no_silence(usable, monkeypatch):
    opened, now_s, inbox, stop = [], [1.0], queue.SimpleQueue(), threading.Event()

    def held_up(_):
        publisher.push([time.time()], [now_s[0]])
        wait_for(lambda: opened[0].has_samples)
        now_s[0] += 100
        if now_s[0] > 300:
            stop.set()

    monkeypatch.setattr(inlets.Inlet, "open", lambda self, own=inlets.Inlet.open: (own(self), opened.append(self)))
    monkeypatch.setattr(link, "time", SimpleNamespace(monotonic=lambda: now_s[0]))
    with Publisher(Outlet("chest", "ECG", "c", 130)) as publisher:
        clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: held_up(wait_for(lambda: publisher.heard)))
        monkeypatch.setattr(follow, "time", clock)
        usable().listen(link.Link(inbox, stop, 1, lambda: None))
    assert [inbox.get().values.item() for _ in range(inbox.qsize())] == [1, 101, 201]


def test_a_stream_is_asked_about_itself_once_and_one_beyond_the_limits_never(usable, monkeypatch):
    asked, ask = [], inlets._ask
    monkeypatch.setattr(inlets, "_ask", lambda inlet, stream: asked.append(stream.description) or ask(inlet, stream))
    with Publisher(chest := Outlet("chest", "ECG", "c", 130), Outlet("wide", "EEG", "w", 100, 1025)):
        usable()
        wait_for(lambda: any("publish at most 1024" in sender.refusal for sender in finder.find(0).devices))
    assert asked == [chest.description]


def test_one_inlet_gives_its_markers_to_all_who_want_them_until_the_last_has_left(caplog):
    import pylsl

    caplog.set_level("INFO")
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("station 1", "Markers", 1, 0, "string", "1"))
    anybody, own, other = [], [], []
    with markers.following([], anybody.append), markers.following(["station 2"], other.append):
        with markers.following(["Station 1"], own.append):
            wait_for(outlet.have_consumers)
            outlet.push_sample(["first"])
            wait_for(lambda: own)
        outlet.push_sample(["second"])
        wait_for(lambda: len(anybody) == 2)
    assert ([one.text for one in anybody], own, other) == (["first", "second"], anybody[:1], [])
    assert caplog.text.count("Recording the markers") == 1


def test_an_inlet_that_cannot_be_made_is_one_message(monkeypatch, caplog):
    def refuse(*_, **__):
        raise RuntimeError("could not create stream inlet.")

    monkeypatch.setattr(inlets.library(), "StreamInlet", refuse)
    for attempt in (inlets.describe, inlets.Inlet):
        with pytest.raises(link.RouteError):
            attempt(inlets.Published(Outlet("one too many", "ECG", "c", 130).description, "lab"))
    assert caplog.text.count("allow more open files") == 1


def test_without_liblsl_there_is_one_remedy(monkeypatch, tmp_path):
    (tmp_path / "pylsl.py").write_text("raise RuntimeError('LSL binary library file was not found.')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pylsl", raising=False)
    with pytest.raises(link.RouteError, match="install it from conda-forge"):
        finder.find(0.1)
