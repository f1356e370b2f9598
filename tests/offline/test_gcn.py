"""The network, its training and its export, on made-up features."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from wer_monitor.models import gcn
from wer_monitor.models.card import Card
from wer_monitor.models.features import Features
from wer_monitor.models.model import Model
from wer_monitor.models.wearable.baseline import NAMES
from wer_monitor.offline.tasks import WRIST, Task
from wer_monitor.offline.wearable.augmentations import AUGMENTATIONS
from wer_monitor.offline.wearable.export import to_onnx
from wer_monitor.offline.wearable.gcn_training import fit
from wer_monitor.offline.wearable.labels import CLASSES, PRIORS
from wer_monitor.offline.wearable.linear import balance
from wer_monitor.offline.wearable.sampling import Sampler
from wer_monitor.offline.wearable.settings import Settings
from wer_monitor.offline.wearable.windows import Windows

torch.set_num_threads(1)
QUICK = Settings(steps=60, attached=128, labelled_nodes=64, unlabelled_nodes=32)


def made_up(seed, count=2400, separation=4.0):
    """Each class shifts a column of its own. A third of the windows have no label."""
    rng = np.random.default_rng(seed)
    truth, values = rng.integers(0, 4, count), rng.normal(size=(count, len(NAMES)))
    values[np.arange(count), truth] += separation
    values[:, 4:][rng.random((count, len(NAMES) - 4)) < 0.05] = np.nan
    zeros = np.zeros(count, int)
    labels = np.where(rng.random(count) < 0.33, -1, truth)
    return Windows(Task(CLASSES[:4], WRIST, PRIORS), NAMES, values, labels, np.arange(count) % 12, zeros, zeros), truth


@pytest.fixture(scope="module")
def fitted():
    return fit(made_up(0)[0], QUICK)


@pytest.fixture
def graph():
    torch.manual_seed(0)
    features = torch.randn(400, 8)
    return gcn.subgraph(features, gcn.signed_adjacency(features, torch.arange(400) % 3 - 1))


def test_edges_follow_the_paper():
    features, labels = torch.randn(60, 5, generator=torch.Generator().manual_seed(0)), torch.arange(60) % 3 - 1
    adjacency, alike = gcn.signed_adjacency(features, labels), gcn.similarity(features, features)
    assert adjacency.equal(adjacency.T)
    assert not adjacency.diagonal().any()
    for node, label in enumerate(labels.tolist()):
        by_likeness = [other for other in alike[node].argsort(descending=True).tolist() if other != node]
        near = [other for other in by_likeness if label < 0 or labels[other] == label][:2]
        far = [other for other in by_likeness if label < 0 or labels[other] >= 0][-1]
        assert adjacency[node, [*near, far]].tolist() == [1, 1, -1]
    assert not (adjacency[labels == 0][:, labels == 1] > 0).any()


def test_attaching_windows_changes_nothing_in_the_subgraph_and_signs_matter(graph):
    network = gcn.SubgraphGCN(8, 2, dropout=0.0)
    alone = network(graph)
    assert torch.allclose(network(gcn.attach(graph, torch.randn(50, 8)))[:400], alone, atol=1e-5)
    assert not torch.allclose(network(replace(graph, signs=graph.signs.abs())), alone, atol=1e-2)
    assert network(replace(graph, signs=-graph.signs.abs())).isfinite().all()


def test_without_edges_each_node_is_alone(graph):
    network = gcn.SubgraphGCN(8, 2, dropout=0.0, linked=False)
    alone = gcn.subgraph(graph.nodes[:1], torch.zeros(1, 1))
    assert torch.allclose(network(graph)[:1], network(alone), atol=1e-6)


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_each_augmentation_perturbs_with_its_probability(graph, name):
    perturbed, scored = AUGMENTATIONS[name](graph, 0.25)
    removed = 1 - len(perturbed.signs) / len(graph.signs)
    assert removed + (perturbed.nodes != graph.nodes).float().mean() == pytest.approx(0.25, abs=0.06)
    assert {*map(tuple, perturbed.edges.T.tolist())} == {*map(tuple, perturbed.edges.flip(0).T.tolist())}
    assert scored.equal((perturbed.nodes == 0).all(1)) if name == "node_masking" else scored.all()


def test_a_subgraph_is_balanced_and_shares_nobody_with_the_windows_that_attach():
    windows, _ = made_up(0)
    sampler = Sampler(windows, balance(windows), np.random.default_rng(0))
    labelled, unlabelled, others = sampler.split(11, 6)
    assert sorted([*labelled, *unlabelled, *others]) == list(range(12))
    rows = sampler.labelled(labelled, 5000)
    assert set(windows.people[rows]) == set(labelled)
    assert np.bincount(windows.labels[rows]) / 5000 == pytest.approx(windows.task.priors, abs=0.03)
    assert set(windows.people[sampler.pool[sampler.unlabelled(unlabelled, 50)]]) == set(unlabelled)


def test_it_learns_and_selects_the_features_that_matter(fitted):
    windows, truth = made_up(1)
    assert (fitted.logits(windows.values)[:, :4].argmax(1).numpy() == truth).mean() > 0.9
    assert {0, 1, 3} <= set(fitted.selected)
    assert len(fitted.selected) < 15


def test_the_reference_carries_labels_and_pseudo_labels_that_are_mostly_right(fitted):
    features, labels = fitted.reference[:, :-4], fitted.reference[:, -4:]
    known = labels.any(1)
    assert known.sum() > QUICK.labelled_nodes
    assert (labels[known].argmax(1) == features[known, :4].argmax(1)).float().mean() > 0.85


def test_features_that_tell_nothing_give_no_confident_axis():
    useless = fit(made_up(0, separation=0.0)[0], QUICK)
    arousal = torch.tanh(useless.logits(made_up(1, separation=0.0)[0].values)[:, 4] / 2)
    assert arousal.abs().quantile(0.95) < 0.2


def test_the_export_agrees_with_torch_geometric(fitted, tmp_path):
    (tmp_path / "m.onnx").write_bytes(to_onnx(fitted, Card(caveat="", terms="")))
    values = made_up(2)[0].values * 1.5
    prediction = Model(tmp_path / "m.onnx").predict(Features(np.zeros(len(values)), NAMES, values, []))
    logits = fitted.logits(values)
    assert np.abs(prediction.classes - logits[:, :4].softmax(1).numpy()).max() < 1e-4
    assert np.abs(prediction.axes - (2 * logits[:, 4:].sigmoid() - 1).numpy()).max() < 1e-4
