"""The whole loop, with the real commands: record, label, train, swap, replay."""

from dataclasses import replace
from pathlib import Path

import pytest
from rigs import sessions, signals
from rigs.command import Monitor, answer, flat, records, run, told, wearable
from rigs.e4_server import Server

CONDITIONS = "conditions:\n  - {marker: rest, label: calm, seconds: 400}\n"


def test_record_label_train_and_swap_without_stopping(configure, tmp_path):
    # It takes everything for stress, so that there is something to mend.
    present = sessions.variant("wearable", tmp_path / "present.onnx", shift=3.0)
    calm, stress = (0, 115), (150, 265)
    script, done_s = signals.simulated(), 0

    def block(phase):
        """A phase of the script, twice over."""
        nonlocal done_s
        for _ in range(2):
            parts = [chunk.between(*(signals.START + at_s for at_s in phase)) for chunk in script.values()]
            moved = {part.stream: replace(part, times=part.times - phase[0] + done_s) for part in parts}
            for piece in signals.slices(moved, 5):
                server.send(piece)
            monitor.reach((done_s := done_s + phase[1] - phase[0]) - 2)

    with Server() as server:
        configure(server.port)
        Path("config.yaml").write_text(Path("config.yaml").read_text() + CONDITIONS)
        with Monitor("start", "--profile", "server", "--person", "p01", "--model", present.path) as monitor:
            monitor.wait_for(lambda: server.listened_to)
            block(calm)
            for _ in range(2):
                block(stress)
                told("rate", "--valence", 2, "--arousal", 8, "--last", 180)
                block(calm)
                told("mark", "rest")
                block(calm)
                block(calm)
            told("mark", "coffee")
            (labels,) = answer("label", "sessions")
            said = told("train", "wearable", "sessions", "--person", "p01", "--swap", "--out", "p01.onnx")
            new = answer("status")["models"]["wearable"]
            block(calm)
            monitor.stop()
    assert sorted(span["origin"] for span in labels["spans"]) == ["condition", "condition", "rating", "rating"]
    assert labels["unmatched"] == {"coffee": 1}
    assert "The new one is clearly better" in said
    assert f"{new} has taken over from {present.id}" in said
    assert wearable(monitor.records[-1])["model"] == new
    assert wearable(monitor.records[-1])["classes"]["calm"] > 0.5
    session = sessions.only(Path("sessions"))
    assert flat(records(run("replay", session.folder))) == pytest.approx(flat(monitor.records), abs=1e-3)

    told("models", "use", "p01.onnx")
    later = "demo", "--speed", 1000, "--duration", 1
    assert wearable(records(run(*later, "--person", "p01"))[0])["model"] == new
    assert wearable(records(run(*later, "--person", "p02"))[0])["model"] != new
