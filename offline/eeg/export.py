"""Writes a trained GraphEmotionNet as one ONNX graph, with its scaler and its calibration.

It computes in float64, so that no rounded output changes with the size of the batch. Shapes are as in `network`.
"""

from typing import Any

import numpy as np
from onnx import TensorProto

from ...models.card import Card, Example, Header
from ...models.eeg import nodes
from ...models.eeg.network import ABSENT, FILTERS, KERNEL, ORDER, Attention
from ...models.eeg.nodes import EPOCHS, QUANTITIES
from ..graph import Builder
from .fitting import Fitted
from .scaler import CLIP, FEATURES

_SWAP = [0, 2, 1, 3]


def to_onnx(fitted: Fitted, card: Card) -> bytes:
    """Its further output `graph` (windows, N, N) has the nodes in the order of the `_rest_recorded` features."""
    graph = Builder()
    count = len(fitted.scaler.nodes)
    x, mask = _scale(graph, fitted, count)
    rows = graph.op("Unsqueeze", mask, [2])
    absent = graph.op("Unsqueeze", graph.op("Mul", graph.op("Sub", 1.0, mask), ABSENT), [1])
    learned = _learn_graph(graph, fitted, x, rows, absent, count)
    attended, attention = _attend(graph, fitted, x, rows, absent, count)
    spread = _spread(graph, fitted, attended, learned, attention, count)
    _read_out(graph, fitted, _convolve(graph, fitted, x, spread, count), mask, count)
    header = Header(
        modality="eeg",
        features=[nodes.NAMES[column] for column in fitted.scaler.columns],
        classes=list(fitted.task.classes),
        axes=list(fitted.task.axes),
        card=card,
        examples=_examples(fitted),
    )
    return graph.seal("graph_emotion_net", header, {"graph": (TensorProto.DOUBLE, [count, count])})


def _scale(graph: Builder, fitted: Fitted, count: int) -> tuple[str, str]:
    """The inputs (B, N, T, F) and the mask (B, N)."""
    scaler = fitted.scaler
    widths = [EPOCHS * count * 2 * QUANTITIES, count, scaler.sites * QUANTITIES]
    graph.op("Split", "features", widths, axis=1, names=("epochs", "flags", "earlier"))
    epochs = graph.op("Transpose", graph.op("Reshape", "epochs", [0, EPOCHS, count, 2 * QUANTITIES]), perm=_SWAP)
    centred = graph.op("Sub", epochs, graph.tensor("scaler.centre", scaler.centre[:, None]))
    own, earlier = (graph.op("Where", graph.op("IsNaN", values), 0.0, values) for values in (centred, "earlier"))
    shares = np.pad(
        np.full((scaler.sites, 1, QUANTITIES), fitted.memory), ((0, count - scaler.sites), (0, 0), (QUANTITIES, 0))
    )
    by_site = graph.op("Reshape", graph.op("Mul", earlier, fitted.memory), [0, scaler.sites, 1, QUANTITIES])
    padded = graph.op("Pad", by_site, [0, 0, 0, QUANTITIES, 0, count - scaler.sites, 0, 0])
    known = graph.op("Add", graph.op("Mul", own, 1 - shares), padded)
    scaled = graph.op("Clip", graph.op("MatMul", known, graph.compact("scaler.mix", scaler.mix)), -CLIP, CLIP)
    missing = graph.op("IsNaN", "flags")
    mask = graph.op("Cast", graph.op("Not", missing), to=TensorProto.DOUBLE)
    recorded = graph.op("Unsqueeze", graph.op("Where", missing, 0.0, "flags"), [2, 3])
    x = graph.op("Concat", scaled, graph.op("Expand", recorded, [1, 1, EPOCHS, 1]), axis=3)
    if count > scaler.sites:
        graph.op("Split", x, [scaler.sites, count - scaler.sites], axis=1, names=("scalp", "further"))
        further = graph.op("MatMul", "further", graph.compact("translation", fitted.network.translation))
        x = graph.op("Concat", "scalp", further, axis=1)
    return graph.op("Mul", x, graph.op("Unsqueeze", mask, [2, 3])), mask


def _learn_graph(graph: Builder, fitted: Fitted, x: str, rows: str, absent: str, count: int) -> str:
    layer = fitted.network.graph
    mean = graph.op("MatMul", np.full(EPOCHS, 1 / EPOCHS), x)
    # Broadcasting over so short a last axis is slow, and one product gives every pair's difference.
    pairs = (np.eye(count)[:, None] - np.eye(count)).reshape(-1, count)
    gaps = graph.op("MatMul", graph.compact("graph.pairs", pairs, np.int8), mean)
    weighed = graph.op("MatMul", graph.op("Abs", gaps), graph.compact("graph.weight", layer.weight[:, None]))
    scores = graph.op("Add", graph.op("Reshape", weighed, [0, count, count]), graph.compact("graph.bias", layer.bias))
    return graph.op(
        "Mul", graph.op("Softmax", graph.op("Add", graph.op("Relu", scores), absent)), rows, names=("graph",)
    )


def _scores(graph: Builder, name: str, layer: Attention, x: str, rows: str | None = None) -> str:
    contracted = graph.op("MatMul", graph.compact(f"{name}.over_other", layer.over_other), x)
    left = graph.op("MatMul", contracted, graph.compact(f"{name}.mix", layer.mix))
    # With a vector, ONNX Runtime would make a product for each row.
    column = graph.compact(f"{name}.over_features", layer.over_features[:, None])
    right = graph.op("Squeeze", graph.op("MatMul", x, column), [3])
    product = graph.op("MatMul", left, graph.op("Transpose", right, perm=[0, 2, 1]))
    gates = graph.op("Sigmoid", graph.op("Add", product, graph.compact(f"{name}.bias", layer.bias)))
    gates = graph.op("Mul", gates, rows) if rows else gates
    return graph.op("MatMul", graph.compact(f"{name}.values", layer.values), gates)


