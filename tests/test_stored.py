"""What users stored with a released version opens whole in every later one. The files in stored/ never change."""

import shutil
from pathlib import Path

import pytest
from rigs.command import answer, flat, records, run, told
from wer_monitor.models.model import Model
from wer_monitor.models.opening import check_features

FORMAT_1 = Path(__file__).parent / "stored" / "format-1"
SESSION = FORMAT_1 / "session"


def test_the_session_replays_to_the_estimates_that_it_gave():
    given = records(run("replay", SESSION, "--as-given"))
    assert len(given) == 60
    assert all(reading["classes"] for reading in given[-1]["modalities"].values())
    assert len({one["modalities"]["eeg"]["model"] for one in given}) == 2
    again, then = (
        [[one["classes"] for one in record["modalities"].values()] for record in some]
        for some in (records(run("replay", SESSION)), given)
    )
    assert flat(again) == pytest.approx(flat(then), abs=1e-3)


def test_the_session_keeps_its_labels():
    (found,) = answer("label", SESSION)
    assert [(span["label"], span["origin"]) for span in found["spans"]] == [
        ("fear", "spans.csv"),
        ("", "rating"),
        ("calm", "condition"),
    ]
    assert found["unmatched"] == {"a note": 1}


def test_a_model_of_each_kind_opens_and_gives_its_examples():
    models = [Model(path) for path in (SESSION / "models").iterdir()]
    for model in models:
        check_features(model)
    assert sorted((model.modality, bool(model.header.card.personal)) for model in models) == [
        ("eeg", False),
        ("eeg", True),
        ("voice", False),
        ("wearable", False),
    ]


def test_the_baselines_are_reused(monkeypatch):
    monkeypatch.setenv("WER_MONITOR_HOME", str(shutil.copytree(FORMAT_1 / "home", Path("copy")).resolve()))
    assert told("demo", "--speed", 1000, "--duration", 3, "--person", "simulated").count("Reusing the") == 3
