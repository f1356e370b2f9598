"""Writes a trained GCN as one ONNX graph that attaches new windows to its reference subgraph.

The graph is written by hand, from gathers and matrix products, because scatter operations export badly. What depends
on the reference subgraph alone is folded into constants when the file is loaded. It computes in float64, so that
neither a near-tied neighbour nor a rounded output changes with the size of the batch.
"""

from typing import Any

import numpy as np
from onnx import TensorProto

from ...devices.events import Floats
from ...models import gcn
from ...models.card import Card, Example, Header
from ...models.wearable.baseline import NAMES
from ...models.wearable.edges import FARTHEST, NEAREST
from ..graph import Builder
from .gcn_training import Fitted
from .linear import CLIP

_EDGES = NEAREST + FARTHEST


def to_onnx(fitted: Fitted, card: Card) -> bytes:
    graph = Builder()
    scaled = _scale(graph, fitted)
    features = graph.op("Gather", scaled, graph.tensor("selected", fitted.selected), axis=1)
    reference = graph.compact("reference.nodes", fitted.reference)
    neighbours = _search(graph, features, reference, len(fitted.selected))
    _read_out(graph, fitted, _convolve(graph, fitted, features, reference, neighbours), scaled)
    header = Header(
        modality="wearable",
        features=list(NAMES),
        classes=list(fitted.task.classes),
        axes=list(fitted.task.axes),
        card=card,
        examples=_examples(fitted),
    )
    return graph.seal("subgraph_gcn", header, {"neighbours": (TensorProto.INT64, [_EDGES])})


def _scale(graph: Builder, fitted: Fitted) -> str:
    centred = graph.op("Sub", "features", graph.tensor("scaler.centre", fitted.scaler.centre))
    scaled = graph.op("Div", centred, graph.tensor("scaler.scale", fitted.scaler.scale))
    known = graph.op("Where", graph.op("IsNaN", scaled), 0.0, scaled)
    return graph.op("Clip", known, -CLIP, CLIP)


def _search(graph: Builder, features: str, reference: str, width: int) -> str:
    """The nearest and farthest reference nodes by cosine. A window's own length does not change their order."""
    columns = graph.op("Transpose", graph.op("Slice", reference, [0], [width], [1]))
    lengths = graph.op("Sqrt", graph.op("ReduceSum", graph.op("Mul", columns, columns), [0]))
    alike = graph.op("MatMul", features, graph.op("Div", columns, graph.op("Max", lengths, 1e-12)))
    nearest = graph.op("TopK", alike, [NEAREST], names=("nearest_similarity", "nearest"))
    farthest = graph.op("TopK", alike, [FARTHEST], largest=0, names=("farthest_similarity", "farthest"))
    return graph.op("Concat", nearest, farthest, axis=1, names=("neighbours",))


def _convolve(graph: Builder, fitted: Fitted, features: str, reference: str, neighbours: str) -> str:
    """The windows' embeddings. A window has its edges and a loop, so its degree is a constant."""
    adjacency = graph.compact("reference.adjacency", fitted.adjacency, np.int8)
    degrees = graph.op("Add", graph.op("ReduceSum", graph.op("Abs", adjacency), [1]), 1.0)
    roots_of_degrees = graph.op("Sqrt", degrees)
    signs = np.array([1.0] * NEAREST + [-1.0] * FARTHEST) / np.sqrt(_EDGES + 1)
    hidden = features
    network: Any = fitted.network
    for layer, (convolution, root) in enumerate(zip(network.convolutions, network.roots, strict=True)):
        weight = graph.compact(f"layer{layer}.weight", convolution.lin.weight.T)
        root_weight = graph.compact(f"layer{layer}.root", root.weight.T)
        bias = graph.compact(f"layer{layer}.bias", convolution.bias)
        messages = graph.op("Div", graph.op("MatMul", reference, weight), roots_of_degrees)

        own = graph.op("Add", graph.op("Div", weight, _EDGES + 1.0), root_weight)
        if layer == 0:
            own = graph.op("Slice", own, [0], [len(fitted.selected)], [0])
        heard = graph.op("MatMul", signs, graph.op("Gather", messages, neighbours))
        hidden = graph.op("Tanh", graph.op("Add", graph.op("Gemm", hidden, own, bias), heard))

        if layer < gcn.LAYERS - 1:
            passed = graph.op(
                "Div", graph.op("Add", graph.op("MatMul", adjacency, messages), messages), roots_of_degrees
            )
            reference = graph.op("Tanh", graph.op("Add", graph.op("Gemm", reference, root_weight, bias), passed))
    return hidden


def _read_out(graph: Builder, fitted: Fitted, hidden: str, scaled: str) -> None:
    """One layer holds the network's head and the direct links, so that adapting to a person refits both."""
    head, share = fitted.network.head, fitted.direct_share
    own = np.vstack((head.weight.detach().numpy().T, head.bias.detach().numpy())) * (1 - share)
    direct = fitted.direct * share
    weight = graph.compact("head.weight", np.vstack((own[:-1], direct[:-1])))
    inputs = graph.op("Concat", hidden, scaled, axis=1)
    logits = graph.op("Gemm", inputs, weight, graph.compact("head.bias", own[-1] + direct[-1]))
    calibrated = graph.op("Div", logits, graph.tensor("temperatures", fitted.output_temperatures))
    widths = [len(fitted.task.classes), len(fitted.task.axes)]
    graph.op("Split", calibrated, widths, axis=1, names=("class_logits", "axis_logits"))
    graph.op("Softmax", "class_logits", names=("classes",))
    # 2 P(high) - 1
    graph.op("Tanh", graph.op("Mul", "axis_logits", 0.5), names=("axes",))


def _examples(fitted: Fitted) -> list[Example]:
    """Made-up inputs, with what torch-geometric gives for them, so that every load checks the export."""
    rng = np.random.default_rng(0)
    values: Floats = (fitted.scaler.centre + fitted.scaler.scale * rng.normal(size=(4, len(NAMES)))).round(4)
    values[rng.random(values.shape) < 0.1] = np.nan
    classes = fitted.predict(values)[:, : len(fitted.task.classes)]
    return [
        Example(features=[None if np.isnan(value) else value for value in row], classes=expected)
        for row, expected in zip(values.tolist(), classes.tolist(), strict=True)
    ]
