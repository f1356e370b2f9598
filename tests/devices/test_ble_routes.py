"""Real bleak against the fake BlueZ, for each kind of device."""

import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rigs import muse_radio, polar_radio, strap_radio, vectors
from rigs.bluez import Device
from rigs.command import wait_for
from rigs.listener import Listener
from rigs.muse_radio import Muse
from rigs.polar_radio import ACC, CONTROL, DATA, ECG, PPG, PPI, Polar, h10, verity_sense
from rigs.strap_radio import MEASUREMENT, Strap
from wer_monitor.devices.ble import e4, heart_rate, muse, polar
from wer_monitor.devices.events import Kind, Stream
from wer_monitor.devices.link import RouteError

MINE = "AA:BB:CC:00:00:01"
ROUTES = (e4, heart_rate, polar, muse)


def listen(route):
    return Listener(wait_for(lambda: route.find(0.15))[0])


def send(rig, characteristic, *packets):
    rig.notify(MINE, [(0, characteristic, bytes.fromhex(one) if isinstance(one, str) else one) for one in packets])


def reconnect(rig):
    rig.drop(MINE)
    wait_for(lambda: rig.bands[MINE].streaming)


def falls_back(caplog):
    return [message for message in caplog.messages if "Falling back" in message]


def test_one_scan_serves_all_routes_and_each_finds_only_its_own(bluez):
    devices = ["AA:00:00:00:00:01", Strap("AA:00:00:00:00:02"), h10("AA:00:00:00:00:03"), Muse("AA:00:00:00:00:04")]
    with bluez(*devices, Device("AA:00:00:00:00:05", "Muse M-730 DJ", {})) as rig, ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda route: route.find(1.0), ROUTES))
        assert rig.adapter.scans == 1
    assert [sorted(sender.address[-1] for sender in senders) for senders in found] == [["1"], ["2", "3"], ["3"], ["4"]]
    assert all(sender.needs_confirming for senders in found for sender in senders)
    assert not any(device.connections for device in rig.bands.values())


@pytest.mark.parametrize("route", ROUTES)
def test_no_bluetooth_is_one_message_with_the_remedy(route):
    with pytest.raises(RouteError, match="no working Bluetooth: switch it on"):
        route.find(0.1)


def test_so_is_bluetooth_that_is_switched_off(bluez):
    with bluez() as rig:
        rig.adapter.values["Powered"] = False
        with pytest.raises(RouteError, match=r"no working Bluetooth \(.*\): switch it on"):
            muse.find(0.1)


def test_a_strap_gives_its_intervals_and_nan_without_contact_and_reconnects(bluez):
    packets = [packet for packet, *_ in vectors.HEART_RATES]
    expected_ms = [one for *_, intervals_ms in vectors.HEART_RATES for one in intervals_ms]
    with bluez(Strap(MINE)) as rig, listen(heart_rate) as listener:
        wait_for(lambda: rig.bands[MINE].streaming)
        send(rig, MEASUREMENT, *packets, "1048ff", "0400", "144e1b03")
        stream, stamps, values = listener.take(Kind.BEATS, 8)
        assert stream == Stream(Kind.BEATS, 0, "heart-rate strap")
        assert values[:, 0] * 1000 == pytest.approx([*expected_ms, np.nan, np.nan], abs=0.01, nan_ok=True)
        assert np.diff(stamps[:6]) == pytest.approx(values[1:6, 0], abs=0.003)
        reconnect(rig)
        send(rig, MEASUREMENT, packets[0])
        assert listener.take(Kind.BEATS, 1)[2].tolist() == [[1107 / 1024]]


def test_a_straps_lost_packet_parts_its_beats(bluez):
    packets = strap_radio.packets(np.array([0.875, 0.9375, 1.0, 1.0625, 1.0]))
    with bluez(Strap(MINE)) as rig, listen(heart_rate) as listener:
        wait_for(lambda: rig.bands[MINE].streaming)
        rig.play(MINE, [(at - 1, *rest) for at, *rest in packets[:2] + packets[3:]])
        _, stamps, values = listener.take(Kind.BEATS, 5)
    assert values[:, 0] == pytest.approx([0.875, 0.9375, np.nan, 1.0625, 1.0], nan_ok=True)
    assert stamps[3] - stamps[1] > 1.0625


def test_a_rate_without_intervals_is_said_once_and_never_made_into_beats(bluez, caplog):
    with bluez(Strap(MINE, "Forerunner")) as rig, listen(heart_rate) as listener:
        wait_for(lambda: rig.bands[MINE].streaming)
        send(rig, MEASUREMENT, *["0048"] * 10)
        wait_for(lambda: "Forerunner sends a heart rate but no" in caplog.text)
        reconnect(rig)
        rig.play(MINE, [(at / 4, MEASUREMENT, b"\x00\x48") for at in range(100)])
        assert np.isnan(listener.take(Kind.BEATS, 2)[2]).all()
    assert caplog.text.count("but no beat-to-beat") == 1


