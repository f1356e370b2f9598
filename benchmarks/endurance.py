"""A simulated day of a wristband, a headset and a microphone, whose clocks drift and step, and who drop out."""

import time
from pathlib import Path

from rigs.drifting import Mishaps
from rigs.endurance import Ordeal

HOUR_S = 3600
DAY = Mishaps(
    seconds=24 * HOUR_S,
    drop_every_s=HOUR_S / 2,
    longest_drop_s=360,
    lose_every_s=120,
    steps=tuple((hours * HOUR_S, by_s) for hours, by_s in ((0.6, 3600), (1.9, -1.3), (11.7, 0.8), (19.4, -3600))),
    sleeps=((1.2 * HOUR_S, 1.7 * HOUR_S, False), (2.2 * HOUR_S, 5.2 * HOUR_S, True)),
)
REPLAYED = 8000
"""These estimates reach past both sleeps and two steps."""


def measure(folder: Path) -> None:
    began_s = time.process_time()
    describe(Ordeal(DAY, 0, folder))
    print(f"CPU time: {time.process_time() - began_s:.0f} s")


def describe(day: Ordeal) -> None:
    print("resident memory after each hour, MB:", *(f"{size_mb:.0f}" for size_mb in day.memory_mb))
    print(
        f"misalignment of {day.misaligned.total():,} chunks: worst {day.misalignment_s() * 1000:.1f} ms, "
        f"p99 {day.misalignment_s(0.99) * 1000:.1f} ms, median {day.misalignment_s(0.5) * 1000:.1f} ms"
    )
    delays = ", ".join(f"{sender.ADDRESS} {sender.LEAST_DELAY_S * 1000:g} ms" for sender in day.senders)
    print(f"  that includes the least delays, which no receiver can know: {delays}")
    print(f"worst error of a sample's time: {day.worst_error_s * 1000:.1f} ms")
    print(f"an estimate's time: at most {day.worst_tick_s:.2f} s from the truth as it is given")
    print("connections:", ", ".join(f"{sender.ADDRESS} {sender.connection}" for sender in day.senders))
    for stream, truth in day.truths.items():
        tally = day.unrecorded[stream]
        print(
            f"{stream.kind}, true and counted: gaps {truth.gaps:,} and {tally.gaps:,}; lost {truth.lost:,} and "
            f"{tally.lost:,}; unreadable {truth.unreadable:,} and {tally.unreadable:,}"
        )
    for (from_s, to_s, still), (estimates, cpu_s) in day.wakings.items():
        how = "stands still" if still else "goes on"
        print(f"sleep of {to_s - from_s:.0f} s (monotonic clock {how}): {estimates:.0f} estimates, {cpu_s:.2f} CPU s")
    print("ok:", ", ".join(f"{name} {count:,}" for (name, status), count in day.statuses.items() if status == "ok"))
    print("faults:", dict(+day.faults) or "none")
    print(f"replay: {day.replay_differs(REPLAYED)} of the first {REPLAYED:,} of {day.estimates:,} estimates differ")
