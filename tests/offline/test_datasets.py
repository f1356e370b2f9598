"""The loaders and the offline commands, on the real datasets."""

import json
import shutil

import numpy as np
import pytest
from rigs.command import records, refusal, run, wearable
from rigs.signals import linked
from wer_monitor.devices.events import Kind
from wer_monitor.offline import datasets, excerpts
from wer_monitor.offline.wearable import variations

STRESS = "physionet-stress/Wearable_Dataset/STRESS"


def spans(recording):
    return [(round(span.start_s, 1), round(span.end_s, 1), span.label) for span in recording.spans]


def test_wesad_as_downloaded_with_its_zips(data, tmp_path):
    root = linked(data, tmp_path, "wesad/S2/S2_quest.csv")
    shutil.make_archive(root / "S2/S2_E4_Data", "zip", data / "wesad/S2/S2_E4_Data")
    (recording,) = datasets.load([root])
    assert spans(recording) == [
        (1851.2, 2995.2, "calm"),
        (3818.2, 4433.2, "stress"),
        (5642.2, 6033.2, "calm"),
        (6308.2, 6670.2, "amusement"),
        (7041.2, 7418.2, "calm"),
    ]
    assert [span.scored for span in recording.spans] == [True, True, False, True, False]


def test_physionet_with_its_two_protocols_and_its_damage(data, tmp_path):
    members = [f"{STRESS}/{name}" for name in ("S02", "f07", "f14_a", "f14_b")]
    s02, f07, f14_a, f14_b, cycling = datasets.load([linked(data, tmp_path, *members, f"{STRESS[:-6]}AEROBIC/S02")])
    assert spans(s02)[:3] == [(1, 193, "calm"), (279, 395, "stress"), (395, 644, "calm")]
    assert s02.duration_s < 1549
    assert spans(f07)[:2] == [(603, 783, "calm"), (860, 1107, "stress")]
    assert {chunk.stream.kind for chunk in f07.chunks} == {Kind.EDA, Kind.ACCELERATION}
    assert (f14_a.spans, spans(f14_b)[0]) == ((), (232, 478, "stress"))
    assert spans(cycling) == [(179, 1918, "exercise")]
    assert (f14_a.person, cycling.person) == (f14_b.person, s02.person)


def test_stress_predict_takes_labels_from_the_table_not_the_wrong_tags(data, tmp_path):
    members = [f"stress-predict/{name}" for name in ("Processed_data", "Raw_data/S01", "Raw_data/S06")]
    s01, s06 = datasets.load([linked(data, tmp_path, *members)])
    assert not s01.spans
    assert spans(s06)[1:4] == [(600, 960, "stress"), (960, 1320, "calm"), (1320, 1980, "stress")]


def test_a_strap_alone_tells_arithmetic_from_rest_and_does_not_call_jogging_stress(data, model):
    result = run("evaluate", "wearable", data / "gudb", "--model", model.path, "--json")
    scores = {score["metric"]: score for score in json.loads(result.stdout)["scores"]}
    assert scores["arousal AUC"]["people"] == 25
    assert scores["arousal AUC"]["interval"][0] > 0.5
    assert scores["jogging called stress"]["value"] < 0.1


def test_variations_keep_labels_on_their_samples(data, tmp_path):
    (recording,) = datasets.load([linked(data, tmp_path, "wesad/S2")])
    stress = recording.spans[1]
    assert spans(excerpts.excerpt(recording, 4000))[1] == (-181.8, 433.2, "stress")
    hour = excerpts.prolonged(recording, stress, 3600)
    assert hour.spans[0].start_s - stress.start_s >= 3600
    assert hour.duration_s == pytest.approx(hour.spans[0].end_s, abs=0.1)
    direct = variations.over_ble(recording, np.random.default_rng(0))
    assert Kind.EDA not in {chunk.stream.kind for chunk in direct.chunks}


def test_train_then_score_on_others_then_replay(data, tmp_path, lab):
    names = ("S04", "S08", "S09", "S10", "S11", "S12", "S13", "S14")
    some = linked(data, tmp_path / "some", *(f"{STRESS}/{name}" for name in names))
    others = linked(data, tmp_path / "others", "wesad/S4", "wesad/S5")
    printed, said = lab.train("wearable", some, folds="2")
    assert "arousal AUC" in printed
    assert "Whoever gets the model" in said

    (listed,) = json.loads(run("models", "--model", "m.onnx", "--json").stdout)
    assert listed["classes"] == ["calm", "stress"]
    assert "never seen exercise" in listed["card"]["limits"][0]
    assert "non-commercial" not in listed["card"]["terms"]
    assert listed["card"]["scores"][0]["people"] == 8

    first = json.loads(run("evaluate", "wearable", others, "--model", "m.onnx", "--json").stdout)["scores"][0]
    assert (first["metric"], first["people"]) == ("arousal AUC", 2)
    assert first["value"] > 0.7
    assert "the people in 8" in refusal(run("evaluate", "wearable", some, "--model", "m.onnx"))
    cycling = linked(data, tmp_path / "cycling", f"{STRESS[:-6]}AEROBIC/S04")
    assert "the people in 1" in refusal(run("evaluate", "wearable", cycling, "--model", "m.onnx"))
    assert "6 people" in refusal(run("evaluate", "wearable", others))
    last = records(run("replay", data / STRESS / "S15", "--model", "m.onnx"))[600]
    assert (wearable(last)["model"], list(wearable(last)["classes"])) == (listed["id"], ["calm", "stress"])
