"""Recording and replaying, through the real command."""

import json
import os
import re
import resource
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st
from rigs import ordeals, sessions, signals
from rigs.command import Monitor, answer, flat, records, refusal, run, told, wearable
from rigs.e4_server import Server
from wer_monitor.devices.events import Chunk, Kind, Mark, SetBaseline, Swap
from wer_monitor.devices.session.reader import Session

FAST = "--speed", 100_000


def test_a_live_session_with_late_chunks_a_dropout_a_baseline_and_a_swap_replays_alike(configure, tmp_path, model):
    other = sessions.variant("wearable", tmp_path / "other.onnx")
    pieces = signals.slices(signals.simulated(200))

    def play(some, late=()):
        held = []
        for piece in some:
            held += [part for part in piece if part.stream.kind in late]
            server.send([part for part in piece if part.stream.kind not in late])
            time.sleep(0.005)
        if held:
            monitor.reach(held[-1].time - signals.START - 1.5)
            server.send(held)

    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server", "--baseline", "20:80") as monitor:
            monitor.wait_for(lambda: server.listened_to)
            play(pieces[:180])
            play(pieces[180:196], late=[Kind.EDA])
            play(pieces[216:280])
            told("swap", other.path)
            play(pieces[280:])
            monitor.reach(198)
            monitor.stop()
    session = sessions.only(Path("sessions"))
    assert re.search(r"pulse: 12,160 samples, [\d,]+ lost", monitor.said)
    assert [type(one) for one in sessions.events_of(session, SetBaseline | Swap)] == [SetBaseline, Swap]
    assert {wearable(one)["model"] for one in monitor.records if wearable(one)["classes"]} == {model.id, other.id}
    other.path.unlink()
    for arguments in ((), ("--as-given",), ("--speed", 500)):
        assert flat(records(run("replay", session.folder, *arguments))) == pytest.approx(
            flat(monitor.records), abs=1e-3
        )
    fixed = records(run("replay", session.folder, "--model", model.path))
    assert {wearable(one)["model"] for one in fixed} == {model.id}
    assert wearable(fixed[-1])["classes"] != wearable(monitor.records[-1])["classes"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WER_MONITOR_HOME", str(folder / "home"))
        live = records(run("demo", "--speed", 100, "--duration", 40, "--record", folder / "new", "--person", "../../x"))
    return sessions.only(folder / "new"), live


def test_pyxdf_reads_the_samples_markers_and_estimates(demo):
    session, live = demo
    streams = pyxdf.load_xdf(str(session.folder / "session.xdf"), dejitter_timestamps=False)[0]
    chunks = signals.joined(sessions.events_of(session, Chunk))
    for kind in (Kind.PULSE, Kind.EEG, Kind.ACCELERATION):
        (stream,) = [one for one in streams if np.shape(one["time_series"]) == chunks[kind].values.shape]
        assert np.array_equal(stream["time_series"], chunks[kind].values)
        assert np.array_equal(stream["time_stamps"], chunks[kind].times)
    texts = [[row[0] for row in one["time_series"]] for one in streams if isinstance(one["time_series"], list)]
    assert ["simulated calm"] in texts
    assert [[*map(json.loads, some)] for some in texts if some[0].startswith('{"schema"')] == [live]


def test_a_session_is_private_stays_in_its_folder_and_holds_no_sound(demo):
    session, live = demo
    assert session.folder.parent.name == "new"
    assert session.manifest.person == live[0]["person"] == "../../x"
    for path in (session.folder.parent, *session.folder.parent.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    assert np.isnan(signals.joined(sessions.events_of(session, Chunk))[Kind.AUDIO].values).all()
    assert any(one["modalities"]["voice"]["classes"] for one in live)
    assert flat(records(run("replay", session.folder))) == pytest.approx(flat(live), abs=1e-3)
    assert "--record-audio" in refusal(run("replay", session.folder, "--model", sessions.BUNDLED["voice-whisper"]))


def test_the_summary_counts_what_each_stream_delivered_and_lost(tmp_path, caplog):
    pieces = signals.slices(signals.simulated(30))
    with caplog.at_level("INFO"):
        sessions.record(tmp_path, [chunk for piece in pieces[:20] + pieces[25:] for chunk in piece])
    assert "pulse: 1,760 samples, 160 lost (2.5 s in 1 gap)" in caplog.text
    assert "eda_us: 110 samples, 10 lost (2.5 s in 1 gap)" in caplog.text


def test_sound_is_stored_when_asked_for():
    told("demo", *FAST, "--duration", 5, "--record", "loud", "--record-audio")
    sound = signals.joined(sessions.events_of(sessions.only(Path("loud")), Chunk))[Kind.AUDIO].values
    assert len(sound) >= 80_000
    assert sound.std() > 1e-3


def test_sessions_of_one_second_and_person_do_not_overwrite_each_other(tmp_path):
    first, second = (sessions.scripted(tmp_path, seconds=seconds) for seconds in (5, 9))
    assert (len(sessions.ticks_of(first)), len(sessions.ticks_of(second))) == (5, 9)


@pytest.fixture(scope="module")
def cuttable(tmp_path_factory):
    modalities = ["wearable", "voice"]
    whole = sessions.record(tmp_path_factory.mktemp("whole"), sessions.simulated(modalities, 40, block_s=1), modalities)
    cut = Path(shutil.copytree(whole.folder, tmp_path_factory.mktemp("cut") / "session"))
    return (whole.folder / "session.xdf").read_bytes(), [*map(repr, whole.events())], whole, cut


@given(st.floats(0, 1), st.integers(0, 300))
def test_a_session_cut_at_any_byte_gives_a_prefix_of_its_events(cuttable, share, offset):
    content, events, _, cut = cuttable
    (cut / "session.xdf").write_bytes(content[: int(share * len(content)) + offset])
    found = [*map(repr, Session.at(cut).events())]
    assert found == events[: len(found)]
    assert len(found) >= (share - 0.25) * len(events)


def test_a_cut_session_replays_to_a_prefix_of_its_estimates(cuttable):
    content, _, whole, cut = cuttable
    (cut / "session.xdf").write_bytes(content[: len(content) * 9 // 10])
    found = records(run("replay", cut))
    assert 25 < len(found) < 40
    assert found == records(run("replay", whole.folder))[: len(found)]
    (cut / "session.xdf").write_bytes(content[:3])
    assert "before its first tick" in refusal(run("replay", cut))


def test_a_killed_monitor_leaves_a_session_that_replays(tmp_path):
    """benchmarks/sessions.py kills fifty, and measures what is lost."""
    with ThreadPoolExecutor(3) as pool:
        lost_s = list(pool.map(lambda after_s: ordeals.killed(tmp_path / str(after_s), after_s), (0.2, 0.55, 0.9)))
    assert min(lost_s) <= 1.5


def test_a_full_disk_stops_the_recording_loudly_and_not_the_monitor():
    with Monitor("demo", "--speed", 10, "--record", "sessions") as monitor:
        monitor.reach(15)
        size = (sessions.only(Path("sessions")).folder / "session.xdf").stat().st_size
        resource.prlimit(monitor.process.pid, resource.RLIMIT_FSIZE, (size + 300_000,) * 2)
        monitor.wait_for(lambda: "RECORDING HAS STOPPED" in monitor.said)
        assert answer("status")["recording"] is False
        assert "NOT STORED" in told("mark", "too late")
        monitor.reach(monitor.records[-1]["elapsed"] + 3)
        monitor.stop()
    session = sessions.only(Path("sessions"))
    kept = records(run("replay", session.folder, "--as-given"))
    assert 5 < len(kept) < len(monitor.records)
    assert kept == monitor.records[: len(kept)]
    assert pyxdf.load_xdf(str(session.folder / "session.xdf"))[0]


def test_nothing_is_stored_with_no_record_or_by_a_plain_demo(configure):
    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server", "--no-record", "--duration", 5) as monitor:
            monitor.wait_for(lambda: server.listened_to)
            server.send(signals.simulated(10).values())
            assert monitor.finish() == 0
    told("demo", *FAST, "--duration", 2)
    assert sorted(os.listdir()) == ["config.yaml", "home"]  # noqa: PTH208


def test_a_newer_or_incomplete_session_is_refused_by_name(tmp_path):
    folder = sessions.scripted(tmp_path, seconds=5).folder
    next((folder / "models").iterdir()).unlink()
    assert "is missing or not the model that ran" in refusal(run("replay", folder))
    manifest = folder / "session.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    assert "has format 2" in refusal(run("replay", folder))
    manifest.unlink()
    assert "is part of a session" in refusal(run("replay", folder / "session.xdf"))


def test_the_bands_button_is_a_mark(configure):
    with Server() as server:
        configure(server.port)
        with Monitor("start", "--profile", "server") as monitor:
            monitor.wait_for(lambda: server.listened_to)
            for piece in signals.slices(signals.simulated(10)):
                server.send(piece)
            server.client.sendall(f"E4_Tag {signals.START + 9.5}\r\n".encode())
            monitor.reach(11)
            monitor.stop()
    (mark,) = sessions.events_of(sessions.only(Path("sessions")), Mark)
    assert mark.text == "button"
    assert mark.time - (monitor.records[-1]["time"] - monitor.records[-1]["elapsed"]) == pytest.approx(9.5, abs=0.1)
