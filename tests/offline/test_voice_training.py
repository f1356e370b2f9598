"""The speech corpora, the ELM, and its recipe."""

import json
from collections import Counter

import numpy as np
import pytest
import soundfile
from rigs import signals
from rigs.command import records, refusal, run
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.offline import datasets
from wer_monitor.offline.voice import clips, elm, trials


def some_of(data, folder, corpus, pattern):
    return signals.linked(
        data, folder, *(str(file.relative_to(data)) for file in sorted((data / corpus).rglob(pattern)))
    )


@pytest.mark.parametrize(
    ("corpus", "pattern", "person", "labels"),
    [
        ("crema-d", "1001_DFA*", "1001", "anger disgust fear happiness neutral sadness"),
        ("emodb", "16a01*", "16", "disgust happiness boredom neutral sadness anger"),
        ("ravdess", "03-01-*-01-01-01-07.*", "07", "neutral calm happiness sadness anger fear disgust surprise"),
        ("tess", "YAF_back_*", "YAF", "anger disgust fear happiness neutral surprise sadness"),
    ],
)
def test_each_corpus_gives_its_speakers_and_labels(data, tmp_path, corpus, pattern, person, labels):
    found = datasets.load([some_of(data, tmp_path, corpus, pattern)], "voice")
    assert {recording.person for recording in found} == {f"{corpus}/{person}"}
    assert [recording.spans[0].label for recording in found] == labels.split()


def test_sums_of_parts_solve_the_least_squares_of_the_whole():
    rng = np.random.default_rng(0)
    values, labels, weights = rng.normal(size=(300, 10)).astype(np.float32), rng.integers(3, size=300), rng.random(300)
    layer = elm.Layer.fit(values, 20, 1.0, 1.0, 0)
    parts = [
        elm.Sums.of(layer, values[rows], labels[rows], weights[rows], 3) for rows in np.split(np.arange(300), [70])
    ]
    rows = layer(values).astype(float)
    expected = np.linalg.solve(rows.T * weights @ rows + 5 * np.eye(31), rows.T * weights @ np.eye(3)[labels])
    assert elm.Sums.total(parts).solve(5) == pytest.approx(expected, abs=1e-4)


def test_scoring_sees_what_replay_emits(data, tmp_path):
    root, model = some_of(data, tmp_path, "tess", "OAF_back_angry*"), Model(BUNDLED["voice-attributes"])
    (clip,) = clips.hear(datasets.load([root], "voice"), "attributes", None, None)
    found = [
        record["modalities"]["voice"]
        for record in records(run("replay", *root.rglob("OAF_back*"), "--model", model.path))
    ]
    expected = [[*one["classes"].values(), one["arousal"], one["valence"]] for one in found if one["classes"]]
    assert trials.play(model, (), [clip.clean])[0] == pytest.approx(np.array(expected), abs=2e-4)


def test_a_model_free_of_non_commercial_terms_is_trained_scored_and_replayed(data, tmp_path):
    corpora = some_of(data, tmp_path, "crema-d", "100[1-8]_I[EO]*"), some_of(data, tmp_path, "emodb", "??a0[12]*")
    result = run("train", "voice", *corpora, "--front-end", "attributes", "--folds", 2, "--out", "m.onnx", timeout=600)
    assert result.returncode == 0, result.stderr
    (listed,) = json.loads(run("models", "--model", "m.onnx", "--json").stdout)
    assert "non-commercial" not in listed["card"]["terms"]
    assert "never heard surprise" in listed["card"]["limits"][0]
    assert Counter(score["people"] for score in listed["card"]["scores"] if score["dataset"] == "emodb")[10] > 5

    others = some_of(data, tmp_path / "others", "crema-d", "101[0-3]_*")
    scores = json.loads(run("evaluate", "voice", others, "--model", "m.onnx", "--json").stdout)["scores"]
    assert next(score["value"] for score in scores if score["condition"] == "running baseline, by clip") > 0.3
    assert "was trained on" in refusal(run("evaluate", "voice", corpora[1], "--model", "m.onnx"))
    assert "Training needs 5 people" in refusal(run("train", "voice", others, "--out", "few.onnx"))
    soundfile.write("talk.wav", signals.speech(data, "03b01Wa"), 16_000)
    assert records(run("replay", "talk.wav", "--model", "m.onnx"))[1]["emotions"]["surprise"] == 0
