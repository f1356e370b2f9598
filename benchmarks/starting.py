"""How soon a command gives its first record, and what a monitor costs while it waits for a device.

The devices are the tests' rigs. liblsl runs without their [tuning] section, and so searches as often as a user's does.
"""

import contextlib
import os
import statistics
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest.mock import patch

import psutil
from rigs import bluez, command, e4_radio, lsl_bridge, muse_radio, ordeals, polar_radio, sessions, signals, strap_radio
from rigs.e4_server import Server
from rigs.lsl_publishers import MUSE, Outlet, Publisher
from rigs.pulse_audio import Microphone
from timing import DATA, WHISPER
from wer_monitor.monitor.config import built_in_profiles

RUNS = 3
SETTLING_S, WAITING_S = 10, 20
BAND, POLAR, STRAP, HEADBAND, PHONE = (f"AA:00:00:00:00:0{number}" for number in range(1, 6))
NO_SOUND = Path(lsl_bridge.__file__).with_name("no_sound.conf")


def measure(folder: Path) -> None:
    assert lsl_bridge.confined(), "run this under tests/isolated"
    lsl_bridge.untune(folder)
    os.environ.update(HF_HUB_OFFLINE="1", ALSA_CONFIG_PATH=str(NO_SOUND))
    with Server() as server:
        config = f"wer_monitor: 1\nwhisper_folder: {WHISPER}\nprofiles: {{server: {{routes: e4-server}}}}\n"
        Path("config.yaml").write_text(config)
        Path("served.yaml").write_text(f"{config}e4_server_port: {server.port}\n")
        first_records(folder)
        nothing_in_reach()
        after_a_loss(server)


def first_record(title: str, *arguments: object, until_signal: bool = False) -> None:
    """Medians, from launching the process to reading the line."""
    took_s, used_s, heard_s = [], [], []
    for _ in range(RUNS):
        began = time.time()
        with command.Monitor(*arguments) as monitor:
            monitor.wait_for(lambda: monitor.records)
            took_s.append(monitor.arrivals[0] - began)
            used_s.append(sum(psutil.Process(monitor.process.pid).cpu_times()[:2]))
            if arguments[0] == "replay":
                assert monitor.finish() == 0
            elif until_signal:
                monitor.wait_for(lambda: "Receiving from" in monitor.said)
                heard_s.append(time.time() - began)
    heard = f"; samples come in after {statistics.median(heard_s):.1f} s" if heard_s else ""
    print(f"  {title}: {statistics.median(took_s):.2f} s, with {statistics.median(used_s):.2f} s of CPU{heard}")


def first_records(folder: Path) -> None:
    print("From the command to the first record:")
    first_record("demo", "demo")
    first_record("replay of an E4 export of 2 h", "replay", DATA / "wesad/S2/S2_E4_Data")
    first_record("replay of an EDF file", "replay", DATA / "eegmat/Subject00_1.edf")
    first_record("replay of a session", "replay", sessions.scripted(folder / "scripted", seconds=300).folder)
    for profile in ("empatica", "muse", "lsl"):
        first_record(f"start --profile {profile}, with nothing in reach", "start", "--profile", profile)
    eeg = {"eeg": signals.simulated_eeg(300, rate_hz=256, electrodes=MUSE)}
    with contextlib.ExitStack() as stack:
        rigs = lsl_bridge.Bridge(), Publisher("muselsl"), Microphone()
        band, headset, room = map(stack.enter_context, rigs)
        stack.enter_context(signals.feeding(signals.simulated(300), band.send)).set()
        stack.enter_context(signals.feeding(eeg, headset.send)).set()
        stack.enter_context(patch.dict(os.environ, room.environment))
        for profile in ("empatica", "muse", "voice", "empatica,muse,voice"):
            title = f"start --profile {profile}, with its devices there"
            first_record(title, "start", "--profile", profile, until_signal="," not in profile)


@contextlib.contextmanager
def started(cases: Mapping[str, str]) -> Iterator[dict[str, command.Monitor]]:
    """One after another, since a monitor that is starved of time takes its device for lost."""
    with contextlib.ExitStack() as stack:
        monitors = {}
        for title, arguments in cases.items():
            monitor = monitors[title] = stack.enter_context(command.Monitor("start", "--profile", *arguments.split()))
            monitor.wait_for(lambda monitor=monitor: monitor.records)
        yield monitors