def test_an_h10_gives_ecg_beside_its_intervals_and_is_stopped(bluez, caplog):
    ecg_uv = polar_radio.ecg_uv(strap_radio.heartbeats(4))[: 4 * 73]
    packets = polar_radio.packets(ECG, ecg_uv, 130)
    with bluez(device := h10(MINE)) as rig:
        with listen(polar) as listener:
            wait_for(lambda: device.started)
            rig.notify(MINE, [*packets[:2], (0, DATA, b"\x00" * 9 + b"\x03" + bytes(6)), packets[3]])
            send(rig, MEASUREMENT, "103b5304")
            stream, stamps, values = listener.take(Kind.ECG, 3 * 73)
            assert stream == Stream(Kind.ECG, 130, "Polar H10")
            assert values.tolist() == ecg_uv[np.r_[:146, 219:292]].tolist()
            assert (stamps - stamps[0]) * 130 == pytest.approx(np.r_[:146, 219:292], abs=0.01)
            assert listener.take(Kind.BEATS, 1)[0].device == "Polar H10"
            rig.drop(MINE)
            wait_for(lambda: device.started)
            send(rig, DATA, vectors.ECG)
            assert listener.take(Kind.ECG, 2)[2].tolist() == [[-32766], [32770]]
        assert [data.hex() for data in device.written] == ["02000001820001010e00"] * 2 + ["0300"]
    assert not falls_back(caplog)


@pytest.mark.parametrize(
    ("device", "cause"),
    [
        (lambda: Polar(MINE, "Polar H9 6B1A2C3D", {}), "offers no raw signals"),
        (lambda: h10(MINE, fault=10), "packets are too small"),
        (lambda: h10(MINE, fault="locked"), "may need pairing"),
        (lambda: h10(MINE, fault="mute"), "does not answer"),
        (lambda: h10(MINE, fault="drops"), "link keeps failing"),
        (lambda: h10(MINE), "nothing readable comes"),
        (lambda: verity_sense(MINE, fault=13), "on its charger"),
    ],
    ids=["absent", "refused", "locked", "mute", "drops", "no frames", "optical"],
)
def test_without_pmd_it_falls_back_on_plain_heart_rate_and_says_so_once(bluez, caplog, monkeypatch, device, cause):
    monkeypatch.setattr(polar, "_FRAME_S", 0.3)
    monkeypatch.setattr(polar, "_REPLY_S", 0.3 if cause == "does not answer" else 2.5)
    with bluez(device := device()) as rig:
        with listen(polar) as listener:
            wait_for(lambda: falls_back(caplog) and device.streaming)
            send(rig, MEASUREMENT, "103b5304")
            assert listener.take(Kind.BEATS, 1)[2].tolist() == [[1107 / 1024]]
            assert not device.started
            reconnect(rig)
            send(rig, MEASUREMENT, "10482c03")
            assert listener.take(Kind.BEATS, 1)[2].tolist() == [[812 / 1024]]
        assert not device.started
    (message,) = falls_back(caplog)
    assert cause in message


def test_a_stream_left_running_or_ended_by_the_sensor_is_started_anew(bluez, caplog):
    with bluez(device := h10(MINE)) as rig:
        device.started = {ECG}
        with listen(polar) as listener:
            wait_for(lambda: [data[0] for data in device.written] == [2, 3, 2])
            send(rig, DATA, vectors.ECG)
            listener.take(Kind.ECG, 2)
            send(rig, CONTROL, "0100")
            wait_for(lambda: device.connections == 2 and device.started)
    assert "stopped sending ECG" in caplog.text


