"""Training new models on the sessions of several simulated people."""

import json
from pathlib import Path

import numpy as np
import pytest
from rigs import sessions
from rigs.command import answer, refusal, run, told
from rigs.signals import START, linked
from wer_monitor.devices.events import Chunk, SetBaseline, Tick
from wer_monitor.models.model import Model
from wer_monitor.models.wearable.baseline import fixed_rule
from wer_monitor.offline import datasets, labelled, recipes
from wer_monitor.offline.datasets.sessions import Reading
from wer_monitor.offline.playing import extract
from wer_monitor.offline.wearable import linear, sampling, windows


def scored(recordings, model):
    recipe = recipes.of(model.modality)
    return recipe.scores(recipe.try_model(recordings, model, recipes.Plan()))


def study(modality, people, labels, seconds=300, first=0):
    for seed in range(first, first + people):
        sessions.scripted(Path("sessions"), modality, seconds, labels, f"p{seed}", seed)
    return Path("sessions")


@pytest.mark.parametrize(
    ("modality", "labels", "classes"),
    [
        ("wearable", ("calm", "stress", "x"), ["calm", "stress"]),
        ("eeg", ("calm", "stress", "x"), ["low_arousal", "high_arousal"]),
        ("voice", ("neutral", "sad", "x"), ["neutral", "sadness"]),
    ],
)
def test_each_model_trains_on_sessions_and_is_compared_on_new_people(lab, modality, labels, classes):
    folder = study(modality, 6, labels, 300 if modality == "wearable" else 160)
    study(modality, 1, None, 100, first=6)
    result = json.loads(lab.train(modality, folder, folds="3", as_json=True).out)
    header = Model(Path("m.onnx")).header
    assert header.classes == classes
    assert header.card.caveat.startswith("trained on simulated signals")
    assert header.card.devices == []
    assert result["comparison"]["new"] > 0.8
    assert "Compared on 6 people" in result["comparison"]["verdict"]
    assert "was trained on the people" in refusal(run("evaluate", modality, folder, "--model", "m.onnx"))


def test_unlabelled_sessions_feed_the_self_supervised_pool():
    study("wearable", 1, ("calm", "stress", "x"))
    recordings = datasets.load([study("wearable", 1, None, first=1)])
    found = windows.gather([view for one in recordings for view in windows.views(one, 0)], fixed_rule())
    sampler = sampling.Sampler(found, linear.balance(found), np.random.default_rng(0))
    assert sampler.people.tolist() == [0]
    assert 1 in found.people[sampler.pool]


def test_sessions_beside_a_public_dataset_share_its_axis(data, tmp_path):
    public = linked(data, tmp_path, "eegmat/Subject00_1.edf", "eegmat/Subject00_2.edf")
    recordings = datasets.load([study("eeg", 1, ("calm", "stress", "x"), 160), public], "eeg")
    assert [[span.label for span in one.spans] for one in recordings] == [["low_arousal", "high_arousal"]] * 2


def test_too_few_people_or_a_single_class_say_how_many_more_are_needed():
    study("wearable", 2, ("calm", "stress", "x"))
    message = refusal(run("train", "wearable", study("wearable", 1, ("calm", "x", "x"), first=2)))
    assert "4 more are needed" in message
    assert "p2 has only calm" in message


def test_sessions_without_a_person_are_not_taken_for_different_people():
    for seed, person in enumerate(("p-0123abcd", "p-4567abcd")):
        sessions.scripted(Path("sessions"), seconds=300, person=person, seed=seed)
    assert "had no --person" in refusal(run("evaluate", "wearable", "sessions"))
    assert {found["person"] for found in answer("label", "sessions", "--person", "ann")} == {"ann"}
    assert "Adapting" in told("train", "wearable", "sessions")
    assert "one by one" in refusal(run("label", "sessions", "--person", "bo"))


@pytest.mark.parametrize("modality", ["wearable", "eeg", "voice"])
def test_scoring_sees_a_sessions_baselines_as_the_live_run_did(tmp_path, modality):
    """A reused baseline, a rest in stress, one that is given up, and a good one."""
    model = Model(sessions.BUNDLED.get(modality) or sessions.BUNDLED["voice-attributes"])
    (earlier,) = datasets.load(
        [sessions.scripted(tmp_path / "earlier", modality, 100, seed=3).folder], modality, Reading().for_model(model)
    )
    extractor = labelled._extractor(earlier, model, None, None)
    list(extract(earlier.with_baseline(SetBaseline(0, 60)), extractor))
    due = {0: extractor.rested(), 150: SetBaseline(150, 220), 400: SetBaseline(400, 600), 540: SetBaseline(540, 600)}

    def events():
        for event in sessions.simulated([modality], 780, block_s=10):
            if isinstance(event, Tick) and (change := due.get(round(event.times[0] - START) - 1)):
                yield change
            yield event

    labels = ("neutral", "anger", "x") if modality == "voice" else ("calm", "stress", "x")
    session = sessions.record(tmp_path / "now", events(), [modality], rules=sessions.conditions(*labels))
    live = [json.loads(text)["modalities"][modality]["classes"] for texts in session.given() for text in texts]
    recordings = datasets.load([session.folder], modality, Reading().for_model(model), model.header.classes)
    right = []
    for block in labelled.blocks_of(recordings, model):
        for second, said in zip(block.features.elapsed_s, block.said_by(model), strict=True):
            given = live[int(second) - 1] or dict.fromkeys(model.header.classes, np.nan)
            assert said[: len(given)] == pytest.approx([*given.values()], abs=1e-3, nan_ok=True)
            right.append((block.span.label, given[block.span.label] == max(given.values())))
    recalls = [np.mean([hit for own, hit in right if own == label]) for label in dict(right)]
    scores = scored(recordings, model)
    found = [score.value for score in scores if score.metric in ("calm recognised", "stress recognised")][:2]
    assert np.mean(found or scores[0].value) == pytest.approx(np.mean(recalls), abs=0.01)


def test_a_band_that_dies_counts_against_the_coverage(tmp_path, model):
    events = (
        one for one in sessions.simulated(["wearable"], 300) if not isinstance(one, Chunk) or one.time < START + 209
    )
    session = sessions.record(tmp_path, events, rules=sessions.conditions("calm", "stress", "x"))
    scores = scored(datasets.load([session.folder]), model)
    assert next(score.coverage for score in scores if score.metric == "stress recognised") < 0.35
