"""The commands that reach a running monitor."""

import http.client
import json
import stat
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import pytest
from rigs import ordeals, sessions
from rigs.command import Monitor, answer, flat, records, refusal, run, told, wearable
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Mark, Rating, Swap, UseBaseline
from wer_monitor.models.card import FORMAT_KEY, HEADER_KEY
from wer_monitor.models.model import BUNDLED, MAX_BYTES, Model
from wer_monitor.monitor.control import client


def test_a_hundred_swaps_lose_and_mix_nothing(tmp_path, model):
    """benchmarks/sessions.py measures how late the ticks are."""
    other = sessions.variant("wearable", tmp_path / "other.onnx")
    with ordeals.counting(tmp_path / "run", head_start_s=40, rate_hz=10) as (monitor, _):
        monitor.wait_for_status("ok")
        sizes_mb = ordeals.swapping(monitor, [other.path, model.path], 100)
        monitor.stop()
    session, live = sessions.only(tmp_path / "run"), monitor.records
    counts = ordeals.counts_in(session)
    assert counts == list(range(len(counts)))
    assert len(counts) >= 4 * (live[-1]["elapsed"] - 1)
    assert set(np.diff([one["elapsed"] for one in live if one["elapsed"]]).round(3)) == {0.1}
    assert len(sessions.events_of(session, Swap)) == 100
    assert np.median(sizes_mb[-20:]) - np.median(sizes_mb[20:40]) < 10
    alone = {one.id: records(run("replay", session.folder, "--model", one.path)) for one in (model, other)}
    expected = [wearable(alone[wearable(one)["model"]][at]) for at, one in enumerate(live)]
    assert flat([*map(wearable, live)]) == pytest.approx(flat(expected), abs=1e-3)
    firsts = [new for old, new in pairwise(live) if wearable(old)["model"] != wearable(new)["model"]]
    assert len(firsts) > 50
    assert all(one["arousal"] == wearable(one)["arousal"] for one in firsts)


def bad_models(folder):
    """Each with what its refusal says."""

    def changed(name, change):
        proto = onnx.load(BUNDLED["wearable"])
        change(proto, {entry.key: entry for entry in proto.metadata_props})
        (folder / name).write_bytes(proto.SerializeToString())
        return folder / name

    def outside(proto, _):
        onnx.external_data_helper.set_external_data(proto.graph.initializer[0], "weights.bin")

    def of_eeg(_, metadata):
        header = json.loads(metadata[HEADER_KEY].value)
        features = Model(BUNDLED["eeg"]).header.features[: len(header["features"])]
        metadata[HEADER_KEY].value = json.dumps(header | {"features": features})

    def tampered(proto, _):
        bias = next(tensor for tensor in proto.graph.initializer if tensor.name == "head.bias")
        bias.raw_data = bytes(len(bias.raw_data))

    (folder / "cut.onnx").write_bytes(BUNDLED["wearable"].read_bytes()[:50_000])
    with (folder / "huge.onnx").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    return {
        folder / "cut.onnx": "ONNX",
        folder / "huge.onnx": "too large",
        folder / "absent.onnx": "no model file",
        changed("foreign.onnx", lambda proto, _: proto.ClearField("metadata_props")): "not a wer-monitor model",
        changed("newer.onnx", lambda _, metadata: setattr(metadata[FORMAT_KEY], "value", "2")): "has format 2",
        changed("outside.onnx", outside): "refers to other files",
        changed("of-eeg.onnx", of_eeg): "another modality",
        changed("tampered.onnx", tampered): "does not give the results stored in it",
        BUNDLED["eeg"]: "this run has only wearable",
    }


def test_bad_models_are_refused_by_name_and_the_old_one_keeps_running(export, tmp_path, model):
    with Monitor("replay", export, "--speed", 2) as monitor:
        monitor.reach(1)
        remote, bad = client.find(), bad_models(tmp_path)
        for path, cause in bad.items():
            with pytest.raises(MonitorError, match=cause) as raised:
                remote.ask("swap", path=str(path), tried=True)
            assert path.name in str(raised.value)
        assert "cut.onnx" in refusal(run("swap", "cut.onnx"))
        assert "no swap to undo" in refusal(run("swap", "--rollback"))
        monitor.reach(monitor.records[-1]["elapsed"] + 2)
    assert {wearable(one)["model"] for one in monitor.records} == {model.id}


def test_each_modality_swaps_and_rolls_back_and_the_session_replays(tmp_path):
    others = [sessions.variant(name, tmp_path / f"{name}.onnx") for name in ("eeg", "voice-attributes")]
    with Monitor("demo", "--speed", 15, "--record", "sessions") as monitor:
        monitor.reach(20)
        before = answer("status")["models"]
        for other in others:
            assert f"{other.id} has taken over" in told("swap", other.path)
        assert "front end" in refusal(run("swap", "voice-whisper"))
        assert answer("status")["models"] == before | {other.modality: other.id for other in others}
        for other in others:
            other.path.unlink()
            told("swap", "--rollback")
        assert answer("status")["models"] == before
        monitor.reach(monitor.records[-1]["elapsed"] + 2)
        monitor.stop()
    replayed = records(run("replay", sessions.only(Path("sessions")).folder))
    assert flat(replayed[: len(monitor.records)]) == pytest.approx(flat(monitor.records), abs=1e-3)


