"""Writes a fitted ELM as one ONNX graph. It computes in float64, so that no output changes with the batch."""

import numpy as np
from onnx import TensorProto

from ...models.card import Card, Example, Header
from ...models.voice.speaker import feature_names
from ..calibration import log_softmax
from ..graph import Builder
from ..tasks import Task
from .elm import CLIP
from .fitting import Fitted
from .novelty import FLOOR


def to_onnx(fitted: Fitted, names: tuple[str, ...], card: Card) -> bytes:
    """Its further outputs are `scores`, on which the baseline works, and `acted`, which has calm and boredom too."""
    graph, layer, count = Builder(), fitted.layer, len(fitted.voices.spreads)
    graph.op("Split", "features", [len(names), count, count], axis=1, names=("own", "offset", "variance"))
    centred = graph.op("Sub", "own", graph.compact("scaler.centre", layer.centre))
    standard = graph.op("Clip", graph.op("Mul", centred, graph.compact("scaler.scale", layer.scale)), -CLIP, CLIP)
    inputs = graph.op("Slice", standard, [0], [len(layer.signs)], [1])
    signs, bias = graph.compact("hidden.signs", layer.signs, np.int8), graph.compact("hidden.bias", layer.bias)
    hidden = graph.op("Tanh", graph.op("Add", graph.op("Mul", graph.op("MatMul", inputs, signs), layer.gain), bias))
    constant = layer(layer.centre[None])[0, -1] * fitted.weights[-1]
    rows = graph.op("Concat", standard, graph.op("Mul", hidden, layer.height), axis=1)
    weights = graph.compact("output.weight", fitted.weights[:-1].T)
    graph.op("Gemm", rows, weights, graph.compact("output.bias", constant), transB=1, names=("scores",))

    means, trust = fitted.means, graph.op("Div", 1.0, graph.op("Add", "variance", 1.0))
    along = graph.op("MatMul", graph.op("Mul", graph.op("Sub", "scores", "offset"), trust), means)
    logits = graph.op("Sub", along, graph.op("MatMul", trust, means**2 / 2))
    cooled = graph.op("Div", logits, _temperature(graph, fitted, standard))
    graph.op("Softmax", cooled, names=("acted",))
    task = Task(fitted.emotions)
    emotions = graph.op("Slice", cooled, [0], [len(task.classes)], [1])
    task.add_axes(graph, graph.op("Softmax", emotions, names=("classes",)), fitted.axis_gains)
    header = Header(
        modality="voice",
        features=[*names, *feature_names(count)],
        classes=list(task.classes),
        axes=list(task.axes),
        voices=fitted.voices,
        card=card,
        examples=[_example(fitted)],
    )
    extras = {"scores": (TensorProto.DOUBLE, [count]), "acted": (TensorProto.DOUBLE, [len(fitted.acted)])}
    return graph.seal("extreme_learning_machine", header, extras)


def _temperature(graph: Builder, fitted: Fitted, standard: str) -> str:
    directions = fitted.novelty.directions
    along = graph.op("Gemm", standard, graph.compact("novelty.directions", directions.T), transB=1)
    left = graph.op("Sub", *(graph.op("ReduceSumSquare", values, [1]) for values in (standard, along)))
    novelty = graph.op("Add", graph.op("Div", left, float(len(directions))), FLOOR)
    raised = graph.op("Pow", novelty, graph.tensor("calibration.power", fitted.temperature.power))
    return graph.op("Max", graph.op("Mul", raised, graph.tensor("calibration.level", fitted.temperature.level)), 1.0)


def _example(fitted: Fitted) -> Example:
    """A made-up input, with what numpy gives for it, so that every load checks the export."""
    rng, layer, spreads = np.random.default_rng(0), fitted.layer, np.array(fitted.voices.spreads)
    values = (layer.centre + 0.5 * rng.normal(size=len(layer.centre)) / layer.scale.clip(1e-3)).astype(float).round(3)
    offset = rng.normal(0, 0.3, len(spreads))
    scores = layer.through(fitted.weights, values[None].astype(np.float32))[0]
    logits = fitted.logits(scores, offset, spreads) / fitted.temperature(
        fitted.novelty(values[None].astype(np.float32))
    )
    classes = np.exp(log_softmax(logits[: len(fitted.emotions)]))
    return Example(features=[*values.tolist(), *offset, *spreads], classes=classes.tolist())
