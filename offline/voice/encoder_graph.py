"""Writes the bundled graph of Whisper's first blocks. Its weights are named, and given when it is loaded."""

import numpy as np
from onnx import TensorProto

from ...models.voice.whisper import GRAPH, POOLED
from ...models.voice.whisper_weights import BANDS, BLOCKS, SHAPES, USED, WIDTH
from ..graph import Builder

_HEADS = 8
_LARGEST = np.float32(63)
"""Of a rounded weight. With all 8 bits, sums of products overflow on processors without VNNI."""
_GELU_FLOOR = np.float32(0.18)
_OWN = "com.microsoft"


def build() -> bytes:
    graph = Builder()
    for name in USED:
        missing = TensorProto(name=name, dims=SHAPES[name], data_type=TensorProto.FLOAT)
        missing.data_location = TensorProto.EXTERNAL
        missing.external_data.add(key="location", value="given-at-loading")
        graph.tensors.append(missing)
    x, pooled = _embed(graph), dict[str, str]()
    for block in range(BLOCKS):
        layer = f"layers.{block}"
        x = graph.op("Add", x, _attend(graph, f"{layer}.self_attn", _norm(graph, f"{layer}.self_attn_layer_norm", x)))
        inner = _dense(graph, f"{layer}.fc1", _norm(graph, f"{layer}.final_layer_norm", x))
        inner = graph.op("Gelu", inner, domain=_OWN)
        if f"inner{block + 1}" in POOLED:
            # The root evens out the few units that fire hard.
            pooled[f"inner{block + 1}"] = graph.op("Sqrt", graph.op("Add", _mean(graph, inner), _GELU_FLOOR))
        if block + 1 < BLOCKS:
            x = graph.op("Add", x, _dense(graph, f"{layer}.fc2", inner))
            pooled[f"block{block + 1}"] = _mean(graph, x)
    graph.op("Concat", *(pooled[part] for part in POOLED), axis=0, names=("pooled",))
    inputs = {"mel": (TensorProto.FLOAT, [1, BANDS, "frames"])}
    return graph.model("whisper", inputs, {"pooled": (TensorProto.FLOAT, [sum(POOLED.values())])}).SerializeToString()


def _embed(graph: Builder) -> str:
    """The two convolutions, of which the second is a product with every other frame's neighbours, and the positions."""
    first = graph.op("Gelu", graph.op("Conv", "mel", "conv1.weight", "conv1.bias", pads=[1, 1]), domain=_OWN)
    padded = graph.op("Pad", graph.op("Transpose", first, perm=[0, 2, 1]), [0, 1, 0, 0, 1, 0])
    neighbours = [graph.op("Slice", padded, [at], [end], [1], [2]) for at, end in enumerate((-2, -1, 2**31))]
    kernel = graph.op("Flatten", graph.op("Transpose", "conv2.weight", perm=[0, 2, 1]))
    x = graph.op("Gelu", _product(graph, graph.op("Concat", *neighbours, axis=2), kernel, "conv2.bias"), domain=_OWN)
    return graph.op("Add", x, graph.op("Slice", "embed_positions.weight", [0], graph.op("Shape", x, start=1, end=2)))


def _attend(graph: Builder, name: str, x: str) -> str:
    weight = graph.op("Concat", *(f"{name}.{part}_proj.weight" for part in "qkv"), axis=0)
    bias = graph.op(
        "Concat", f"{name}.q_proj.bias", graph.op("ConstantOfShape", [WIDTH]), f"{name}.v_proj.bias", axis=0
    )
    parts = tuple(f"{name}.{part}" for part in "qkv")
    graph.op("Split", _product(graph, x, weight, bias), axis=2, num_outputs=3, names=parts)
    return _dense(graph, f"{name}.out_proj", graph.op("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_OWN))


def _dense(graph: Builder, name: str, x: str) -> str:
    return _product(graph, x, f"{name}.weight", f"{name}.bias")


def _product(graph: Builder, x: str, weight: str, bias: str) -> str:
    """In whole numbers. ONNX Runtime rounds the weights as it loads, and holds each step's result until it has."""
    highest, lowest = (graph.op(kind, weight, [1], keepdims=0) for kind in ("ReduceMax", "ReduceMin"))
    scale = graph.op("Div", graph.op("Max", highest, graph.op("Neg", lowest)), _LARGEST)
    zeros = graph.op("Cast", graph.op("Sub", scale, scale), to=TensorProto.INT8)
    rounded = graph.op("Transpose", graph.op("QuantizeLinear", weight, scale, zeros, axis=0))
    return graph.op("DynamicQuantizeMatMul", x, rounded, scale, "", bias, domain=_OWN)


def _norm(graph: Builder, name: str, x: str) -> str:
    return graph.op("LayerNormalization", x, f"{name}.weight", f"{name}.bias")


def _mean(graph: Builder, x: str) -> str:
    return graph.op("ReduceMean", x, [0, 1], keepdims=0)


if __name__ == "__main__":
    GRAPH.write_bytes(build())
