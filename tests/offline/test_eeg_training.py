"""GraphEmotionNet on simulated signals with a planted structure, and its recipe on real ones."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from rigs import signals
from rigs.command import records, refusal, run
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import Chunk, Kind, Stream
from wer_monitor.models.card import Card
from wer_monitor.models.eeg import network
from wer_monitor.models.eeg.extractor import Extractor
from wer_monitor.models.estimate import EMOTIONS, QUADRANTS
from wer_monitor.models.model import Model
from wer_monitor.offline import recipes, scoring
from wer_monitor.offline.eeg import export, fitting, labels, trials, windows
from wer_monitor.offline.eeg.settings import Settings
from wer_monitor.offline.playing import extract
from wer_monitor.offline.recording import Recording, Span

ELECTRODES = ("F3", "F4", "T7", "T8", "O1", "O2")
# Each class raises one rhythm at one pair of electrodes.
PLANTED = [(hz, columns) for hz in (10, 20, 6) for columns in ([0, 2], [1, 3], [4, 5])]


def person(number, classes, soft=False):
    rng, count = np.random.default_rng(number), 16 * 128
    hz, parts, spans = np.fft.rfftfreq(count, 1 / 128), [], []
    for place, index in enumerate(rng.permutation(len(classes))):
        amplitudes = np.tile(1 / (hz[:, None] + 2), 6)
        amplitudes[np.ix_(abs(hz - PLANTED[index][0]) < 2, PLANTED[index][1])] *= 3
        parts.append(np.fft.irfft(amplitudes * np.exp(2j * np.pi * rng.random(amplitudes.shape)), axis=0))
        shares = {classes[index]: 0.7, classes[(index + 1) % len(classes)]: 0.3} if soft else None
        spans.append(Span(16 * place, 16 * place + 16, classes[index], shares=shares))
    values = np.concatenate(parts) * 4000 * rng.uniform(0.7, 1.4, 6)
    chunk = Chunk.regular(Stream(Kind.EEG, 128.0, "simulator", ELECTRODES), 0.0, values)
    return Recording("planted", f"p{number}", f"p{number}", (chunk,), tuple(spans))


def trained(classes, soft=False, **settings):
    people = [person(number, classes, soft) for number in range(5)]
    task = labels.task_of(people)
    training = windows.Windows.join([windows.windows_of(one, task, len(people), 0) for one in people])
    return fitting.train(training, task, Settings(**settings))


def exported(fitted, folder):
    (folder / "m.onnx").write_bytes(export.to_onnx(fitted, Card(caveat="", terms="")))
    return Model(folder / "m.onnx")


@pytest.mark.parametrize("classes", [QUADRANTS, EMOTIONS])
def test_it_learns_a_planted_structure_and_a_graph_that_is_not_uniform(classes, tmp_path):
    fitted = trained(classes)
    model, strangers = exported(fitted, tmp_path), [person(number, classes) for number in range(10, 14)]
    assert (model.header.classes, model.header.axes) == (list(classes), ["arousal", "valence"])
    found = [trials.run_trials(one, model.content, None)[0] for one in strangers]
    accuracy, arousal, valence, *_ = scoring.scores(found)
    assert min(accuracy.value, arousal.value, valence.value) > 0.9
    assert scoring.skills(found)[0].axes.keys() == {fitted.task.vector, "arousal", "valence"}

    features = next(extract(strangers[0], Extractor())).rows(list(range(12, 60)))
    graphs = model.inspect(features, "graph")
    assert graphs.sum(2) == pytest.approx(1)
    between = graphs[:, ~np.eye(6, dtype=bool)]
    assert np.median(between.max(1) / between.min(1)) > 1.5
    assert model.predict(features).classes == pytest.approx(fitted.predict(features.values), abs=1e-5)


def test_soft_labels_and_class_weights_shape_the_probabilities():
    classes = ("low_valence", "high_valence")
    stranger = person(10, classes)
    features = next(extract(stranger, Extractor()))
    targets = labels.targets_at(stranger, labels.task_of([stranger]), features.elapsed_s)
    values, targets = features.values[targets.any(1)], targets[targets.any(1)]
    soft = trained(classes, soft=True).predict(values)
    assert (soft * targets).sum(1).mean() == pytest.approx(0.7, abs=0.07)
    weighted = trained(classes, soft=True, class_weights={"high_valence": 8}).predict(values)
    assert weighted[:, 1].mean() > soft[:, 1].mean() + 0.2


def test_a_masked_node_has_no_effect_and_the_recursion_is_chebyshevs():
    torch.manual_seed(0)
    net, x, mask = (
        network.GraphEmotionNet(4, 1, 3, 2, 0.0),
        torch.randn(2, 5, 5, 3),
        torch.tensor([[1.0, 0, 1, 1, 0]] * 2),
    )
    logits, graph, _ = net(x, mask)
    assert torch.equal(net(x + 100 * (1 - mask)[:, None, :, None], mask)[0], logits)
    assert not graph[:, :, [1, 4]].any()
    assert torch.allclose(network.chebyshev(graph)[:, 2], 2 * graph @ graph - torch.eye(5))


def test_labels_that_fit_no_task_are_refused():
    recording = person(0, QUADRANTS)
    with pytest.raises(MonitorError, match="cannot be trained on the labels anger, lvha"):
        labels.task_of([replace(recording, spans=(Span(0, 20, "lvha"), Span(20, 40, "anger")))])


def test_train_on_eegmat_then_score_on_others_then_replay(data, tmp_path, lab, monkeypatch):
    recipe = recipes.of("eeg")
    monkeypatch.setattr(recipe, "Settings", partial(recipe.Settings.func, calibrated=False))
    files = sorted(f"eegmat/{file.name}" for file in (data / "eegmat").glob("*.edf"))
    some, others = (
        signals.linked(data, tmp_path / "some", *files[:16]),
        signals.linked(data, tmp_path / "others", *files[16:24]),
    )
    printed, _ = lab.train("eeg", some, folds="2", as_json=True)
    conditions = {score["condition"] for score in json.loads(printed)["scores"]}
    assert {"4 electrodes, running baseline", "fused with the wearable model, recorded baseline"} <= conditions
    first = json.loads(run("evaluate", "eeg", others, "--model", "m.onnx", "--json").stdout)["scores"][0]
    assert (first["condition"], first["people"]) == ("19 electrodes, recorded baseline", 4)
    assert first["value"] > 0.6
    assert "the people in 8" in refusal(run("evaluate", "eeg", some, "--model", "m.onnx"))
    assert "the classes are: rest, arithmetic" in refusal(run("evaluate", "eeg", some, "--class-weight", "joy=2"))
    last = records(run("replay", data / files[-2], "--model", "m.onnx", "--baseline", "0:60"))[100]
    assert list(last["modalities"]) == ["wearable", "eeg"]
    assert last["modalities"]["eeg"]["measures"]["baseline"] == "recorded"
