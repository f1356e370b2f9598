"""Measures how soon other programs have an estimate, what an open dashboard costs, and `report`, `export` and `--help`.

The devices are simulated. The dashboard is open in real Chromium.
"""

import contextlib
import time
from pathlib import Path

import numpy as np
from rigs import browser, command, ordeals, receivers, sessions
from wer_monitor.monitor.control import client

TICKS, WATCHED_S = 1000, 40


def latency(folder: Path) -> None:
    """From the moment at which a tick is due, so with the estimate's own computing. One client never reads."""
    with receivers.Osc() as osc:
        arguments = "--person", "p", "--lsl", "--osc", osc.target
        with ordeals.counting(folder / "latency", *arguments, rate_hz=10) as (monitor, _):
            monitor.wait_for_status("ok")
            address = client.find().status["websocket"]
            reader, inlet = receivers.WebSocket(address), receivers.Inlet("wer-monitor p")
            with receivers.deaf(address):
                time.sleep(TICKS / 10 + 3)
            monitor.stop()
    records = monitor.records
    due = {one["elapsed"]: one["time"] for one in records[-TICKS - 1 : -1]}
    arrivals = {
        "WebSocket": zip([one["elapsed"] for one in reader.messages], reader.arrivals, strict=True),
        "LSL": zip([one["elapsed"] for one in inlet.samples], inlet.arrivals, strict=True),
        "OSC": zip(
            [one["elapsed"] for one in records],
            [at for address, _, at in osc.messages if address == "/wer/p/arousal/valid"],
            strict=False,
        ),
    }
    for name, pairs in arrivals.items():
        late_ms = 1000 * np.array([at - due[elapsed] for elapsed, at in pairs if elapsed in due])
        assert len(late_ms) == TICKS
        print(f"{name}: median, p99 and most: {np.percentile(late_ms, (50, 99, 100)).round(1)} ms")


def dashboard(folder: Path) -> None:
    """Two monitors side by side, of which one is watched."""
    for title in ("an E4", "demo"):
        with contextlib.ExitStack() as stack:
            monitors = [
                stack.enter_context(command.Monitor("demo"))
                if title == "demo"
                else stack.enter_context(ordeals.counting(folder / name, head_start_s=40))[0]
                for name in ("watched", "alone")
            ]
            monitors[1].reach(2)
            page = stack.enter_context(browser.browsing()).new_page()
            page.goto(client.find(pid=monitors[0].process.pid).status["url"])
            page.wait_for_selector("#reference svg")
            watched, alone = ordeals.shares_of_a_core(monitors, WATCHED_S)
            print(f"{title}: {watched:.2%} of a core with the dashboard open, {alone:.2%} without")


def commands(folder: Path) -> None:
    rules = sessions.conditions("calm", "stress", "recovery")
    for modalities in (["wearable"], ["wearable", "eeg", "voice"]):
        events = sessions.simulated(modalities, 7200, block_s=1)
        session, out = (
            sessions.record(folder / "two hours", events, modalities, rules=rules).folder,
            folder / modalities[-1],
        )
        report_s, _ = ordeals.timed("report", session, "--out", page := out.with_suffix(".html"))
        print(f"2 h of {', '.join(modalities)}: report {report_s:.1f} s and {page.stat().st_size / 1e6:.2f} MB", end="")
        for form in ("csv", "parquet", "bids"):
            print(
                f"; {form} {ordeals.timed('export', session, '--format', form, '--out', out / form)[0]:.1f} s", end=""
            )
        print()
    print(f"--help: {np.median([ordeals.timed('--help')[0] for _ in range(9)]):.2f} s")


def measure(folder: Path) -> None:
    for part in (latency, dashboard, commands):
        part(folder)
