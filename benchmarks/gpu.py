"""Checks that CUDA gives what the CPU gives, and finds the batch from which it is faster. It needs no datasets."""

import statistics
import threading
import time
from pathlib import Path

import numpy as np
import timing
from wer_monitor.devices.simulator.person import simulate
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.bound import SIZES
from wer_monitor.models.engine import Engine
from wer_monitor.models.features import Features
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runner import PARITY
from wer_monitor.models.runtime import Device, NoCuda

BATCHES = [2**power for power in range(12)]


def windows(model: Model, count: int) -> Features:
    """Made up: each value is that of one of the model's examples, off by a fifth or so."""
    rng, names = np.random.default_rng(count), tuple(model.header.features)
    examples = np.array([example.features for example in model.header.examples], dtype=float)
    values = examples[rng.integers(len(examples), size=count)] * rng.normal(1, 0.2, (count, len(names)))
    return Features(np.zeros(count), names, values, [])


def median_ms(model: Model, features: Features) -> float:
    times_ms = [timing.timed_ms(model.predict, features)]
    while len(times_ms) < 5 or sum(times_ms) < 150:
        times_ms.append(timing.timed_ms(model.predict, features))
    return statistics.median(times_ms)


def compare(name: str) -> None:
    began = time.perf_counter()
    gpu = Model(BUNDLED[name], Device.CUDA)
    print(f"{name}: loaded, and warmed up for {len(SIZES)} sizes, in {time.perf_counter() - began:.2f} s")
    cpu, most, wins_from = Model(BUNDLED[name], Device.CPU), 0.0, None
    for count in BATCHES:
        features = windows(cpu, count)
        ours, theirs = gpu.predict(features), cpu.predict(features)
        most = max(most, np.abs(ours.classes - theirs.classes).max(), np.abs(ours.axes - theirs.axes).max())
        assert most < PARITY
        gpu_ms, cpu_ms = median_ms(gpu, features), median_ms(cpu, features)
        wins_from = (wins_from or count) if gpu_ms < cpu_ms else None
        print(f"  {count} windows: GPU {gpu_ms:.3f} ms, CPU {cpu_ms:.3f} ms")
    print(f"  differs from the CPU by at most {most:.1e}; the GPU wins from a batch of {wins_from}")


def estimates() -> None:
    given = []
    for device in (Device.CUDA, Device.CPU):
        models = [Model(BUNDLED[name], device) for name in ("wearable", "eeg", "voice-attributes")]
        given.append(list(Engine(models, "p").run(with_ticks(simulate(0.0), duration_s=540, block_s=1))))
    same = sum(ours == theirs for ours, theirs in zip(*given, strict=True))
    print(f"a simulated person with all three: {same} of {len(given[0])} estimates are the same to the last digit")


def beside_a_swap() -> None:
    running = Model(BUNDLED["wearable"], Device.CUDA)
    features, times_ms = windows(running, 1), []
    loader = threading.Thread(target=lambda: [Model(path, Device.CUDA) for path in BUNDLED.values()])
    loader.start()
    while loader.is_alive():
        times_ms.append(timing.timed_ms(running.predict, features))
        time.sleep(0.005)
    print(f"a window while the four models load in turn: median, most {np.percentile(times_ms, (50, 100)).round(1)} ms")


def measure(folder: Path) -> None:
    try:
        for name in BUNDLED:
            compare(name)
    except NoCuda as error:
        print(f"Not measured. {error}")
    else:
        estimates()
        beside_a_swap()
