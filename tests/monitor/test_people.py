"""Several people in one monitor."""

import csv
import time
from pathlib import Path

import pytest
from rigs import sessions, signals
from rigs.command import Monitor, answer, flat, records, refusal, run, told, wearable
from rigs.lsl_bridge import Bridge
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Mark
from wer_monitor.devices.session.reader import Session
from wer_monitor.monitor import config, sources
from wer_monitor.monitor.run import Options

CONFIG = """wer_monitor: 1
profile: bridge
profiles: {bridge: {routes: e4-lsl}, both: {routes: e4-lsl, modalities: [wearable, eeg]}}
people:
  - {person: =Ann, source: left, model: own.onnx}
  - {person: 010, source: right, profile: both, markers: none}
  - {person: cy, source: H10, profile: polar}
"""


@pytest.mark.xdist_group("lsl")
def test_each_has_their_own_band_model_and_session(loopback, tmp_path, model):
    own = sessions.variant("wearable", tmp_path / "own.onnx")
    Path("config.yaml").write_text(CONFIG)
    worn = [signals.changed(signals.simulated(40, seed), Kind.TEMPERATURE, 31.0 + seed) for seed in (0, 1)]
    with Bridge("left") as left, Bridge("right") as right, Monitor("start", "--out", "all.csv") as monitor:
        monitor.wait_for(lambda: left.listened_to and right.listened_to)
        for pieces in zip(*map(signals.slices, worn), strict=True):
            left.send(pieces[0]), right.send(pieces[1])
            time.sleep(0.02)
        monitor.wait_for(lambda: len({one["person"] for one in monitor.records if one["arousal"]}) == 2)
        assert told("mark", "both").count("Marked") == 2
        assert "--person 010" in refusal(run("swap", "wearable"))
        assert [one["models"]["wearable"] for one in answer("status")["people"]] == [own.id, model.id]
        monitor.stop()
    assert "=Ann: Took" in monitor.said
    assert "Nothing was measured of cy" in monitor.said
    for session in Session.below(Path("sessions")):
        person = session.manifest.person
        live = [one for one in monitor.records if one["person"] == person]
        skin = {one.values[0, 0] for one in sessions.events_of(session, Chunk) if one.stream.kind is Kind.TEMPERATURE}
        assert skin == {31.0 + (person == "010")}
        assert [one.text for one in sessions.events_of(session, Mark)] == ["both"]
        assert flat(records(run("replay", session.folder))[: len(live)]) == pytest.approx(flat(live), abs=1e-3)
    rows = [*csv.DictReader(Path("all.csv").read_text().splitlines())]
    assert {(row["person"], row["wearable.model"], row["eeg.status"]) for row in rows if row["person"] != "cy"} == {
        ("'=Ann", own.id, ""),
        ("010", model.id, "no_signal"),
    }
    assert [wearable(one)["status"] for one in monitor.records] == [row["wearable.status"] for row in rows][
        : len(monitor.records)
    ]


@pytest.mark.parametrize(
    ("old", "new", "chosen", "message"),
    [
        ("right", "LEFT", {}, "has 'left' twice"),
        ("010", "=ann", {}, "has '=ann' twice"),
        ("source: right, ", "", {}, "each device must be named, and 010 has 0"),
        ("person: 010", "id: 010", {}, "'people.2.person' is missing"),
        ("", "", {"person": "10"}, "not among the config's people: =Ann, 010"),
    ],
)
def test_nobody_can_get_anothers_device(old, new, chosen, message):
    Path("config.yaml").write_text(CONFIG.replace(old, new))
    with pytest.raises(MonitorError, match=message):
        sources.live(config.load(None), Options(**chosen), [], [], None, ask=False)


def test_a_crowd_wears_wristbands_and_the_padded_path_gives_it_the_same_estimates(monkeypatch):
    def demo():
        found = records(run("demo", "--people", 70, "--speed", 100, "--duration", 30))
        assert len({one["person"] for one in found}) == 70
        return [{key: value for key, value in one.items() if key not in ("person", "time")} for one in found]

    plain = demo()
    assert len(plain) == 70 * 30
    assert {(*one["modalities"], wearable(one)["status"]) for one in plain if one["elapsed"] == 30} == {
        ("wearable", "ok")
    }
    assert len({one["arousal"] for one in plain if one["elapsed"] == 30}) > 50
    monkeypatch.setenv("WER_MONITOR_FORCE_BOUND", "1")
    assert demo() == plain
    assert "At most 2,000 people" in refusal(run("demo", "--people", 2001))
