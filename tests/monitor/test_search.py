"""Which devices are taken, given what is in reach at each look."""

import socket
import threading

import pytest
from rigs.lsl_publishers import MAC, PUBLISHERS, Outlet
from wer_monitor.devices import home
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.link import Sender
from wer_monitor.devices.lsl import finder
from wer_monitor.devices.lsl.inlets import Published
from wer_monitor.monitor.config import Config
from wer_monitor.monitor.routes import MAKES, Route
from wer_monitor.monitor.search import Search
from wer_monitor.monitor.survey import Survey

H10, GARMIN = "A0:9E:1A:00:00:01", "C4:77:52:99:88:77"
NO_BLUETOOTH = dict.fromkeys((Route.POLAR, Route.HEART_RATE, Route.MUSE_BLE, Route.E4_BLE), "no Bluetooth: buy some")
HERE = socket.gethostname()


def ble(name, address, *routes):
    return [(route, Sender(route, name, address, None, needs_confirming=True)) for route in routes]


def lsl(*outlets, host=HERE):
    senders = finder.sort([Published(outlet.description, host) for outlet in outlets]).devices
    return [(route, sender) for sender in senders for route, makes in MAKES.items() if sender.make in makes]


POLAR = ble("Polar H10 1", H10, Route.POLAR, Route.HEART_RATE)
STRAP = ble("HRM-Pro", GARMIN, Route.HEART_RATE)
MICROPHONES = [
    (Route.MICROPHONE, Sender("microphone", *names, None)) for names in (("Built-in", "default"), ("USB Mic",) * 2)
]
MUSE, EMOTIV, EMOTIBIT = (lsl(*PUBLISHERS[name]) for name in ("muselsl", "emotivpro", "emotibit"))
E4 = lsl(Outlet("bvp", "BVP", "BVP-ann", 64))
ECG = Outlet("chest", "ECG", "c", 130)


class Looks(threading.Event):
    """Stands in for the radio and the network, and stops the search when it has no more to show."""

    def __init__(self, looks, problems):
        super().__init__()
        self._looks, self._problems = list(looks), problems or {}

    def __call__(self, routes):
        reach = self._looks.pop(0)
        senders = {route: [sender for way, sender in reach if way is route] for route in routes}
        return Survey(senders, {route: self._problems[route] for route in routes if route in self._problems})

    def wait(self, timeout=None):
        return not self._looks


def taken(profiles, *looks, sources=(), ask=None, problems=None):
    world, found = Looks(looks, problems), []
    Search(Config().chosen([profiles]), sources, world, ask).run(world, found.append)
    return [sender.name for sender in found]


@pytest.fixture(autouse=True)
def _both_straps_are_confirmed(_private_surroundings):
    home.confirm_device(H10)
    home.confirm_device(GARMIN)


@pytest.mark.parametrize(
    ("profiles", "reach", "sources", "expected"),
    [
        ("voice", MICROPHONES, [], ["Built-in"]),
        ("voice", MICROPHONES, ["usb mic"], ["USB Mic"]),
        ("heart-rate,polar", POLAR, [], ["Polar H10 1"]),
        ("heart-rate,polar", POLAR + STRAP, [], ["Polar H10 1", "HRM-Pro"]),
        ("empatica,heart-rate,muse", E4 + POLAR + STRAP + MUSE, [GARMIN], ["HRM-Pro", "ann", "Muse"]),
        ("heart-rate,voice", POLAR + STRAP + MICROPHONES, ["USB Mic", H10], ["USB Mic", "Polar H10 1"]),
        ("muse,emotiv", MUSE + EMOTIV, [], ["Muse"]),
        ("lsl", MUSE + E4 + lsl(ECG), [], ["Muse", "ann", "chest"]),
        ("lsl,muse", MUSE + EMOTIV + E4, [], ["Muse", "ann"]),
        ("lsl", MUSE + EMOTIV + E4 + EMOTIBIT, [MAC, "ann"], ["Muse", "ann"]),
        ("lsl", MUSE + E4, ["ann"], ["ann"]),
    ],
)
def test_each_profile_takes_its_own_device(profiles, reach, sources, expected):
    assert taken(profiles, reach, reach, sources=sources) == expected


