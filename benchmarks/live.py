"""Measures the processor time and memory of `start` with a wristband, a headset and a microphone at once.

tests/isolated python benchmarks/live.py DATA WHISPER_FOLDER

The devices are the tests' rigs: an E4 and a Muse over LSL with simulated signals, and real speech without pause.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).parent.parent / "tests"
sys.path.append(str(TESTS))
os.environ["LSLAPICFG"] = str(TESTS / "rigs" / "lsl_api.cfg")

import psutil  # noqa: E402
from rigs import command, lsl_bridge, lsl_publishers, pulse_audio, signals  # noqa: E402

SECONDS = 60


def measure(data: Path, whisper_folder: Path) -> None:
    eeg = signals.simulated_eeg(200, rate_hz=256, electrodes=lsl_publishers.MUSE)
    with contextlib.ExitStack() as stack:
        rigs = lsl_bridge.Bridge(), lsl_publishers.Publisher("muselsl"), pulse_audio.Microphone()
        band, headset, room = map(stack.enter_context, rigs)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "config.yaml").write_text(
            f"profile: [empatica, muse, voice]\nwhisper_folder: {whisper_folder.resolve()}"
        )
        os.environ.update(room.environment, DBUS_SYSTEM_BUS_ADDRESS=f"unix:path={folder}/none")
        room.play(signals.speech(data, "03a01Nc", "03a02Wb", "03b01Fa", "03b02Tb"), loop=True)
        monitor = stack.enter_context(command.Monitor("start", "--config", folder / "config.yaml"))
        monitor.wait_for(lambda: band.listened_to and headset.listened_to)
        stack.enter_context(signals.feeding(signals.simulated(200), band.send, 11 / 64)).set()
        stack.enter_context(signals.feeding({"eeg": eeg}, headset.send, 12 / 256)).set()
        monitor.wait_for_status("ok")
        process, seen = psutil.Process(monitor.process.pid), len(monitor.records)
        before_s = sum(process.cpu_times()[:2])
        time.sleep(SECONDS)
        share = (sum(process.cpu_times()[:2]) - before_s) / SECONDS
        peak_kb = int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
        good = sum(
            all(one["status"] == "ok" for one in record["modalities"].values()) for record in monitor.records[seen:]
        )
        print(f"{share:.1%} of a core; {process.memory_info().rss / 1e6:.0f} MB, at most {peak_kb * 1024 / 1e6:.0f} MB")
        print(f"all three were ok in {good} of {len(monitor.records) - seen} estimates")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds emodb")
    parser.add_argument("whisper_folder", type=Path)
    measure(**vars(parser.parse_args()))
