"""The Python API, its examples, and `doctor`."""

import asyncio
import inspect
import json
import os
import re
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas
import pytest
from rigs import sessions, signals
from rigs.command import COMMAND, flat, records, run, told, wearable
from wer_monitor.devices.events import Mark
from wer_monitor.monitor import Feed, Kind, Monitor, MonitorError, Stream, replay

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("react", r"lively music\n.*1\d\d s: playing soothing"),
        ("to_frame", r"2\.0 +0\.\d"),
        ("own_samples", r"ok 7\d\."),
    ],
)
def test_an_example_runs(name, expected, export):
    command = [sys.executable, ROOT / "examples" / f"{name}.py", export]
    assert re.search(expected, subprocess.run(command, capture_output=True, text=True, check=True).stdout, re.DOTALL)


def test_a_frame_is_the_commands_csv(export):
    told("replay", export, "--person", "p", "--baseline", "0:60", "--out", "out.csv")
    frame = replay(export, person="p", baseline=(0, 60))
    pandas.testing.assert_frame_equal(frame, pandas.read_csv("out.csv").astype(frame.dtypes))
    assert "timezone" in inspect.signature(replay).parameters
    with pytest.raises(TypeError, match="'duration' is not an argument"):
        replay(export, duration=3)


def test_pushed_samples_give_replays_estimates_however_they_are_cut(model):
    chunks, rng = signals.simulated(400), np.random.default_rng(0)
    feed, found, cuts = (
        Feed("wearable", person="p"),
        [],
        signals.START + np.array([0, *np.sort(rng.uniform(0, 99, 9)), 400]),
    )
    for start, end in pairwise(cuts):
        for part in filter(None, (chunk.between(start, end) for chunk in chunks.values())):
            feed.push(part.stream, part.times.tolist(), part.values)
        found += feed.until(end)
    expected = signals.estimates(model, chunks)
    assert flat([*map(asdict, found)]) == pytest.approx(flat([*map(asdict, expected)]), abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "times", "values", "message"),
    [
        ({}, [0, 0.25], [[1, 2]], "a row of 1 for each time"),
        ({}, [1, 0], [1, 2], "must not run backwards"),
        ({}, 250 * np.arange(8), np.ones(8), "Give them in seconds"),
        ({"kind": "eda"}, [0], [1], "Kind.EDA"),
        ({"kind": Kind.EEG, "electrodes": ("fp1",)}, [0], [1], "spelled as Fp1"),
        ({"kind": Kind.EEG, "electrodes": ("Fp1",)}, [0], [1], "no use for eeg"),
        ({"kind": Kind.AUDIO}, [0], [1], "16000 Hz"),
    ],
)
def test_samples_that_cannot_be_right_are_refused(changes, times, values, message):
    with pytest.raises(MonitorError, match=message):
        Feed("wearable").push(replace(Stream(Kind.EDA, 4, "own"), **changes), times, values)


def test_asyncio_gets_every_estimate_through_a_cancelled_wait_and_leaving_ends_the_session():
    async def watched():
        async with Monitor.demo(speed=10, record="sessions") as monitor:
            seen = []
            while len(seen) < 8:
                try:
                    seen.append(await asyncio.wait_for(anext(aiter(monitor)), 0.03))
                except TimeoutError:
                    continue
            monitor.mark("boss")
            assert monitor.latest[seen[0].person].elapsed >= 8
        return monitor, seen

    monitor, seen = asyncio.run(watched())
    assert ([one.elapsed for one in seen], monitor.latest) == ([*range(1, 9)], {})
    assert "boss" in [one.text for one in sessions.events_of(sessions.only(Path("sessions")), Mark)]
    assert not list(Path("home/running").iterdir())


@pytest.fixture
def packages(monkeypatch, tmp_path):
    """The manual's device, and a package that is broken."""
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    (site := tmp_path / "site" / "acme-1.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[wer_monitor.devices]\nacme = acme:PLUGIN\nbroken = absent:PLUGIN\n")
    (site.parent / "acme.py").write_text(re.search(r"```python\n(# acme\.py.*?)```", manual, re.DOTALL)[1])
    monkeypatch.setenv("PYTHONPATH", str(site.parent), prepend=os.pathsep)


def test_another_package_adds_a_device(packages):
    Path("config.yaml").write_text("wer_monitor: 1\nmarkers: none\n")
    result = run("start", "--profile", "acme", "--duration", 3, "--no-record")
    assert "Took Acme strap (1) over acme" in result.stderr
    assert re.search(r"Received:\s+Acme, \w+: [\d,]+ samples, none lost", result.stderr)
    assert "not tested on Acme" in wearable(records(result)[-1])["caveat"]


def test_doctor_gives_a_remedy_for_what_is_wrong(packages):
    (Path("home/models")).mkdir(parents=True)
    Path("home/models/eeg.onnx").write_bytes(b"cut")
    result = run("doctor", "--json")
    found = {one["name"]: (one["state"], one["finding"]) for one in json.loads(result.stdout)}
    assert result.returncode == 1
    assert {"liblsl", "disk", "Whisper"} <= {*found}
    expected = {
        "Bluetooth": ("missing", "switch it on"),
        "microphone": ("missing", "plug one in"),
        "models": ("broken", "eeg.onnx is truncated"),
        "profile acme": ("ok", "acme:PLUGIN"),
        "profile broken": ("missing", "No module named 'absent'"),
        "inference": ("ok", "ExecutionProvider"),
    }
    for name, (state, words) in expected.items():
        assert (found[name][0], words in found[name][1]) == (state, True), found[name]


def test_the_shell_completes_commands_and_profiles(monkeypatch):
    def completed(line):
        for name, value in {"_WER_MONITOR_COMPLETE": "complete_bash", "COMP_WORDS": line}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("COMP_CWORD", str(len(line.split()) - 1))
        return subprocess.run([COMMAND], capture_output=True, text=True).stdout.split()

    assert completed("wer-monitor rep") == ["replay", "report"]
    assert completed("wer-monitor start --profile emo") == ["emotibit", "emotiv"]
