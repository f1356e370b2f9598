"""`evaluate`'s figures, folds and refusals."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import sessions
from rigs.command import refusal, run
from rigs.signals import linked
from sklearn import metrics as sklearn
from wer_monitor.devices.errors import MonitorError
from wer_monitor.offline import datasets, questions, summary
from wer_monitor.offline.folds import split_recordings
from wer_monitor.offline.pool import Pool, Trial
from wer_monitor.offline.recording import Recording, Span
from wer_monitor.offline.tasks import WRIST, Task


@given(st.integers(0, 10**6), st.integers(2, 5))
def test_the_figures_are_scikit_learns_and_an_abstention_is_an_error(seed, count):
    rng, task = np.random.default_rng(seed), Task(tuple("abcde"[:count]), {})
    truths = np.append(np.arange(count), rng.integers(count, size=120 - count))
    said = rng.dirichlet(np.ones(count), 120)
    said[rng.random(120) < 0.1] = np.nan
    parts = enumerate(np.split(np.arange(120), np.sort(rng.choice(119, 4, replace=False) + 1)))
    pool = Pool(Trial("set", f"p{at}", "", task, np.eye(count)[truths[rows]], said[rows]) for at, rows in parts)
    called, undecided = np.where(np.isnan(said[:, 0]), -1, said.argmax(1)), np.nan_to_num(said, nan=1 / count)
    expected = {
        "accuracy": sklearn.accuracy_score(truths, called),
        "balanced_accuracy": sklearn.recall_score(truths, called, labels=range(count), average="macro"),
        "macro_f1": sklearn.f1_score(truths, called, labels=range(count), average="macro"),
        "auc": sklearn.roc_auc_score(np.eye(count)[truths], undecided),
        "coverage": np.mean(called >= 0),
    }
    found = summary.summary_of(pool)
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert sum(sum(row.values()) for row in found["confusion"].values()) == found["windows"] == 120
    gaps = [one["share"] * abs(one["probability"] - one["right"]) for one in found["reliability"]]
    assert found["calibration_error"] == pytest.approx(sum(gaps), abs=1e-3)


def test_wesads_two_tasks_join_and_part_calm_and_amusement():
    task = Task(("calm", "stress", "amusement", "exercise"), WRIST)
    classes = np.array([[0.3, 0.4, 0.3, 0], [0.1, 0.8, 0.1, 0], [0.6, 0.1, 0.3, 0], [0, 0.4, 0, 0.6], [0, 0, 0, 1]])
    trials = [Trial("set", "p", "", task, np.eye(4)[[0, 1, 2, 1, 3]], task.with_axes(classes))]
    assert questions.posed(trials, "stress").hits[0].tolist() == [True, True, True, False]
    assert questions.posed(trials, "affect").called[0].tolist() == [1, 1, 0, -1]
    assert questions.posed(trials, "arousal").truths[0].tolist() == [0, 1, 1]
    with pytest.raises(MonitorError, match="needs windows of amusement"):
        questions.posed([trials[0].rows(np.arange(5) != 2)], "affect")


def test_folds_keep_each_person_on_one_side():
    spans = Span(0, 1, "calm"), Span(1, 2, "stress")
    recordings = [Recording("ab"[at % 2], f"p{at}", f"{at}-{day}", (), spans) for at in range(10) for day in (1, 2)]
    for folds, count in (("people", 10), (3, 3), (99, 10), ("dataset", 2)):
        split = split_recordings(recordings, folds)
        assert (len(split), sorted(person for some in split for person in some)) == (
            count,
            [f"p{at}" for at in range(10)],
        )
    with pytest.raises(MonitorError, match="the same order"):
        split_recordings(recordings, "order")
    with pytest.raises(MonitorError, match="leaves 3 to train on"):
        split_recordings(recordings[:12], 2)


def test_each_person_is_left_out_by_default_and_whoever_is_not_scored_is_listed(lab):
    names = ["ann", "$bo$", "[red]cy", "di", "ed"]
    for seed, name in enumerate(names):
        sessions.scripted(Path("sessions"), "voice", 160, ("neutral", "sad", "x"), name, seed)
    sessions.scripted(Path("sessions"), "voice", 30, None, "unlabelled", 7)
    mute = sessions.scripted(Path("sessions"), "wearable", 30, None, "mute", 8)
    result = lab.evaluate("voice", Path("sessions"), figures=Path("out/figures"))
    assert (result["people"], result["method"]) == (5, "each person left out in turn")
    assert min(result[key] for key in ("accuracy", "balanced_accuracy", "macro_f1", "auc")) > 0.8
    assert [text.partition(" is left out")[0] for text in result["skipped"]] == [
        str(mute.folder),
        "sessions/unlabelled",
    ]
    assert all(f"sessions/{name}<" in Path("out/figures/people.svg").read_text("utf-8") for name in names)
    with pytest.raises(MonitorError, match="holds figures already"):
        lab.evaluate("voice", Path("sessions"), figures=Path("out/figures"))
    table = lab.evaluate("voice", Path("sessions"), as_json=False)
    assert f"{result['macro_f1']:.3f}" in next(line for line in table.splitlines() if "macro F1" in line)
    with pytest.raises(MonitorError, match="Give it on one side only"):
        lab.evaluate("voice", Path("sessions"), test=[next(Path("sessions").glob("*ann*"))])


def test_mistakes_are_refused_before_any_training(data):
    assert "The tasks are: stress, affect" in refusal(run("evaluate", "wearable", data / "gudb", "--task", "joy"))
    assert "Give one" in refusal(run("evaluate", "eeg", ".", "--folds", 2, "--model", "m.onnx"))


@pytest.mark.parametrize(
    ("modality", "members", "expected"),
    [
        ("wearable", ["wesad/S2", "wesad/S3/S3_E4_Data"], "S3_quest.csv is missing"),
        ("wearable", ["wesad/S3/S3_quest.csv", "wesad/S3/S3_E4_Data/EDA.csv"], "lacks the samples of BVP.csv"),
        ("wearable", ["stress-predict/Processed_data"], "labels but no recording"),
        ("eeg", ["eegmat/Subject00_1.edf"], "Subject00_2.edf is missing"),
        ("eeg", ["wesad/S2"], "DREAMER.mat"),
    ],
)
def test_a_dataset_that_lacks_files_says_what_was_expected(data, tmp_path, modality, members, expected):
    with pytest.raises(MonitorError, match=expected):
        datasets.load([linked(data, tmp_path, *members)], modality)
