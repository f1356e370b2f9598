"""Writes ONNX graphs node by node, and seals them as model files."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ..models.card import FORMAT, FORMAT_KEY, HEADER_KEY, Header
from ..models.model import Model
from ..models.runtime import Device

_OPSET, _IR_VERSION = 18, 9
_Ends = Mapping[str, tuple[int, Sequence[int | str]]]
"""The type and shape of each input or output."""


class Builder:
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
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        return self.op("Cast", self.tensor(name, array.astype(stored)), to=TensorProto.DOUBLE)

    def seal(self, name: str, header: Header, extras: Mapping[str, tuple[int, list[int]]] | None = None) -> bytes:
        """The model file. It takes `features` and gives `classes` and `axes`, all in float64 with a row per window.

        `extras` are further outputs, each with its type and its shape for one window.
        """
        double = TensorProto.DOUBLE
        outputs = {"classes": (double, [len(header.classes)]), "axes": (double, [len(header.axes)]), **(extras or {})}
        model = self.model(
            name,
            {"features": (double, ["windows", len(header.features)])},
            {key: (kind, ["windows", *shape]) for key, (kind, shape) in outputs.items()},
        )
        helper.set_model_props(model, {FORMAT_KEY: str(FORMAT), HEADER_KEY: header.model_dump_json()})
        return model.SerializeToString()

    def model(self, name: str, inputs: _Ends, outputs: _Ends) -> Any:
        ends = (
            [helper.make_tensor_value_info(key, kind, shape) for key, (kind, shape) in side.items()]
            for side in (inputs, outputs)
        )
        domains = sorted({node.domain for node in self.nodes})
        return helper.make_model(
            helper.make_graph(self.nodes, name, next(ends), next(ends), self.tensors),
            opset_imports=[helper.make_opsetid(domain, 1 if domain else _OPSET) for domain in domains],
            ir_version=_IR_VERSION,
            producer_name="wer-monitor",
        )


def loaded(content: bytes) -> Model:
    return from_file(content, lambda path: Model(path, Device.CPU))


def from_file[T](content: bytes, load: Callable[[Path], T]) -> T:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(content)
        return load(path)
