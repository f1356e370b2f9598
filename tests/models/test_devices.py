"""The GPU's path: on CUDA where that works, and else forced onto the CPU."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import signals
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models import bound, runner
from wer_monitor.models.engine import Engine
from wer_monitor.models.features import Features
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runtime import Device, NoCuda, open_session


def padded(name):
    try:
        return Model(BUNDLED[name], Device.CUDA)
    except NoCuda:
        return forced(name)


def forced(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(runner.FORCE_BOUND, "1")
        return Model(BUNDLED[name])


def windows(model, count, seed=0):
    examples = np.array([example.features for example in model.header.examples], dtype=float)
    values = np.resize(examples, (count, examples.shape[1]))
    values *= np.random.default_rng(seed).normal(1, 0.2, values.shape)
    return Features(np.zeros(count), tuple(model.header.features), values, [])


@pytest.fixture(scope="module")
def pair():
    return padded("wearable"), Model(BUNDLED["wearable"], Device.CPU)


@pytest.fixture
def runs(monkeypatch):
    """The padded size of each run."""
    sizes, run = [], bound._Size.run
    monkeypatch.setattr(bound._Size, "run", lambda self, *rest: sizes.append(len(self._staged)) or run(self, *rest))
    return sizes


@given(counts=st.lists(st.sampled_from([1, 2, 8, 9, 64, 65, 256, 257, 1024, 1025, 2100]), min_size=2, max_size=3))
def test_no_batch_shows_its_padding_or_changes_an_earlier_result(pair, counts):
    ours, plain = pair
    batches = [windows(ours, count, seed) for seed, count in enumerate(counts)]
    for batch, result in zip(batches, [ours.predict(batch) for batch in batches], strict=True):
        np.testing.assert_allclose(result.classes, plain.predict(batch).classes, 0, 1e-9)
        assert (ours.inspect(batch, "neighbours") == plain.inspect(batch, "neighbours")).all()


@pytest.mark.parametrize(("name", "output"), [("eeg", "graph"), ("voice-attributes", "scores")])
def test_the_other_models_agree_too(monkeypatch, name, output):
    for module in (bound, runner):
        monkeypatch.setattr(module, "SIZES", (1, 8))
    ours, plain = padded(name), Model(BUNDLED[name], Device.CPU)
    batch = windows(plain, 11)
    np.testing.assert_allclose(ours.predict(batch).axes, plain.predict(batch).axes, 0, 1e-9)
    np.testing.assert_allclose(ours.inspect(batch, output), plain.inspect(batch, output), 0, 1e-9)


def test_every_size_is_warm_before_the_model_is_handed_over(runs):
    model = padded("wearable")
    assert all(runs.count(size) > 3 for size in bound.SIZES)
    runs.clear()
    for count in (1, 5, 1000, 1030):
        model.predict(windows(model, count))
    assert runs == [1, 8, 1024, 1024, 8]


def fail(*_):
    raise RuntimeError("CUDA failure 719: unspecified launch failure\nat some line")


def test_a_failure_in_mid_run_costs_no_estimate_under_auto(monkeypatch, caplog):
    chunks, model = signals.simulated(60), forced("wearable")
    found = []
    for estimate in Engine([model], "p").run(with_ticks(chunks.values(), block_s=1)):
        found.append(estimate)
        if estimate.elapsed == 40:
            monkeypatch.setattr(bound._Size, "run", fail)
    assert found == signals.estimates(Model(model.path, Device.CPU), chunks)
    assert model.device is Device.CPU
    assert caplog.messages == [
        "CUDA has failed (CUDA failure 719: unspecified launch failure). wearable.onnx goes on on the CPU."
    ]


def test_a_failure_ends_a_run_that_insists_on_cuda(monkeypatch):
    model = padded("wearable")
    model._runner._wanted = Device.CUDA
    monkeypatch.setattr(bound._Size, "run", fail)
    with pytest.raises(MonitorError, match=r"CUDA has failed .*719.*--device auto"):
        model.predict(windows(model, 1))


def test_a_size_that_gives_stale_results_is_not_used(monkeypatch, caplog):
    run = bound._Size.run
    monkeypatch.setattr(bound._Size, "run", lambda self, names, values: run(self, names, values * (len(values) != 64)))
    model = forced("wearable")
    assert "a batch of 64 gives other results than on the CPU" in caplog.text
    batch = windows(model, 64)
    assert model.predict(batch).classes.tolist() == Model(model.path, Device.CPU).predict(batch).classes.tolist()


def test_a_model_that_cannot_be_captured_runs_bound_without_cuda_graphs(monkeypatch, caplog, runs):
    monkeypatch.setattr(runner, "open_cuda_session", lambda path, graphs: fail() if graphs else open_session(path))
    monkeypatch.setattr(runner, "Bound", lambda session, _: bound.Bound(session, Device.CPU))
    model = Model(BUNDLED["wearable"], Device.CUDA)
    assert "wearable.onnx runs on the GPU without CUDA graphs (CUDA failure 719" in caplog.text
    model.predict(windows(model, 3))
    assert runs[-1] == 8