@pytest.mark.parametrize(
    ("profiles", "reach", "source"),
    [
        ("voice", MICROPHONES, "Rode"),
        ("polar,voice", POLAR + MICROPHONES, "Rode"),
        ("polar,voice", MICROPHONES, "USB Mci"),
        ("lsl", MUSE + E4, "bob"),
    ],
)
def test_a_mistyped_source_falls_back_on_nothing(profiles, reach, source, caplog):
    assert taken(profiles, reach, reach, sources=[source]) == []
    assert f"called {source!r} found" in caplog.text
    assert ('Did you mean --source "USB Mic"?' in caplog.text) == (source == "USB Mci")


def test_a_named_device_that_is_off_holds_up_no_other_and_is_not_replaced(caplog):
    assert taken("heart-rate,voice", MICROPHONES, STRAP, POLAR + STRAP, sources=[H10]) == ["Built-in", "Polar H10 1"]
    assert f"--source '{H10}' matches nothing" in caplog.text


@pytest.mark.parametrize(
    ("profiles", "reach", "sources", "message"),
    [
        ("heart-rate", POLAR + STRAP, [], f"Several devices .*\n  --source {H10} .*\n  --source {GARMIN}"),
        ("polar,voice", ble("Polar H10 2", "BB", Route.POLAR) + MICROPHONES, [], "not been confirmed as yours"),
        ("voice", MICROPHONES[1:], [], '--source "USB Mic"'),
        ("lsl", MUSE + EMOTIV + E4, [], "once for each of yours"),
        ("openbci", lsl(PUBLISHERS["openbci"][1]), [], "choose TimeSeriesRaw"),
        ("lsl", lsl(Outlet("cap", "EEG", "c", 500, 8), host="other"), ["cap"], "does not say which electrodes"),
        ("voice", MICROPHONES, ["default", "USB Mic"], "Each profile takes one device"),
    ],
)
def test_what_the_user_has_to_settle_is_refused(profiles, reach, sources, message):
    with pytest.raises(MonitorError, match=message):
        taken(profiles, reach, sources=sources)


def test_a_strangers_device_in_mid_measurement_is_neither_taken_nor_fatal(caplog):
    theirs = lsl(*PUBLISHERS["muselsl"], Outlet("cap", "EEG", "c", 500, 8), host="other") + ble(
        "Polar 2", "BB", Route.POLAR
    )
    assert taken("lsl,polar", E4, E4 + theirs, E4 + theirs) == ["ann"]
    assert caplog.text.count("not been confirmed as yours") == 2
    assert taken("lsl", E4, E4 + MUSE) == ["ann", "Muse"]


def test_questions_come_last_and_a_declined_device_is_not_offered_again():
    questions = []

    def ask(noun, senders):
        questions.append((noun, len(senders)))
        return None if noun == "Muse" else senders[1]

    reach = POLAR + STRAP + MICROPHONES + ble("Muse-1", "CC", Route.MUSE_BLE)
    assert taken("muse,heart-rate,voice", reach, reach, ask=ask) == ["Built-in", "HRM-Pro"]
    assert questions == [("Muse", 1), ("heart-rate strap", 2)]


def test_what_is_missing_is_said_once_and_ends_the_run_only_if_nothing_else_can_work(caplog):
    assert taken("polar,muse,heart-rate,voice", MICROPHONES, [], MUSE, problems=NO_BLUETOOTH) == ["Built-in", "Muse"]
    assert caplog.text.count("buy some") == 1
    with pytest.raises(MonitorError, match=r"^Cannot look on polar, heart-rate: no Bluetooth: buy some\.$"):
        taken("polar,heart-rate", [], problems=NO_BLUETOOTH)
    assert taken("empatica", [], E4, problems=NO_BLUETOOTH) == ["ann"]
