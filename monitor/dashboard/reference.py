"""A wearable model's reference subgraph, laid out for a page."""

from typing import Any

import numpy as np
import onnx

from ...devices.events import Floats
from ...models.model import Model


def laid_out(model: Model) -> dict[str, Any] | None:
    """Each node's class, and its place along the two directions in which the nodes differ most, by cosine."""
    lib: Any = onnx
    tensors = {tensor.name: tensor for tensor in lib.load_from_string(model.content).graph.initializer}
    if "reference.nodes" not in tensors:
        return None
    features, labels = np.hsplit(lib.numpy_helper.to_array(tensors["reference.nodes"]), [-len(model.header.classes)])
    unit: Floats = features / np.sqrt(np.square(features).sum(1, keepdims=True) + 1e-18)
    places = np.linalg.svd(unit - unit.mean(0), full_matrices=False)[0][:, :2]
    return {
        "classes": model.header.classes,
        "labels": np.where(labels.any(1), labels.argmax(1), -1).tolist(),
        "places": (places / np.abs(places).max(0).clip(1e-9)).astype(float).round(3).tolist(),
    }
