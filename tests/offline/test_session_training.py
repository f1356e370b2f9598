"""Training new models on the sessions of several simulated people."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from rigs import sessions
from rigs.command import refusal, run
from rigs.signals import linked
from wer_monitor.models.modalities import Modality
from wer_monitor.models.model import Model
from wer_monitor.models.wearable.baseline import fixed_rule
from wer_monitor.monitor.commands.train import train
from wer_monitor.offline import datasets, recipes
from wer_monitor.offline.wearable import linear, sampling, windows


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
def test_each_model_trains_on_sessions_and_is_compared_on_new_people(monkeypatch, capfd, modality, labels, classes):
    if modality != "voice":
        recipe = recipes.of(modality)
        monkeypatch.setattr(recipe, "Settings", partial(recipe.Settings, steps=30))
    folder = study(modality, 6, labels, 300 if modality == "wearable" else 160)
    study(modality, 1, None, 100, first=6)
    train(Modality(modality), [folder], Path("new.onnx"), folds=3, as_json=True)
    result = json.loads(capfd.readouterr().out)
    header = Model(Path("new.onnx")).header
    assert header.classes == classes
    assert header.card.caveat.startswith("trained on simulated signals")
    assert header.card.devices == []
    assert result["comparison"]["new"] > 0.8
    assert "Compared on 6 people" in result["comparison"]["verdict"]
    assert "was trained on the people" in refusal(run("evaluate", modality, folder, "--model", "new.onnx"))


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
