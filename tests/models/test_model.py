"""The model file and the runtime."""

import os

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wer_monitor.devices.errors import MonitorError
from wer_monitor.models import runtime
from wer_monitor.models.card import FORMAT_KEY, HEADER_KEY
from wer_monitor.models.engine import Engine
from wer_monitor.models.features import Features
from wer_monitor.models.model import Model
from wer_monitor.models.runtime import Device


def features(model, values, names=None):
    return Features(np.zeros(len(values)), names or tuple(model.header.features), values, [])


def predict(model, values, names=None):
    return model.predict(features(model, values, names))


def plausible(model, rng, count):
    examples = np.array([example.features for example in model.header.examples], dtype=float)
    return examples[rng.integers(0, len(examples), (count, examples.shape[1])), np.arange(examples.shape[1])]


@given(seed=st.integers(0, 10**6), size=st.integers(2, 300))
def test_output_does_not_depend_on_who_else_is_in_the_batch(model, seed, size):
    rng = np.random.default_rng(seed)
    values, row = plausible(model, rng, size), rng.integers(size)
    together, alone = predict(model, values), predict(model, values[row : row + 1])
    neighbours = [model.inspect(features(model, some), "neighbours") for some in (values, values[row : row + 1])]
    assert neighbours[0][row].tolist() == neighbours[1][0].tolist()
    assert together.classes[row] == pytest.approx(alone.classes[0], abs=1e-12)
    assert together.axes[row] == pytest.approx(alone.axes[0], abs=1e-12)


def test_columns_are_picked_by_name(model):
    values = plausible(model, np.random.default_rng(0), 3)
    reordered = predict(model, values[:, ::-1], tuple(reversed(model.header.features)))
    assert reordered.classes.tolist() == predict(model, values).classes.tolist()


def set_metadata(key, change):
    def apply(proto):
        entry = next(entry for entry in proto.metadata_props if entry.key == key)
        entry.value = change(entry.value)

    return apply


def zero_a_weight(proto):
    tensor = next(tensor for tensor in proto.graph.initializer if tensor.name == "head.weight")
    tensor.raw_data = bytes(len(tensor.raw_data))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (zero_a_weight, "does not give the results stored in it"),
        (lambda proto: proto.ClearField("metadata_props"), "not a wer-monitor model"),
        (lambda proto: proto.ClearField("graph"), "damaged or not an ONNX model"),
        (set_metadata(FORMAT_KEY, lambda _: "2"), "Upgrade"),
        (set_metadata(HEADER_KEY, lambda text: text[:-9]), "damaged card"),
        (set_metadata(HEADER_KEY, lambda text: text.replace("jerk_60s", "jolt_60s")), "lacks .jolt_60s"),
    ],
)
def test_a_wrong_model_file_is_refused(model, tmp_path, damage, message):
    proto = onnx.load(model.path)
    damage(proto)
    onnx.save(proto, tmp_path / "bad.onnx")
    with pytest.raises(MonitorError, match=message):
        Engine([Model(tmp_path / "bad.onnx")], "p")


def test_cuda_that_is_listed_but_cannot_load_is_not_believed(model, monkeypatch, capfd):
    if model.device is Device.CUDA:
        pytest.skip("CUDA works here")
    monkeypatch.setattr(runtime, "_without_cuda", lambda _: None)
    assert Model(model.path, Device.AUTO).device is Device.CPU
    assert capfd.readouterr().out == ""
    with pytest.raises(MonitorError, match="CUDA cannot be used"):
        Model(model.path, Device.CUDA)


def test_telemetry_is_off():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
