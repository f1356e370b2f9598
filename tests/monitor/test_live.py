"""The real command against real pylsl, real bleak and a TCP server."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from rigs import e4_radio, signals
from rigs.command import COMMAND, Monitor, records, refusal, run, wait_for, wearable
from rigs.e4_server import Server
from rigs.lsl_bridge import Bridge
from wer_monitor.devices.events import Kind

MINE, STRANGERS = "AA:BB:CC:00:00:01", "AA:BB:CC:00:00:02"
# liblsl's streams are visible to every test in the namespace, so these take turns.
shares_lsl = pytest.mark.xdist_group("lsl")


def play(sender, monitor, pieces, speed=25):
    monitor.wait_for(lambda: sender.listened_to)
    for piece in pieces:
        sender.send(piece)
        time.sleep(0.5 / speed)


def by_second(found):
    return {record["elapsed"]: wearable(record) for record in found if wearable(record)["status"] == "ok"}


def assert_agree(live, replayed):
    live, replayed = by_second(live), by_second(replayed)
    assert min(live) <= 30
    assert live.keys() == replayed.keys()
    for second, reading in live.items():
        assert reading["classes"] == pytest.approx(replayed[second]["classes"], abs=1e-3), second
        assert reading["arousal"] == pytest.approx(replayed[second]["arousal"], abs=1e-3), second


@pytest.fixture
def replayed(wesad, tmp_path):
    return records(run("replay", signals.write_export(tmp_path / "S4", wesad), "--duration", 145))


@shares_lsl
def test_wesad_through_the_server_agrees_with_replay(loopback, configure, wesad, replayed):
    with Server(decimal=",") as server:
        configure(server.port)
        with Monitor("start", "--profile", "empatica", "--duration", 145) as monitor:
            play(server, monitor, signals.slices(wesad)[:292])
            assert monitor.finish() == 0
    assert "Took Empatica E4 (9ff167) over the E4 streaming server" in monitor.said
    assert_agree(monitor.records, replayed)


@shares_lsl
def test_wesad_through_lsl_agrees_with_replay(loopback, configure, wesad, replayed):
    configure()
    with Bridge() as bridge, Monitor("start", "--profile", "empatica", "--duration", 145) as monitor:
        play(bridge, monitor, signals.slices(wesad))
        assert monitor.finish() == 0
    assert "over LSL" in monitor.said
    assert_agree(monitor.records, replayed)


@shares_lsl
def test_wesad_through_ble_gives_estimates_without_microsiemens(loopback, configure, bluez, wesad, replayed):
    configure()
    packets = e4_radio.packets(wesad)
    with bluez(MINE) as rig, Monitor("start", "--profile", "empatica", "--source", MINE, "--duration", 145) as monitor:
        monitor.wait_for(lambda: rig.bands[MINE].streaming)
        rig.notify(MINE, [packet for packet in packets if packet[0] < 146])
        assert monitor.finish() == 0
        start, stop = rig.bands[MINE].written
    assert (start[0], stop) == (1, b"\x0a")
    assert int.from_bytes(start[1:], "little") == pytest.approx(time.time(), abs=120)
    assert "over direct BLE" in monitor.said
    live, full = by_second(monitor.records), by_second(replayed)
    assert min(live) <= 30
    assert len(live) > 110
    assert all(reading["measures"]["eda_us"] is None and "not tested" in reading["caveat"] for reading in live.values())
    assert np.mean([abs(live[second]["arousal"] - full[second]["arousal"]) for second in live.keys() & full]) < 0.25


def assert_survives_a_drop(sender, monitor, restart):
    pieces = signals.slices(signals.simulated(100))
    play(sender, monitor, pieces[:80])
    monitor.wait_for(lambda: by_second(monitor.records))
    sender.drop()
    monitor.wait_for_status("no_signal")
    silent = monitor.records[-1]
    assert (silent["arousal"], silent["confidence"], wearable(silent)["classes"]) == (None, 0, None)
    restart()
    # From the top again, as a restarted sender would: its stamps go backwards.
    play(sender, monitor, pieces)
    monitor.wait_for(lambda: max(by_second(monitor.records)) > silent["elapsed"] + 80)
    assert "Reconnecting" in monitor.said
    assert set(np.diff([record["elapsed"] for record in monitor.records if record["elapsed"]])) == {1}


def test_a_dead_server_connection_is_a_gap_and_is_mended(configure):
    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server") as monitor:
            assert_survives_a_drop(server, monitor, lambda: setattr(server, "bands", ("740163", "9ff167")))
    assert set(server.connected_to) == {"9ff167"}


@shares_lsl
def test_a_dead_bridge_is_a_gap_and_is_mended_but_not_with_another(loopback, configure):
    configure()
    with (
        Bridge() as bridge,
        Bridge("other") as other,
        Monitor("start", "--profile", "bridge", "--source", "empatica_e4") as monitor,
    ):
        assert_survives_a_drop(bridge, monitor, bridge.publish)
        assert not any(outlet.have_consumers() for outlet in other.outlets.values())


@shares_lsl
def test_a_bridge_with_made_up_source_ids_is_found_again(loopback, configure):
    configure()
    with Bridge(band=None) as bridge, Monitor("start", "--profile", "bridge") as monitor:
        assert_survives_a_drop(bridge, monitor, bridge.publish)


def test_a_recording_sent_all_at_once_in_large_blocks_agrees_with_replay(configure, wesad, replayed):
    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server", "--duration", 145) as monitor:
            play(server, monitor, signals.slices(wesad, 75))
            assert monitor.finish() == 0
    assert_agree(monitor.records, replayed)


@shares_lsl
def test_a_sensor_that_is_published_late_joins_in(loopback, configure):
    configure()
    with Bridge(kinds=[Kind.PULSE]) as bridge, Monitor("start", "--profile", "bridge") as monitor:
        monitor.wait_for(lambda: bridge.listened_to)
        bridge.publish(Kind.EDA, Kind.TEMPERATURE, Kind.ACCELERATION)
        play(bridge, monitor, signals.slices(signals.simulated(40)))
        monitor.wait_for(lambda: any(reading["measures"]["eda_us"] for reading in by_second(monitor.records).values()))


def test_a_server_that_falls_silent_is_asked_again(configure):
    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server") as monitor:
            monitor.wait_for(lambda: len(server.connected_to) > 1)
            assert "no samples for" in monitor.said


def test_a_lost_ble_link_is_a_gap_and_is_mended_with_the_same_band(configure, bluez):
    configure()
    packets = e4_radio.packets(signals.simulated(45))
    with bluez(MINE, STRANGERS) as rig, Monitor("start", "--profile", "ble", "--source", MINE.lower()) as monitor:
        band = rig.bands[MINE]
        monitor.wait_for(lambda: band.streaming)
        rig.notify(MINE, packets[:200] + packets[201:])
        monitor.wait_for(lambda: by_second(monitor.records))
        band.in_reach = False
        rig.drop(MINE)
        monitor.wait_for_status("no_signal")
        lost_s = monitor.records[-1]["elapsed"]
        band.in_reach = True
        monitor.wait_for(lambda: band.streaming)
        rig.notify(MINE, packets)
        monitor.wait_for(lambda: max(by_second(monitor.records)) > lost_s + 30)
        monitor.process.send_signal(signal.SIGINT)
        assert monitor.finish() == 0
        assert band.written[-1] == b"\x0a"
        assert not rig.bands[STRANGERS].written


def test_a_ble_band_is_confirmed_on_a_terminal_once_and_never_taken_unasked(configure, bluez):
    configure()
    with bluez(MINE, STRANGERS) as rig:
        rig.bands[STRANGERS].in_reach = False
        assert f"--source {MINE}" in refusal(run("start", "--profile", "ble"))
        assert not rig.bands[MINE].written

        keyboard, terminal = os.openpty()
        with subprocess.Popen(
            [COMMAND, "start", "--profile", "ble"], stdin=terminal, stdout=terminal, stderr=terminal
        ) as asked:
            try:
                os.write(keyboard, b"7\n1\n")
                wait_for(lambda: rig.bands[MINE].streaming)
            finally:
                asked.terminate()
        os.close(keyboard)
        os.close(terminal)
        wait_for(lambda: not rig.bands[MINE].values["Connected"])

        rig.bands[STRANGERS].in_reach = True
        with Monitor("start", "--profile", "ble") as monitor:
            monitor.wait_for(lambda: rig.bands[MINE].streaming)
        assert not rig.bands[STRANGERS].written


def test_several_bands_are_listed_and_none_is_taken(configure, tmp_path):
    with Server(("9ff167", "740163")) as server:
        configure(server.port)
        message = refusal(run("start", "--profile", "server", "--out", "run.csv"))
    assert "--source 9ff167" in message
    assert "--source 740163" in message
    assert not server.connected_to
    assert not (tmp_path / "run.csv").exists()


@shares_lsl
def test_a_bridge_beside_its_server_is_one_band(loopback, configure):
    with Server() as server, Bridge():
        configure(server.port)
        with Monitor("start", "--profile", "empatica") as monitor:
            monitor.wait_for(lambda: server.listened_to)


@shares_lsl
def test_with_no_band_it_ticks_and_then_says_what_it_tried(loopback, configure):
    configure()
    with Monitor("start", "--profile", "empatica", "--duration", 1) as monitor:
        assert monitor.finish() == 2
    assert {wearable(record)["status"] for record in monitor.records} == {"no_signal"}
    assert len(monitor.records) >= 9
    for finding in ("No E4 found", "e4-lsl: none in reach", "nothing listens on 127.0.0.1", "no working Bluetooth"):
        assert finding in monitor.messages[-1]
