"""Attaching a window to subgraphs of several sizes, beside torch-geometric on the graph with that window appended.

Nodes and weights are random, since only time is of interest. Both sides are checked to give the same.
"""

from pathlib import Path

import numpy as np
import timing
import torch
from wer_monitor.models import gcn
from wer_monitor.models.card import Card
from wer_monitor.models.features import Features
from wer_monitor.models.model import Model
from wer_monitor.models.runtime import Device, library
from wer_monitor.models.wearable.baseline import NAMES
from wer_monitor.offline.tasks import Task
from wer_monitor.offline.wearable.export import to_onnx
from wer_monitor.offline.wearable.gcn_training import Fitted
from wer_monitor.offline.wearable.linear import Scaler

WIDTH, TASK = 52, Task(("calm", "stress", "amusement", "exercise"))
"""As in the bundled model."""
BATCH = 256


def made_up(nodes: int) -> Fitted:
    torch.manual_seed(nodes)
    count, outputs = len(TASK.classes), len(TASK.classes) + len(TASK.axes)
    features, labels = torch.randn(nodes, WIDTH).double(), torch.arange(nodes) % count
    return Fitted(
        TASK,
        Scaler(np.zeros(len(NAMES)), np.ones(len(NAMES))),
        np.arange(WIDTH),
        gcn.SubgraphGCN(WIDTH + count, outputs, dropout=0.0).eval().double(),
        torch.cat((features, torch.eye(count)[labels]), 1),
        gcn.signed_adjacency(features, labels),
        np.ones(1 + len(TASK.axes)),
        np.zeros((len(NAMES) + 1, outputs)),
    )


def loaded(fitted: Fitted, path: Path) -> Model:
    """With its constants worked out beforehand, since 10,000 nodes' adjacency matrix is more than a model may hold."""
    ort, options = library(), library().SessionOptions()
    options.optimized_model_filepath = str(path)
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    ort.InferenceSession(to_onnx(fitted, Card(caveat="", terms="")), options, providers=["CPUExecutionProvider"])
    return Model(path, Device.CPU)


def compare(nodes: int, folder: Path) -> None:
    fitted = made_up(nodes)
    model, values = loaded(fitted, folder / "m.onnx"), np.random.default_rng(0).normal(size=(BATCH, len(NAMES)))
    graph, network = gcn.subgraph(fitted.reference.float(), fitted.adjacency.float()), fitted.network.float()
    windows = torch.tensor(fitted.scaler(values)[:, :WIDTH]).float()

    @torch.inference_mode()
    def peer(rows: slice) -> torch.Tensor:
        return network.head(network(gcn.attach(graph, windows[rows]))[nodes:])[:, : len(TASK.classes)].softmax(1)

    every = Features(np.zeros(BATCH), NAMES, values, [])
    assert np.abs(model.predict(every).classes - peer(slice(None)).numpy()).max() < 1e-4
    singles = [Features(np.zeros(1), NAMES, row[None], []) for row in values] * 20
    timing.compare(f"a window to {nodes} nodes", model.predict, singles, lambda _: peer(slice(1)), 5)
    timing.compare(f"  {BATCH} at once, on both sides", model.predict, [every] * 50, lambda _: peer(slice(None)), 2)


def measure(folder: Path) -> None:
    torch.set_num_threads(1)
    for nodes in (300, 1000, 10_000):
        compare(nodes, folder)
