"""A model's graph, open for its tensors to be rewritten."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...devices.errors import MonitorError
from ...devices.events import Floats
from ...models.card import HEADER_KEY, Card, Example
from ...models.features import Features
from ...models.model import Model
from ...models.runtime import open_session
from ..graph import from_file, loaded

_GENERAL, _GENERAL_CARD = "general.", "wer_monitor.general"
_AT_ONCE = 64


class Draft:
    """It starts as the general model, also from an adapted one, which keeps each tensor that was rewritten."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._proto: Any = onnx.load_from_string(model.content)
        self._tensors: dict[str, Any] = {tensor.name: tensor for tensor in self._proto.graph.initializer}
        self._metadata: dict[str, str] = {entry.key: entry.value for entry in self._proto.metadata_props}
        for name, tensor in self._tensors.items():
            if general := self._tensors.get(_GENERAL + name):
                tensor.CopyFrom(general)
                tensor.name = name
        personal = model.header.card.personal
        self.header = model.header
        self.general_id = personal.general if personal else model.id
        self.general_card = Card.model_validate_json(self._metadata[_GENERAL_CARD]) if personal else model.header.card

    def __getitem__(self, name: str) -> Floats:
        if name not in self._tensors:
            raise MonitorError(f"{self._model.path} has no tensor {name}, so it cannot be adapted. Train it again.")
        return numpy_helper.to_array(self._tensors[name]).astype(float)

    def __setitem__(self, name: str, value: Floats) -> None:
        tensor = self._tensors[name]
        stored = numpy_helper.to_array(tensor)
        if _GENERAL + name not in self._tensors:
            self._proto.graph.initializer.append(numpy_helper.from_array(stored, _GENERAL + name))
            self._tensors[_GENERAL + name] = self._proto.graph.initializer[-1]
        tensor.CopyFrom(numpy_helper.from_array(value.astype(stored.dtype), name))

    def into(self, tensor: str, features: Features) -> Floats:
        """What the layer with this tensor is given for each window."""
        return self._values(self._layer(tensor).input[0], features)

    def out_of(self, tensor: str, features: Features) -> Floats:
        return self._values(self._layer(tensor).output[0], features)

    def sealed(self, card: Card) -> Model:
        """With examples of its own, so that a later load checks the rewritten tensors too."""
        inputs = [example.features for example in self.header.examples]
        classes: list[list[float]] = self._run("classes", np.array(inputs, dtype=float)).tolist()
        examples = [Example(features=row, classes=given) for row, given in zip(inputs, classes, strict=True)]
        header = self.header.model_copy(update={"card": card, "examples": examples})
        own = {HEADER_KEY: header.model_dump_json(), _GENERAL_CARD: self.general_card.model_dump_json()}
        helper.set_model_props(self._proto, self._metadata | own)
        return loaded(self._proto.SerializeToString())

    def _layer(self, tensor: str) -> Any:
        self[tensor]
        node = next(node for node in self._proto.graph.node if tensor in node.input)
        if node.op_type == "Cast":
            node = next(other for other in self._proto.graph.node if node.output[0] in other.input)
        return node

    def _values(self, name: str, features: Features) -> Floats:
        return self._run(name, features.values.take(self._model.columns_in(features.names), 1).astype(float))

    def _run(self, name: str, values: Floats) -> Floats:
        proto: Any = onnx.ModelProto()
        proto.CopyFrom(self._proto)
        del proto.graph.output[:]
        proto.graph.output.append(helper.make_tensor_value_info(name, TensorProto.DOUBLE, None))
        session = from_file(proto.SerializeToString(), open_session)
        starts = range(0, len(values), _AT_ONCE)
        return np.concatenate([session.run(None, {"features": values[at : at + _AT_ONCE]})[0] for at in starts])
