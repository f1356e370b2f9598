"""Measures what a session survives, and what swapping, replaying and adapting cost.

The band is simulated, behind the tests' E4 server.
"""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rigs import ordeals, sessions
from wer_monitor.models.model import BUNDLED

KILLS = 50
LABELS = {"wearable": ("calm", "stress", "x"), "eeg": ("calm", "stress", "x"), "voice": ("neutral", "anger", "x")}


def kills(folder: Path) -> None:
    moments_s = np.random.default_rng(0).uniform(0, 3, KILLS)
    with ThreadPoolExecutor(2) as pool:
        lost_s = list(pool.map(ordeals.killed, (folder / f"kill-{number}" for number in range(KILLS)), moments_s))
    print(f"{KILLS} kills: each session replayed; lost {np.mean(lost_s):.2f} s on average, at most {max(lost_s):.2f}")


def swaps(folder: Path, rate_hz: int, count: int) -> None:
    files = [sessions.variant("wearable", folder / "other.onnx").path, BUNDLED["wearable"]]
    with ordeals.counting(folder / f"swaps-{rate_hz}", rate_hz=rate_hz) as (monitor, _):
        monitor.reach(30)
        first = len(monitor.records)
        sizes_mb = ordeals.swapping(monitor, files, count)
        monitor.stop()
    counts = ordeals.counts_in(sessions.only(folder / f"swaps-{rate_hz}"))
    assert counts == list(range(len(counts)))
    print(f"{count} swaps at {rate_hz} Hz: {ordeals.report(monitor, first, sizes_mb)}")


def long_sessions(folder: Path) -> None:
    """With a chunk of each stream and a tick for every second, as `start` records them."""
    for hours, modalities in ((1, ["wearable"]), (8, ["wearable"]), (1, list(LABELS)), (8, list(LABELS))):
        session = sessions.record(folder, sessions.simulated(modalities, hours * 3600, block_s=1), modalities)
        size_mb = (session.folder / "session.xdf").stat().st_size / 1e6
        print(
            "{} h of {}, {:.0f} MB: replayed in {:.1f} s and {:.0f} MB".format(
                hours, ", ".join(modalities), size_mb, *ordeals.timed("replay", session.folder)
            )
        )
        for modality in modalities if len(modalities) > 1 else ():
            rows = "".join(
                f"\n{marker},{label}" for marker, label in zip(sessions.PHASES, LABELS[modality], strict=True)
            )
            (table := folder / "conditions.csv").write_text(f"marker,label{rows}")
            arguments = "--labels", table, "--out", folder / "adapted.onnx", "--overwrite"
            print(
                "  adapted the {} model in {:.1f} s and {:.0f} MB".format(
                    modality, *ordeals.timed("train", modality, session.folder, *arguments)
                )
            )


def measure(folder: Path) -> None:
    # A full collection in this process takes 70 ms, and would be taken for a late tick.
    gc.freeze()
    kills(folder)
    for rate_hz, count in ((1, 100), (10, 1000)):
        swaps(folder, rate_hz, count)
    long_sessions(folder)
