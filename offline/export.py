"""Writes a trained GCN as one ONNX graph that attaches new windows to its reference subgraph.

The graph is written by hand, from gathers and matrix products, because scatter operations export badly. What depends
on the reference subgraph alone is folded into constants when the file is loaded. It computes in float64, so that
neither a near-tied neighbour nor a rounded output changes with the size of the batch.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ..devices.events import Floats
from ..models import gcn
from ..models.card import FORMAT, FORMAT_KEY, HEADER_KEY, Card, Example, Header
from ..models.model import OUTPUTS
from ..models.wearable.baseline import NAMES
from .gcn_training import Fitted
from .linear import CLIP
from .recording import AXES, CLASSES

_EDGES = gcn.NEAREST + gcn.FARTHEST
_OPSET, _IR_VERSION = 18, 9


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []

    def op(self, kind: str, *inputs: str | Any, names: tuple[str, ...] = (), **attributes: Any) -> str:
        """Add a node, and return its last output. An input that is not a name becomes a constant."""
        named = [value if isinstance(value, str) else self.tensor(f"c{len(self.tensors)}", value) for value in inputs]
        names = names or (f"{kind}{len(self.nodes)}",)
        self.nodes.append(helper.make_node(kind, named, names, **attributes))
        return names[-1]

    def tensor(self, name: str, value: Any) -> str:
        self.tensors.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def compact(self, name: str, value: Any, stored: Any = np.float32) -> str:
        """A named tensor that takes less room in the file than in the computation."""
        return self.op("Cast", self.tensor(name, np.asarray(value.detach()).astype(stored)), to=TensorProto.DOUBLE)


def to_onnx(fitted: Fitted, card: Card) -> bytes:
    graph = _Builder()
    features = _scale(graph, fitted)
    reference = graph.compact("reference.nodes", fitted.reference)
    neighbours = _search(graph, features, reference, len(fitted.selected))
    _read_out(graph, fitted, _convolve(graph, fitted, features, reference, neighbours))
    shapes = ((TensorProto.DOUBLE, len(fitted.classes)), (TensorProto.DOUBLE, len(AXES)), (TensorProto.INT64, _EDGES))
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "subgraph_gcn",
            [helper.make_tensor_value_info("features", TensorProto.DOUBLE, ["windows", len(NAMES)])],
            [
                helper.make_tensor_value_info(name, kind, ["windows", size])
                for name, (kind, size) in zip(OUTPUTS, shapes, strict=True)
            ],
            graph.tensors,
        ),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="wer-monitor",
    )
    classes = [name for index, name in enumerate(CLASSES) if index in fitted.classes]
    header = Header(modality="wearable", features=list(NAMES), classes=classes, card=card, examples=_examples(fitted))
    helper.set_model_props(model, {FORMAT_KEY: str(FORMAT), HEADER_KEY: header.model_dump_json()})
    return model.SerializeToString()


def _scale(graph: _Builder, fitted: Fitted) -> str:
    centred = graph.op("Sub", "features", graph.tensor("scaler.centre", fitted.scaler.centre))
    scaled = graph.op("Div", centred, graph.tensor("scaler.scale", fitted.scaler.scale))
    known = graph.op("Where", graph.op("IsNaN", scaled), 0.0, scaled)
    return graph.op("Gather", graph.op("Clip", known, -CLIP, CLIP), graph.tensor("selected", fitted.selected), axis=1)


def _search(graph: _Builder, features: str, reference: str, width: int) -> str:
    """The nearest and farthest reference nodes by cosine. A window's own length does not change their order."""
    columns = graph.op("Transpose", graph.op("Slice", reference, [0], [width], [1]))
    lengths = graph.op("Sqrt", graph.op("ReduceSum", graph.op("Mul", columns, columns), [0]))
    alike = graph.op("MatMul", features, graph.op("Div", columns, graph.op("Max", lengths, 1e-12)))
    nearest = graph.op("TopK", alike, [gcn.NEAREST], names=("nearest_similarity", "nearest"))
    farthest = graph.op("TopK", alike, [gcn.FARTHEST], largest=0, names=("farthest_similarity", "farthest"))
    return graph.op("Concat", nearest, farthest, axis=1, names=("neighbours",))


def _convolve(graph: _Builder, fitted: Fitted, features: str, reference: str, neighbours: str) -> str:
    """The windows' embeddings. A window has its edges and a loop, so its degree is a constant."""
    adjacency = graph.compact("reference.adjacency", fitted.adjacency, np.int8)
    degrees = graph.op("Add", graph.op("ReduceSum", graph.op("Abs", adjacency), [1]), 1.0)
    roots_of_degrees = graph.op("Sqrt", degrees)
    signs = np.array([1.0] * gcn.NEAREST + [-1.0] * gcn.FARTHEST) / np.sqrt(_EDGES + 1)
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


def _read_out(graph: _Builder, fitted: Fitted, hidden: str) -> None:
    head = fitted.network.head
    logits = graph.op(
        "Gemm", hidden, graph.compact("head.weight", head.weight.T), graph.compact("head.bias", head.bias)
    )
    calibrated = graph.op("Div", logits, graph.tensor("temperatures", fitted.output_temperatures))
    graph.op("Split", calibrated, [len(fitted.classes), len(AXES)], axis=1, names=("class_logits", "axis_logits"))
    graph.op("Softmax", "class_logits", names=("classes",))
    # 2 P(high) - 1
    graph.op("Tanh", graph.op("Mul", "axis_logits", 0.5), names=("axes",))


def _examples(fitted: Fitted) -> list[Example]:
    """Made-up inputs, with what torch-geometric gives for them, so that every load checks the export."""
    rng = np.random.default_rng(0)
    values: Floats = (fitted.scaler.centre + fitted.scaler.scale * rng.normal(size=(4, len(NAMES)))).round(4)
    values[rng.random(values.shape) < 0.1] = np.nan
    classes = fitted.logits(values)[:, : len(fitted.classes)].softmax(1).numpy()
    return [
        Example(features=[None if np.isnan(value) else value for value in row], classes=expected)
        for row, expected in zip(values.tolist(), classes.tolist(), strict=True)
    ]
