"""The real command with several devices at once, in real time."""

import contextlib
import itertools
import json
import time

import numpy as np
import pytest
from rigs import signals, strap_radio
from rigs.command import Monitor, run
from rigs.e4_server import Server
from rigs.lsl_publishers import MAC, MUSE, Publisher
from rigs.muse_radio import Muse
from rigs.polar_radio import h10
from rigs.signals import feeding
from wer_monitor.devices.events import Kind

ALL = ("wearable", "eeg", "voice")
pytestmark = pytest.mark.xdist_group("lsl")


def await_statuses(monitor, **others):
    """A record in which every modality is ok, except as given."""
    seen, expected = len(monitor.records), dict.fromkeys(ALL, "ok") | others

    def statuses(record):
        return {name: reading["status"] for name, reading in record["modalities"].items()}

    return monitor.wait_for(lambda: [one for one in monitor.records[seen:] if statuses(one) == expected])[0]


def test_wristband_eeg_and_microphone_each_die_and_come_back(loopback, configure, microphone, data):
    talk = signals.speech(data, "03a01Nc", "03a02Nc", "03a04Nc", "03a05Nd")
    eeg = {Kind.EEG: signals.simulated_eeg(240, rate_hz=256, electrodes=MUSE)}
    with contextlib.ExitStack() as stack:
        server, muse, room = map(stack.enter_context, (Server(), Publisher("muselsl"), microphone()))
        configure(server.port)
        monitor = stack.enter_context(
            Monitor("start", "--profile", "server", "--profile", "muse", "--profile", "voice")
        )
        room.play(talk, loop=True)
        monitor.wait_for(lambda: server.listened_to and muse.listened_to)
        band = stack.enter_context(feeding(signals.simulated(240), server.send))
        headset = stack.enter_context(feeding(eeg, muse.send))
        band.set()
        headset.set()
        together = await_statuses(monitor)
        assert None not in (together["arousal"], together["valence"], together["emotions"])

        band.clear()
        time.sleep(0.3)
        server.drop()
        assert await_statuses(monitor, wearable="no_signal")["arousal"] is not None
        monitor.wait_for(lambda: server.listened_to)
        band.set()
        await_statuses(monitor)

        headset.clear()
        time.sleep(0.3)
        muse.drop()
        assert await_statuses(monitor, eeg="no_signal")["modalities"]["eeg"]["arousal"] is None
        muse.publish()
        headset.set()
        await_statuses(monitor)

        room.kill()
        assert await_statuses(monitor, voice="no_signal")["emotions"] is None
        room.restart()
        room.play(talk, loop=True)
        await_statuses(monitor)
    assert "`attributes` model is used" in monitor.said
    running = [record for record in monitor.records if record["elapsed"] >= together["elapsed"]]
    assert set(np.diff([record["elapsed"] for record in running])) == {1}
    assert max(abs(new["arousal"] - old["arousal"]) for old, new in itertools.pairwise(running)) < 0.2501


def test_a_band_and_a_strap_feed_one_estimate_while_a_missing_microphone_is_one_message(configure, bluez):
    strap = "AA:BB:CC:00:00:01"
    with Server() as server, bluez(strap_radio.Strap(strap)) as rig:
        configure(server.port)
        profiles = ("--profile", "server", "--profile", "heart-rate", "--profile", "voice")
        with Monitor("start", *profiles, "--source", strap) as monitor:
            monitor.wait_for(lambda: server.listened_to and rig.bands[strap].streaming)
            rig.play(strap, strap_radio.packets(strap_radio.heartbeats(60, bpm=90)))
            with feeding(signals.simulated(60), server.send) as band:
                band.set()
                monitor.wait_for_status("ok")
    wearable, voice = monitor.records[-1]["modalities"].values()
    assert (wearable["measures"]["beat_source"], voice["status"]) == ("strap intervals", "no_signal")
    assert wearable["measures"]["heart_rate_bpm"] == pytest.approx(90, abs=2)
    assert wearable["measures"]["eda_us"]
    assert monitor.said.count("Cannot look on microphone") == 1


def test_devices_lists_what_is_in_reach_with_its_profile(loopback, configure, bluez, microphone):
    configure()
    radios = h10("AA:00:00:00:00:01"), Muse("AA:00:00:00:00:02")
    with bluez(*radios), Publisher("muselsl"), Publisher("emotivpro"), microphone():
        listed = json.loads(run("devices", "--json", "--wait", 1.5).stdout)
        shown = run("devices", "--wait", 1.5).stdout
    assert [(device["profile"], device["route"]) for device in listed["devices"]] == [
        ("polar", "polar"),
        ("muse", "muse-ble"),
        ("muse", "muse-lsl"),
        ("emotiv", "emotiv-lsl"),
        ("voice", "microphone"),
    ]
    assert "--profile polar --source AA:00:00:00:00:01" in shown
    assert MAC in shown
