"""Several people's ticks, worked out together."""

import itertools
from collections import Counter

import numpy as np
import pytest
from rigs import signals
from wer_monitor.devices.events import Chunk, Kind, Tick
from wer_monitor.devices.simulator.person import simulate
from wer_monitor.devices.simulator.wrist import simulate as simulate_wrist
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models import batching, runner
from wer_monitor.models.engine import Engine
from wer_monitor.models.model import BUNDLED, Model, shared
from wer_monitor.models.runtime import Device


def at_once(models, each):
    """Everybody's estimates, for events whose ticks fall together."""
    engines, each = [Engine(models, "p") for _ in each], [iter(events) for events in each]
    while True:
        works = []
        for engine, events in zip(engines, each, strict=True):
            while (event := next(events, None)) and not isinstance(event, Tick):
                engine.take(event)
            if event is None:
                return
            works.append(engine.tick(event))
        yield batching.together(works)


def own(ticks, person):
    return [estimate for everybody in ticks for estimate in everybody[person]]


@pytest.mark.parametrize("block_s", [1, 7])
def test_nobodys_estimates_depend_on_the_others(model, monkeypatch, block_s):
    monkeypatch.setattr(batching, "_GROUP", 4)
    people = [signals.simulated(70, seed) for seed in range(6)]
    people[1] = signals.changed(people[1], Kind.PULSE, np.nan, 30, 33.5)
    people[2] = signals.changed(people[2], Kind.PULSE, 1e300, 40, 45)
    people[3] = signals.changed(people[3], Kind.ACCELERATION, np.inf, 35, 36)
    del people[4][Kind.PULSE], people[5][Kind.ACCELERATION]
    ticks = list(at_once([model], [with_ticks(chunks.values(), block_s=block_s) for chunks in people]))
    for person, chunks in enumerate(people):
        assert own(ticks, person) == signals.estimates(model, chunks)
        assert any(estimate.arousal for estimate in own(ticks, person))


def test_each_model_is_called_once_a_tick_whoever_lacks_a_sensor(monkeypatch):
    def events(seed):
        lacking = [(), (Kind.PULSE, Kind.EDA), (Kind.EEG,)][seed]
        chunks = (one for one in simulate(signals.START, seed) if isinstance(one, Chunk))
        return with_ticks((one for one in chunks if one.stream.kind not in lacking), duration_s=30, block_s=1)

    models = [Model(BUNDLED[name], Device.CPU) for name in ("wearable", "eeg", "voice-attributes")]
    calls, call, ticks = [], runner.Runner.__call__, []

    def counted(self, outputs, values):
        calls.append((self._path.stem, outputs[0], len(values)))
        return call(self, outputs, values)

    monkeypatch.setattr(runner.Runner, "__call__", counted)
    for estimates in at_once(models, [*map(events, range(3))]):
        ticks.append(estimates)
        assert max(Counter(call[:2] for call in calls).values(), default=1) == 1
        last, calls[:] = calls[:], []
    assert {("wearable", "classes", 2), ("eeg", "classes", 2)} <= set(last)
    assert own(ticks, 1) == list(Engine(models, "p").run(events(1)))


def test_a_failing_call_ends_everybodys_work():
    ended = []

    def work(person):
        try:
            yield batching.Call(lambda rows: 1 / 0, np.zeros((1, 1)))
        finally:
            ended.append(person)

    with pytest.raises(ZeroDivisionError):
        batching.together([work(0), work(1)])
    assert ended == [0, 1]


def test_a_file_is_loaded_once_until_it_changes(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(BUNDLED["wearable"].read_bytes())
    first = shared(path, Device.CPU)
    assert shared(path, Device.CPU) is first
    path.write_bytes(BUNDLED["eeg"].read_bytes())
    assert shared(path, Device.CPU).modality == "eeg"


def test_a_simulated_wrist_has_no_seam_between_its_pieces(model):
    events = itertools.islice(simulate_wrist(signals.START, 0, 31), 20)
    readings = [one.modalities["wearable"] for one in Engine([model], "p").run(with_ticks(events))][70:110]
    assert {(one.status, one.quality) for one in readings} == {("ok", 1.0)}