def waiting(heading: str, monitors: Mapping[str, command.Monitor]) -> None:
    """They wait side by side, recording, and each hears the others' searches."""
    time.sleep(SETTLING_S)
    seen = [len(monitor.records) for monitor in monitors.values()]
    shares = ordeals.shares_of_a_core(monitors.values(), WAITING_S)
    print(f"{heading}, in shares of a core:")
    for (title, monitor), share, before in zip(monitors.items(), shares, seen, strict=True):
        readings = [reading for record in monitor.records[before:] for reading in record["modalities"].values()]
        assert len(monitor.records) - before >= WAITING_S - 1, monitor.said
        assert {reading["status"] for reading in readings} == {"no_signal"}, title
        print(f"  {title}: {share:.2%}")


def nothing_in_reach() -> None:
    """Without Bluetooth or a microphone, a profile that has no other route ends at once."""
    with contextlib.ExitStack() as stack:
        monitors = stack.enter_context(started({f"{name}, without Bluetooth": name for name in ("empatica", "muse")}))
        radio, room = map(stack.enter_context, (bluez.BlueZ(), Microphone()))
        stack.enter_context(patch.dict(os.environ, room.environment, DBUS_SYSTEM_BUS_ADDRESS=radio.address))
        cases = {name: name for name in built_in_profiles()} | {"voice": "voice --source Rode"}
        monitors |= stack.enter_context(started(cases))
        os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = stack.enter_context(bluez.BlueZ(bluez.Device(PHONE, "", {}))).address
        monitors |= stack.enter_context(started({"polar, beside a phone that advertises at 20 Hz": "polar"}))
        waiting("Waiting with nothing in reach", monitors)


def after_a_loss(server: Server) -> None:
    band, eeg = signals.simulated(200), signals.simulated_eeg(200, rate_hz=256, electrodes=MUSE)
    beats = strap_radio.packets(strap_radio.heartbeats(200))
    packets = {BAND: e4_radio.packets(band), POLAR: beats, STRAP: beats, HEADBAND: muse_radio.packets(eeg.values)}
    radios = bluez.E4(BAND), polar_radio.h10(POLAR), strap_radio.Strap(STRAP), muse_radio.Muse(HEADBAND)
    cases = {
        "empatica, over LSL": "empatica --source empatica_e4",
        "empatica, over its server": "server --config served.yaml",
        "empatica, over BLE": f"empatica --source {BAND}",
        "polar": f"polar --source {POLAR}",
        "heart-rate": f"heart-rate --source {STRAP}",
        "emotibit": "emotibit",
        "muse, over BLE": f"muse --source {HEADBAND}",
        "muse, over LSL": "muse --source Muse",
        "emotiv": "emotiv",
        "openbci": "openbci",
        "voice": "voice",
        "lsl": "lsl --source chest",
    }
    with contextlib.ExitStack() as stack:
        programs = "emotibit", "muselsl", "emotivpro", "openbci", Outlet("chest", "ECG", "c", 130)
        publishers = [stack.enter_context(Publisher(program)) for program in programs]
        bridge, radio, room = map(stack.enter_context, (lsl_bridge.Bridge(), bluez.BlueZ(*radios), Microphone()))
        stack.enter_context(patch.dict(os.environ, room.environment, DBUS_SYSTEM_BUS_ADDRESS=radio.address))
        monitors = stack.enter_context(started(cases))

        def send(chunks: list[object]) -> None:
            bridge.send(chunks)
            if server.listened_to:
                server.send(chunks)
            for publisher in publishers:
                for index, spec in enumerate(publisher.specs):
                    publisher.push([time.time()], [1.0] * spec.description.channels, index)

        with signals.feeding(band, send) as feeding:
            feeding.set()
            for address, own in packets.items():
                radio.play(address, own)
            for monitor in monitors.values():
                monitor.reach(3)
        for rig in (*publishers, bridge, server):
            rig.drop()
        server.bands = ()
        for device in radios:
            device.in_reach = False
            radio.drop(device.address)
        room.kill()
        waiting("Waiting for a device that was lost", monitors)
