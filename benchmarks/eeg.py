"""Times an EEG estimate beside MNE's Welch bands and the same network in eager torch."""

import io
from pathlib import Path

import numpy as np
import timing
import torch
from mne.time_frequency import psd_array_welch
from wer_monitor.devices import files
from wer_monitor.devices.events import Chunk, Event, Kind
from wer_monitor.devices.ticks import with_ticks
from wer_monitor.models.eeg import nodes
from wer_monitor.models.eeg.network import GraphEmotionNet
from wer_monitor.models.engine import Engine
from wer_monitor.models.model import BUNDLED, Model
from wer_monitor.models.runtime import Device
from wer_monitor.monitor.outputs.files import json_lines

REPEATS = 10


def compare(file: Path) -> None:
    chunks = [event for event in files.read(file) if isinstance(event, Chunk) and event.stream.kind is Kind.EEG]
    stream, once = chunks[0].stream, np.concatenate([chunk.values for chunk in chunks])
    rate, name = round(stream.rate_hz), f"{stream.channels} electrodes at {stream.rate_hz:g} Hz"
    recording = Chunk.regular(stream, 0.0, np.tile(once[: -2 * rate], (REPEATS, 1)))
    samples, model = recording.values.T.copy(), Model(BUNDLED["eeg"], Device.CPU)
    engine, write = Engine([model], "p"), json_lines(io.BytesIO())
    network = GraphEmotionNet(stream.channels, 0, nodes.QUANTITIES, 2, 0.0).eval()

    def ours(events: list[Event]) -> None:
        """The whole tick: bands, each electrode's quality, baseline, network, fusion and JSON."""
        write(list(engine.run(events)))

    def peer(second: int) -> None:
        """Only the bands, of all five epochs in one call, and the network."""
        window = samples[:, second * rate : (second + nodes.WINDOW_S) * rate]
        epochs = window.reshape(stream.channels, nodes.EPOCHS, -1).swapaxes(0, 1)
        density, hz = psd_array_welch(epochs, rate, fmax=45, n_fft=rate, n_overlap=rate // 2, verbose="error")
        powers = np.stack([density[..., (hz >= low) & (hz < high)].sum(-1) for low, high in nodes.BANDS_HZ], -1)
        with torch.inference_mode():
            entropy = torch.tensor(np.log(2 * np.pi * np.e * powers) / 2, dtype=torch.float32)
            network(entropy[None], torch.ones(1, stream.channels))[0].softmax(1)

    seconds = list(timing.seconds_of([recording]))
    ours([event for events in seconds[: nodes.WINDOW_S] for event in events])
    their_ms = timing.compare(f"{name}, tick by tick", ours, seconds[nodes.WINDOW_S : -1], peer, 100)
    engine = Engine([model], "p")
    timing.report(f"{name}, in replay", timing.timed_ms(ours, list(with_ticks([recording]))) / len(seconds), their_ms)


def measure(folder: Path) -> None:
    for file in (timing.DATA / "eegmat/Subject00_1.edf", *(timing.DATA / "formats/muselsl").glob("*.csv")):
        compare(file)
