"""Measures the processor time and memory of `start` with a wristband, a headset and a microphone at once.

A second monitor on the same devices does not record, which shows what recording costs. Then models are swapped.

The devices are the tests' rigs: an E4 and a Muse over LSL with simulated signals, and real speech without pause.
"""

import contextlib
import os
from pathlib import Path

import timing
from rigs import command, lsl_bridge, lsl_publishers, ordeals, pulse_audio, sessions, signals
from wer_monitor.models.model import BUNDLED

SECONDS = 120


def measure(folder: Path) -> None:
    eeg = signals.simulated_eeg(540, rate_hz=256, electrodes=lsl_publishers.MUSE)
    with contextlib.ExitStack() as stack:
        rigs = lsl_bridge.Bridge(), lsl_publishers.Publisher("muselsl"), pulse_audio.Microphone()
        band, headset, room = map(stack.enter_context, rigs)
        (config := folder / "config.yaml").write_text(f"whisper_folder: {timing.WHISPER}")
        os.environ.update(room.environment)
        room.play(signals.speech(timing.DATA, "03a01Nc", "03a02Wb", "03b01Fa", "03b02Tb"), loop=True)
        stack.enter_context(signals.feeding(signals.simulated(540), band.send, 11 / 64)).set()
        stack.enter_context(signals.feeding({"eeg": eeg}, headset.send, 12 / 256)).set()
        for profile in ("empatica", "empatica,muse,voice"):
            start = "start", "--profile", profile, "--config", config
            with command.Monitor(*start, "--record", folder) as monitor:
                with command.Monitor(*start, "--no-record") as plain:
                    monitor.wait_for_status("ok")
                    plain.wait_for_status("ok")
                    seen, (share, without) = len(monitor.records), ordeals.shares_of_a_core([monitor, plain], SECONDS)
                status = Path(f"/proc/{monitor.process.pid}/status").read_text()
                now_mb, peak_mb = (
                    int(status.partition(key)[2].split()[0]) * 1024 / 1e6 for key in ("VmRSS:", "VmHWM:")
                )
                print(f"{profile}: {share:.2%} of a core; {now_mb:.0f} MB, at most {peak_mb:.0f} MB")
                print(f"  {without:.2%} with --no-record: recording adds {share / without - 1:.1%}")
                found = [record["modalities"].values() for record in monitor.records[seen:]]
                good = sum(all(one["status"] == "ok" for one in some) for some in found)
                print(f"  all was ok in {good} of {len(found)} estimates")
                if "voice" in profile:
                    names = "wearable", "eeg", "voice-whisper"
                    files = [sessions.variant(name, folder / f"{name}.onnx").path for name in names]
                    first = len(monitor.records)
                    sizes_mb = ordeals.swapping(monitor, files + [BUNDLED[name] for name in names], 100)
                    print(f"  100 swaps, of the three by turns: {ordeals.report(monitor, first, sizes_mb)}")
