"""Times a voice estimate beside openSMILE's eGeMAPS on the same 3 s."""

import io
from pathlib import Path

import numpy as np
import opensmile
import timing
from wer_monitor.devices import audio
from wer_monitor.devices.events import Chunk, Event
from wer_monitor.models.engine import Engine
from wer_monitor.models.estimate import Estimate
from wer_monitor.models.modalities import Modality
from wer_monitor.models.opening import Settings, open_modality
from wer_monitor.models.runtime import Device
from wer_monitor.models.voice.hearing import WINDOW_S
from wer_monitor.models.voice.opening import FRONT_ENDS
from wer_monitor.monitor.outputs.files import json_lines
from wer_monitor.offline import datasets

SECONDS = 150


def compare(samples: np.ndarray, front_end: str) -> None:
    """Ours is the whole tick: speech detection, quality, front end, baseline, ELM, fusion and JSON."""
    model, extractor = open_modality(
        Modality.VOICE, None, Device.CPU, Settings(front_end=front_end, whisper_folder=timing.WHISPER)
    )
    engine, write = Engine([model], "p", {model.modality: extractor}), json_lines(io.BytesIO())
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)

    estimates: list[Estimate] = []

    def ours(events: list[Event]) -> None:
        estimates.extend(engine.run(events))
        write(estimates[-1:])

    def peer(second: int) -> None:
        smile.process_signal(samples[second * audio.RATE_HZ : (second + WINDOW_S) * audio.RATE_HZ], audio.RATE_HZ)

    seconds = list(timing.seconds_of([Chunk.regular(audio.stream("audio file"), 0.0, samples.astype(float))]))
    list(engine.run(event for events in seconds[: WINDOW_S - 1] for event in events))
    timing.compare(front_end, ours, seconds[WINDOW_S - 1 : SECONDS + WINDOW_S - 1], peer)
    print(f"  {sum(bool(one.emotions) for one in estimates)} of {len(estimates)} ticks had speech")


def measure(folder: Path) -> None:
    """Clips are played without pause."""
    clips = datasets.load([timing.DATA / "emodb"], "voice")[:100]
    for name in FRONT_ENDS:
        compare(np.concatenate([clip.chunks[0].values[:, 0] for clip in clips]), name)
