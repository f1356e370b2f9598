"""Adapting a model to one person."""

import shutil
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from rigs import sessions
from rigs.command import answer, records, refusal, run
from wer_monitor.devices.errors import MonitorError
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.offline import datasets
from wer_monitor.offline.labelled import WINDOW_S, blocks_of
from wer_monitor.offline.personal.adapting import adapt
from wer_monitor.offline.personal.draft import Draft

LABELS = {"wearable": ("calm", "stress", "x"), "eeg": ("calm", "stress", "x"), "voice": ("neutral", "sad", "x")}
CLASSES = {"wearable": ("calm", "stress"), "eeg": ("rest", "arithmetic"), "voice": ("neutral", "sadness")}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    return {name: sessions.scripted(tmp_path_factory.mktemp(name), name, 840, LABELS[name]).folder for name in LABELS}


def adapted(folders, present, relabel=lambda span: span):
    reading = datasets.sessions.Reading().for_model(present)
    recordings = datasets.load(folders, present.modality, reading, present.header.classes)
    recordings = [replace(one, spans=tuple(map(relabel, one.spans))) for one in recordings]
    return adapt(recordings, present)


@pytest.mark.parametrize(("name", "shift"), [("wearable", 3), ("eeg", 8), ("voice-attributes", 0)])
def test_it_mends_a_model_by_as_much_as_a_replay_then_shows(recorded, tmp_path, name, shift):
    present = sessions.variant(name, tmp_path / "present.onnx", shift)
    folder = recorded[present.modality]
    result = answer("train", present.modality, folder, "--person", "p01", "--model", present.path)
    assert result["comparison"]["new"] > result["comparison"]["present"] + 0.2
    assert stat.S_IMODE(Path(result["path"]).stat().st_mode) == 0o600
    new = Model(Path(result["path"]))
    assert new.id == result["model"] == new.path.stem
    assert new.header.card.caveat.startswith("trained on simulated signals; adapted to one person")
    assert b"p01" not in new.header.card.model_dump_json().encode()
    assert any(skill.axes for skill in new.header.card.skills)
    readings = [one["modalities"][new.modality] for one in records(run("replay", folder, "--model", new.path))]
    first_s = 540 + int(WINDOW_S[new.modality])
    recalls = [
        np.mean(
            [max(one["classes"], key=one["classes"].get) == label for one in readings[at - 1 : to] if one["classes"]]
        )
        for label, at, to in zip(CLASSES[new.modality], (first_s, first_s + 120), (660, 840), strict=True)
    ]
    assert np.mean(recalls) == pytest.approx(result["comparison"]["new"], abs=0.01)


def test_the_persons_windows_join_the_reference_subgraph(recorded, model):
    new, _ = adapted([recorded["wearable"]], model)
    (block, *_) = blocks_of(datasets.load([recorded["wearable"]]), new)
    general = len(Draft(model)["reference.nodes"])
    assert (new.inspect(block.features, "neighbours") >= general).any(1).mean() > 0.9


def test_the_later_blocks_do_not_reach_the_model(recorded, model):
    def swapped(span):
        other = {"calm": "stress", "stress": "calm"}[span.label]
        return replace(span, label=other) if span.start_s >= 540 else span

    (honest, tested), (same, misled) = (adapted([recorded["wearable"]], model, *how) for how in ((), (swapped,)))
    (block, *_) = blocks_of(datasets.load([recorded["wearable"]]), model)
    assert np.array_equal(block.said_by(honest), block.said_by(same))
    assert (tested.new, misled.new) == (1.0, 0.0)


def test_an_adapted_model_is_adapted_afresh_and_never_scored_on_what_it_learned(recorded, tmp_path, model):
    first, _ = adapted([recorded["wearable"]], model)
    again, _ = adapted([recorded["wearable"]], first)
    assert (again.header.card.personal, again.header.examples) == (first.header.card.personal, first.header.examples)
    (file := tmp_path / "first.onnx").write_bytes(first.content)
    Path("early.csv").write_text("marker,label,seconds\nsimulated calm#1,calm,120\nsimulated stress#1,stress,120\n")
    assert "no labels after those" in refusal(
        run("evaluate", "wearable", recorded["wearable"], "--model", file, "--labels", "early.csv")
    )
    assert answer("evaluate", "wearable", recorded["wearable"], "--model", file)["scores"][0]["value"] > 0.9


@pytest.mark.parametrize(
    ("seconds", "labels", "more"),
    [
        (300, ("calm", "stress", "x"), "Record 2 more, of at least 70 s each: stress, then calm"),
        (700, ("calm", "stress", "x"), "Record 1 more, of at least 70 s each: stress"),
        (700, ("calm", "x", "x"), "Record 3 more"),
        (100, None, "Record 4 more"),
    ],
)
def test_too_few_labels_say_how_many_more_are_needed(tmp_path, model, seconds, labels, more):
    with pytest.raises(MonitorError, match=more):
        adapted([sessions.scripted(tmp_path, seconds=seconds, labels=labels).folder], model)


def test_mistakes_are_refused_before_anything_is_written(recorded, tmp_path):
    folder = recorded["wearable"]
    copy = shutil.copytree(folder, tmp_path / "copy")
    for arguments, cause in {
        (folder, "--person", "p02"): "They are of: p01",
        (folder, copy): "hold the same samples",
        (folder, "--swap"): "No monitor is running",
        (folder, "--model", BUNDLED["eeg"]): "is a model for eeg",
        (recorded["eeg"],): "No session here has a signal",
    }.items():
        assert cause in refusal(run("train", "wearable", *arguments))
    assert not list(tmp_path.glob("*.onnx"))


def test_adapting_does_not_load_torch(recorded):
    code = (
        "import sys; from wer_monitor.monitor.cli import app; app(standalone_mode=False); print('torch' in sys.modules)"
    )
    for name, folder in recorded.items():
        result = subprocess.run([sys.executable, "-c", code, "train", name, folder], capture_output=True, check=True)
        assert result.stdout.endswith(b"False\n")