def test_the_port_wants_the_token_which_only_the_owner_can_read(export):
    with Monitor("replay", export, "--speed", 2, "--record", "sessions") as monitor:
        monitor.reach(1)
        address = client.find().address
        (file,) = [path for path in Path("home").rglob("*") if path.is_file() and address.token in path.read_text()]
        assert stat.S_IMODE(file.stat().st_mode) == 0o600

        def status(headers, body=b'{"text": "hello"}'):
            connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=20)
            connection.request("POST", "/mark", body, headers)
            with connection.getresponse() as response:
                return response.status

        token = {"Authorization": f"Bearer {address.token}"}
        refused = {}, {"Authorization": "Bearer x"}, token | {"Origin": "http://a.test"}, token | {"Host": "a.test"}
        assert {*map(status, refused)} == {403}
        assert [status(token, body) for body in (b"[", b'{"text": 1}', b" " * 100_000)] == [400, 400, 413]
        assert status(token, b'{"text": "mine"}') == 200
        monitor.process.terminate()
        monitor.finish()
    assert [one.text for one in sessions.events_of(sessions.only(Path("sessions")), Mark)] == ["mine"]
    assert not file.exists()


def test_with_several_monitors_it_asks_which_and_forgets_a_dead_one(export):
    assert "No monitor is running" in refusal(run("status"))
    with (
        Monitor("replay", export, "--speed", 2, "--person", "ann") as first,
        Monitor("replay", export, "--speed", 2, "--person", "bo") as second,
    ):
        first.reach(1)
        second.reach(1)
        message = refusal(run("mark", "whose?"))
        assert "--person ann" in message
        assert "--person bo" in message
        assert answer("status", "--person", "bo")["pid"] == second.process.pid
        second.process.kill()
        second.finish()
        assert answer("status")["person"] == "ann"


def test_prompts_come_at_their_times_and_ratings_are_stored_on_one_scale():
    Path("config.yaml").write_text("wer_monitor: 1\nprompts:\n  - at_s: 3\n    text: Well?\n")
    with Monitor("demo", "--speed", 2, "--record", "sessions") as monitor:
        monitor.reach(4)
        assert answer("status")["prompt"]["text"] == "Well?"
        assert "1" in refusal(run("rate", "--valence", 10, "--arousal", 1))
        told("rate", "--valence", 9, "--arousal", 3)
        told("rate", "--valence", 0, "--arousal", 100, "--scale", "0:100", "--last", 2)
        told("rate", "--emotion", "Angry")
        monitor.stop()
    ratings = sessions.events_of(sessions.only(Path("sessions")), Rating)
    assert [(one.valence, one.arousal, one.emotion) for one in ratings] == [
        (1, -0.5, None),
        (-1, 1, None),
        (None, None, "anger"),
    ]
    assert ratings[0].time == monitor.records[2]["time"]
    assert ratings[1].time - ratings[1].since == 2


def test_a_guided_baseline_is_kept_for_that_person_and_its_reuse_is_announced():
    with Monitor("demo", "--speed", 25, "--duration", 5000, "--person", "../ann") as monitor:
        monitor.reach(1)
        said = told("baseline", "--seconds", 60, "--reading", 15)
        monitor.stop()
    assert "Read this aloud" in said
    kept = list(Path("home/baselines").glob("*/*.json"))
    assert len(kept) == 3
    assert {stat.S_IMODE(path.stat().st_mode) for path in kept} == {0o600}
    short = "demo", "--speed", 1000, "--duration", 30
    again = run(*short, "--person", "../ann", "--record", "sessions")
    assert again.stderr.count("Reusing the") == 3
    session = sessions.only(Path("sessions"))
    assert len(sessions.events_of(session, UseBaseline)) == 3
    for arguments in ((), ("--person", "bo"), ("--person", "../ann", "--fresh-baseline")):
        assert "Reusing" not in told(*short, *arguments)
    for path in kept:
        path.unlink()
    assert flat(records(run("replay", session.folder))) == pytest.approx(flat(records(again)), abs=1e-3)


def test_models_use_sets_the_default_for_later_runs_and_the_bundled_name_undoes_it(export, tmp_path, model):
    def running(*arguments):
        return wearable(records(run("replay", export, "--duration", 2, *arguments))[0])["model"]

    other = sessions.variant("wearable", tmp_path / "other.onnx")
    told("models", "use", other.path)
    other.path.unlink()
    assert (running(), running("--model", model.path)) == (other.id, model.id)
    told("models", "use", "wearable")
    assert running() == model.id