def _attend(graph: Builder, fitted: Fitted, x: str, rows: str, absent: str, count: int) -> tuple[str, str]:
    """The inputs after temporal attention (B, N, T, F), and the spatial attention (B, N, N)."""
    by_epoch = graph.op("Transpose", x, perm=_SWAP)
    temporal = graph.op("Softmax", _scores(graph, "temporal", fitted.network.temporal, by_epoch))
    mixed = graph.op("MatMul", temporal, graph.op("Reshape", by_epoch, [0, EPOCHS, -1]))
    by_node = graph.op("Transpose", graph.op("Reshape", mixed, [0, EPOCHS, count, FEATURES]), perm=_SWAP)
    attended = graph.op("Add", x, by_node)
    scores = graph.op("Add", _scores(graph, "spatial", fitted.network.spatial, attended, rows), absent)
    return attended, graph.op("Mul", graph.op("Softmax", scores), graph.op("ReduceSum", rows, [1]))


def _spread(graph: Builder, fitted: Fitted, attended: str, learned: str, attention: str, count: int) -> str:
    """The Chebyshev convolution: (B, N, T C)."""
    terms = [graph.tensor("identity", np.eye(count)), graph.op("Neg", learned)]
    while len(terms) < ORDER:
        terms.append(graph.op("Sub", graph.op("Mul", graph.op("MatMul", terms[1], terms[-1]), 2.0), terms[-2]))
    operators = graph.op("Concat", *(graph.op("Mul", term, attention) for term in terms), axis=1)
    filtered = graph.op("MatMul", attended, graph.compact("chebyshev.weight", fitted.network.chebyshev.weight.T))
    by_order = graph.op("Transpose", graph.op("Reshape", filtered, [0, 0, 0, ORDER, FILTERS]), perm=[0, 3, 1, 2, 4])
    stacked = graph.op("Reshape", by_order, [0, ORDER * count, EPOCHS * FILTERS])
    return graph.op("Relu", graph.op("MatMul", graph.op("Transpose", operators, perm=[0, 2, 1]), stacked))


def _convolve(graph: Builder, fitted: Fitted, x: str, spread: str, count: int) -> str:
    """The causal convolution as one banded matrix, the residual and the norm, averaged over the epochs: (B, N, C)."""
    network: Any = fitted.network
    taps: Any = network.convolution.weight.detach().numpy().T.reshape(KERNEL, FILTERS, FILTERS)
    shifts = np.array([np.eye(EPOCHS, k=KERNEL - 1 - at) for at in range(KERNEL)])
    banded = np.einsum("kst,kcd->sctd", shifts, taps).reshape(EPOCHS * FILTERS, -1)
    convolved = graph.op("MatMul", spread, graph.compact("convolution.weight", banded))
    total = graph.op(
        "Sum",
        graph.op("Reshape", convolved, [0, count, EPOCHS, FILTERS]),
        graph.op("MatMul", x, graph.compact("residual.weight", network.residual.weight.T)),
        graph.compact("convolution.bias", network.convolution.bias),
    )
    scale, shift = graph.compact("norm.weight", network.norm.weight), graph.compact("norm.bias", network.norm.bias)
    normed = graph.op("LayerNormalization", graph.op("Relu", total), scale, shift, epsilon=network.norm.eps)
    return graph.op(
        "MatMul", graph.op("Reshape", normed, [0, count, -1]), np.tile(np.eye(FILTERS) / EPOCHS, (EPOCHS, 1))
    )


def _read_out(graph: Builder, fitted: Fitted, block: str, mask: str, count: int) -> None:
    network, sites = fitted.network, fitted.scaler.sites
    on_scalp = (np.arange(count) < sites).astype(float)
    present = graph.op("MatMul", mask, on_scalp[:, None] / sites)
    shares = graph.op("Mul", mask, graph.op("Pow", present, -0.5 * on_scalp))
    hidden = graph.op("Flatten", graph.op("Mul", block, graph.op("Unsqueeze", shares, [2])))
    for name, layer in (("dense", network.dense), ("head", network.head)):
        weight, bias = graph.compact(f"{name}.weight", layer.weight.T), graph.compact(f"{name}.bias", layer.bias)
        hidden = graph.op("Gemm", hidden, weight, bias)
        hidden = graph.op("Relu", hidden, names=("embedding",)) if name == "dense" else hidden
    cooled = graph.op("Div", hidden, graph.tensor("calibration.temperature", fitted.temperature))
    fitted.task.add_axes(graph, graph.op("Softmax", cooled, names=("classes",)))


def _examples(fitted: Fitted) -> list[Example]:
    """Made-up inputs, with what torch gives for them, so that every load checks the export."""
    rng, scaler = np.random.default_rng(0), fitted.scaler
    epochs = np.full((2, *nodes.EPOCH_SHAPE), np.nan)
    flags = np.full((2, len(nodes.NODES)), np.nan)
    for row, present in enumerate((slice(None), slice(None, None, 2))):
        centre = scaler.centre[present]
        epochs[row][:, scaler.nodes[present]] = (centre + rng.normal(0, 0.2, (EPOCHS, *centre.shape))).round(2)
        flags[row, scaler.nodes[present]] = row
    earlier = epochs[:, 0, : len(nodes.SITES), QUANTITIES:] / 2
    values = np.hstack((epochs.reshape(2, -1), flags, earlier.reshape(2, -1)))
    return [
        Example(features=[None if np.isnan(value) else value for value in row], classes=expected)
        for row, expected in zip(values[:, scaler.columns].tolist(), fitted.predict(values).tolist(), strict=True)
    ]