@pytest.mark.parametrize(
    ("name", "listed_hz", "stream"),
    [
        ("Polar Sense 8C4CAD2D", 55, Stream(Kind.PULSE, 55, "Polar Verity Sense")),
        ("Polar Sense 8C4CAD2D", 135, Stream(Kind.PULSE, 55, "Polar Verity Sense")),
        ("Polar OH1 5A2B1C20", 130, Stream(Kind.PULSE, 135, "Polar OH1")),
    ],
)
def test_an_optical_sensor_gives_pulse_and_motion_at_their_true_rates(bluez, name, listed_hz, stream):
    light = np.arange(4 * 36)[:, None] * [3, 3, 3, 1]
    packets = polar_radio.packets(PPG, light, stream.rate_hz)
    with bluez(device := verity_sense(MINE, listed_hz, name)) as rig:
        with listen(polar) as listener:
            wait_for(lambda: device.started == {PPG, ACC})
            rig.notify(
                MINE, [*packets[:2], packets[3], *polar_radio.packets(ACC, np.tile([0, -4096, 2048], (52, 1)), 52)]
            )
            found, stamps, values = listener.take(Kind.PULSE, 108)
            assert found == stream
            assert values[:, 0].tolist() == (-2 * np.r_[:72, 108:144]).tolist()
            assert (stamps - stamps[0]) * stream.rate_hz == pytest.approx(np.r_[:72, 108:144], abs=0.01)
            assert listener.take(Kind.ACCELERATION, 52)[2].tolist() == [[0, -1, 0.5]] * 52
            rig.drop(MINE)
            wait_for(lambda: device.started == {PPG, ACC})
            send(rig, DATA, vectors.PPG)
            assert listener.take(Kind.PULSE, 4)[2][0, 0] == pytest.approx(-30659 - (11564 + 30658 - 11565) / 3)
        assert [data.hex() for data in device.written[-2:]] == ["0301", "0302"]


def test_an_optical_sensor_that_refuses_its_pulse_wave_gives_its_intervals(bluez, caplog):
    records = b"".join(struct.pack("<BHHB", 70, *record) for record in ((800, 9, 6), (1400, 500, 7), (850, 9, 6)))
    with bluez(device := verity_sense(MINE, fault=12, faulty=[PPG])) as rig:
        with listen(polar) as listener:
            wait_for(lambda: falls_back(caplog))
            send(rig, DATA, bytes((PPI,)) + bytes(9) + records)
            assert listener.take(Kind.BEATS, 3)[2][:, 0] == pytest.approx([0.8, np.nan, 0.85], nan_ok=True)
        assert [data.hex() for data in device.written[-2:]] == ["0302", "0303"]


@pytest.mark.parametrize("name", ["Muse-1A2B", "MuseS-9F3C"])
def test_a_muse_gives_eeg_with_its_losses_and_is_kept_alive_and_halted(bluez, monkeypatch, name):
    monkeypatch.setattr(muse, "_KEEP_ALIVE_S", 0.1)
    eeg_uv = np.random.default_rng(0).normal(0, 30, (72, 4))
    packets = muse_radio.packets(eeg_uv, 65534)
    with bluez(device := Muse(MINE, name)) as rig:
        with listen(muse) as listener:
            wait_for(lambda: device.streaming)
            rig.notify(MINE, [*packets[:4], *packets[5:12], (0, muse_radio.AF7, b"short"), *packets[16:]])
            stream, stamps, values = listener.take(Kind.EEG, 60)
            eeg_uv[12:24, 3] = np.nan
            assert stream == Stream(Kind.EEG, 256, "Muse", ("TP9", "AF7", "AF8", "TP10"))
            assert ((stamps - stamps[0]) * 256).tolist() == np.r_[:36, 48:72].tolist()
            assert values == pytest.approx(eeg_uv[np.r_[:36, 48:72]], abs=0.25, nan_ok=True)
            wait_for(lambda: "k" in device.commands)
            reconnect(rig)
            rig.notify(MINE, [(0, electrode, b"\x00\x07" + vectors.MUSE) for _, electrode, _ in packets[:4]])
            assert listener.take(Kind.EEG, 12)[2][1].tolist() == [-781.25] * 4
        assert [text for text in device.commands if text != "k"] == ["h", "p21", "s", "d"] * 2 + ["h"]


def test_an_athena_is_told_by_its_characteristic(bluez):
    eeg_uv = np.random.default_rng(0).normal(0, 30, (80, 4))
    packets = muse_radio.athena_packets(eeg_uv, 250)
    with bluez(device := Muse(MINE, "MuseS-9F3C", athena=True)) as rig:
        with listen(muse) as listener:
            wait_for(lambda: len(device.commands) >= 9)
            assert device.commands[:9] == ["v6", "s", "h", "p21", "s", "dc001", "dc001", "L1", "s"]
            rig.notify(MINE, packets[:2] + packets[3:])
            _, stamps, values = listener.take(Kind.EEG, 60)
            assert (stamps * 256).tolist() == np.r_[:40, 60:80].tolist()
            assert values == pytest.approx(eeg_uv[np.r_[:40, 60:80]], abs=0.05)
            reconnect(rig)
            send(rig, muse_radio.ATHENA, vectors.ATHENA)
            assert listener.take(Kind.EEG, 4)[2] * 16383 / 1450 + 8192 == pytest.approx(np.array(vectors.ATHENA_COUNTS))
        assert device.commands[-1] == "h"
