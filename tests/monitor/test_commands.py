"""`demo`, `replay` and `models`, as a user runs them."""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rigs.command import COMMAND, Monitor, records, refusal, run, wearable


def test_the_demo_says_that_it_is_simulated_and_repeats_by_seed():
    result = run("demo", "--speed", 1000, "--duration", 60)
    last = records(result)[-1]
    assert "Simulated" in result.stderr
    assert last["person"].startswith("simulated-")
    assert [reading["caveat"].split()[0] for reading in last["modalities"].values()] == ["simulated"] * 3
    again, other = (records(run("demo", "--speed", 1000, "--duration", 60, "--seed", seed))[-1] for seed in (0, 1))
    assert wearable(last) == wearable(again) != wearable(other)
    assert again["person"] != last["person"]


def test_the_demo_follows_its_script_in_all_three_modalities():
    found = records(run("demo", "--speed", 1000, "--duration", 290))
    for modality in ("wearable", "eeg", "voice"):
        arousal = np.array([record["modalities"][modality]["arousal"] for record in found], dtype=float)
        assert np.nanmean(arousal[60:120]) < 0 < np.nanmean(arousal[200:]), modality
    assert found[110]["arousal"] < 0 < found[280]["arousal"]


def test_the_record_and_its_files(export):
    result = run("replay", export, "--person", "=1+1", "--out", "run.jsonl")
    found = records(result)
    assert Path("run.jsonl").read_text("utf-8") == result.stdout
    assert [(record["time"] - 1_700_000_000, record["elapsed"]) for record in found] == [(n, n) for n in range(1, 201)]
    last = found[-1]
    assert " ".join(last) == "schema person time elapsed arousal valence confidence quadrants emotions modalities"
    assert list(wearable(last)["classes"]) == ["calm", "stress", "amusement", "exercise"]

    records(run("replay", export, "--person", "=1+1", "--out", "run.CSV"))
    rows = list(csv.DictReader(Path("run.CSV").read_text("utf-8").splitlines()))
    assert (len(rows), rows[0]["arousal"], rows[0]["person"]) == (200, "", "'=1+1")
    assert float(rows[-1]["quadrants.lvha"]) == last["quadrants"]["lvha"]
    assert float(rows[-1]["wearable.classes.stress"]) == wearable(last)["classes"]["stress"]
    assert float(rows[-1]["wearable.measures.eda_us"]) == wearable(last)["measures"]["eda_us"]


def test_pacing_and_duration_change_no_value(export):
    paced = records(run("replay", export, "--person", "p", "--speed", 100, "--duration", 50))
    assert paced == records(run("replay", export, "--person", "p"))[:50]


def test_out_overwrites_only_when_asked_and_only_with_results(export):
    Path("run.csv").write_text("precious")
    assert "--overwrite" in refusal(run("replay", export, "--out", "run.csv"))
    refusal(run("replay", "missing", "--out", "run.csv", "--overwrite"))
    assert Path("run.csv").read_text() == "precious"
    records(run("replay", export, "--out", "run.csv", "--overwrite"))
    assert Path("run.csv").read_text().startswith("schema,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "."], "These are: XDF; EDF and BDF"),
        (["demo", "--out", "run.txt"], ".jsonl or .csv"),
        (["demo", "--out", "nowhere/run.csv"], "existing folder"),
        (["demo", "--baseline", "50:60"], "FROM:TO"),
        (["demo", "--speed", "nan"], "at least 0.001"),
        (["demo", "--model", "none.onnx"], "no model file"),
        (["demo", "--config", "none.yaml"], "none.yaml"),
        (["start"], "The profiles are: empatica"),
        (["start", "--profile", "empatika"], "The profiles are: empatica"),
        (["train", "wearable", ".", "--out", "m.txt"], ".onnx"),
    ],
)
def test_a_mistake_is_one_message(arguments, message):
    result = run(*arguments)
    assert message in refusal(result)
    assert not result.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_cleanly_with_whole_lines(how):
    with Monitor("demo", "--speed", 50, "--out", "run.jsonl") as monitor:
        monitor.wait_for(lambda: len(monitor.records) > 5)
        monitor.process.send_signal(how)
        assert monitor.finish() == 0
    assert [json.loads(line) for line in Path("run.jsonl").read_text().splitlines()][:5] == monitor.records[:5]


def test_a_closed_pipe_ends_cleanly():
    with subprocess.Popen(
        [COMMAND, "demo", "--speed", "50"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == 0
        assert [line.split()[0] for line in process.stderr.read().splitlines()] == [b"Simulated", b"Dashboard:"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_the_live_view_with_users_text_as_text():
    screen, terminal = os.openpty()
    arguments = [COMMAND, "demo", "--speed", "200", "--duration", "40", "--person", "[red]x[/b]"]
    with subprocess.Popen(arguments, stdout=terminal, env={**os.environ, "TERM": "xterm", "COLUMNS": "100"}) as process:
        shown = b""
        while b"\x1b[?25h" not in shown:
            shown += os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0
    for text in ("[red]x[/b]  0:40", "arousal", "stress", "simulated signals", "bpm"):
        assert text in shown.decode()
    assert b'"schema"' not in shown


def bundled_scores(name):
    (listed,) = json.loads(run("models", name, "--json").stdout)
    return {(score["dataset"], score["condition"], score["metric"]): score for score in listed["card"]["scores"]}


def test_the_bundled_eeg_and_voice_cards_meet_the_targets():
    eeg, voice = bundled_scores("eeg"), bundled_scores("voice-whisper")
    for condition, target in {"19 electrodes": 0.82, "19 electrodes and heart": 0.88}.items():
        assert eeg["eegmat", f"{condition}, recorded baseline", "balanced accuracy"]["value"] >= target
    for dataset, target in {"crema-d": 0.72, "ravdess": 0.75, "emodb": 0.9}.items():
        assert voice[dataset, "running baseline, by clip", "unweighted average recall"]["value"] >= target
    assert "tess" not in {dataset for dataset, _, _ in voice}


def test_the_bundled_card_has_its_terms_and_meets_the_targets():
    assert "non-commercial" in run("models").stdout
    scores = bundled_scores("wearable")
    for dataset, target in {"wesad": 0.97, "physionet-stress": 0.87, "stress-predict": 0.78}.items():
        assert scores[dataset, "as recorded", "arousal AUC"]["value"] >= target
        assert scores[dataset, "as recorded", "arousal AUC"]["coverage"] >= 0.9
    for condition in ("starting in stress", "after an hour of stress"):
        assert scores["wesad", condition, "stress recognised"]["value"] >= 0.75
    assert scores["physionet-stress", "as recorded", "exercise called stress"]["value"] <= 0.1
    assert scores["wesad", "degraded to direct BLE", "arousal AUC"]["value"] >= 0.93
    assert ("wesad", "beat intervals alone", "arousal AUC") in scores


def test_running_imports_nothing_heavy(export):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, "replay", export], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "scipy", "onnx", "sklearn", "pylsl", "bleak", "wer_monitor.offline"}


def test_numpy_loads_only_once_its_threads_are_limited():
    check = "import sys, wer_monitor.monitor.cli; assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
