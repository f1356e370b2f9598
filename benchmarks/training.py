"""Times `train` on real datasets, and the features that it learns from beside each modality's usual library."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import opensmile
import psutil
import timing
from mne.time_frequency import psd_array_welch
from peer import Peer
from rigs.command import COMMAND
from rigs.signals import linked
from wer_monitor.devices import audio
from wer_monitor.devices.events import Chunk
from wer_monitor.models.eeg import nodes
from wer_monitor.models.eeg.extractor import Extractor
from wer_monitor.models.voice.hearing import WINDOW_S
from wer_monitor.models.voice.opening import FRONT_ENDS, open_front_end
from wer_monitor.models.voice.windows import FrontEnd, Windows
from wer_monitor.offline import datasets, playing
from wer_monitor.offline.eeg import variations
from wer_monitor.offline.recording import Recording
from wer_monitor.offline.wearable import windows

FOLDS = 2
INPUTS = {
    "wearable": ("physionet-stress/Wearable_Dataset/STRESS/S1[0-7]", "wesad/S[2-9]"),
    "eeg": ("eegmat/Subject0?_?.edf", "eegmat/Subject[01]?_?.edf"),
    "voice": ("emodb/**/??a01*", "emodb/**/??a0*"),
}
PEER_WINDOWS, CLIPS = 40, 30
_LOOK_EVERY_S = 0.5


def measure(folder: Path) -> None:
    for modality, patterns in INPUTS.items():
        for number, pattern in enumerate(patterns):
            own = folder / f"{modality}-{number}"
            train(modality, some_of(pattern, own), own)
    wearable_features(some_of("wesad/S2", folder))
    eeg_features(some_of(INPUTS["eeg"][0], folder))
    voice_features(some_of(INPUTS["voice"][0], folder))


def some_of(pattern: str, folder: Path) -> Path:
    return linked(timing.DATA, folder, *(str(path.relative_to(timing.DATA)) for path in timing.DATA.glob(pattern)))


def train(modality: str, data: Path, home: Path) -> None:
    """With no cached features. Time and memory include the workers', and pages that they share count once."""
    arguments = [COMMAND, "train", modality, data, "--folds", str(FOLDS), "--out", home / "model.onnx"]
    arguments += ["--whisper-folder", timing.WHISPER] * (modality == "voice")
    environment = os.environ | {"WER_MONITOR_HOME": str(home)}
    began, before, peak = time.perf_counter(), os.times(), 0
    with (
        (home / "said").open("w") as said,
        psutil.Popen(arguments, stdout=said, stderr=said, env=environment) as process,
    ):
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
                process.wait(_LOOK_EVERY_S)
    assert process.returncode == 0, (home / "said").read_text("utf-8")
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    took_s, recordings = time.perf_counter() - began, datasets.load([data], modality)
    people, minutes = len({one.person for one in recordings}), sum(one.duration_s for one in recordings) / 60
    print(
        f"train {modality} in {FOLDS} folds, on {minutes:.0f} min of {people} people of {data.name}: "
        f"{took_s:.1f} s, {cpu_s:.0f} s of CPU, {peak / 1e6:.0f} MB"
    )


def each_ms(work: Callable[..., int], items: Sequence[object]) -> float:
    """CPU time for a window. `work` gives the number of its windows, and is warmed up on the first item."""
    work(items[0])
    began = time.process_time()
    count = sum(map(work, items))
    return (time.process_time() - began) * 1000 / count


def wearable_features(root: Path) -> None:
    """Ours has all four sensors, and NeuroKit2 the pulse and EDA."""
    recording, peer = datasets.load([root])[0], Peer(root / "S2" / "S2_E4_Data")
    ours = each_ms(lambda one: len(windows.extract(one).signals), [recording])
    ends_s = np.linspace(60, recording.duration_s - 1, PEER_WINDOWS).astype(int).tolist()
    theirs = each_ms(lambda second: bool(peer.features(second)), ends_s)
    timing.report(f"a wearable's training window (NeuroKit2 on a sample of {PEER_WINDOWS})", ours, theirs)


def eeg_features(root: Path) -> None:
    """Ours has each electrode's quality and the baseline too. MNE has only the bands, of each epoch once."""
    recordings = [variations.alone(recording) for recording in datasets.load([root], "eeg")]
    rate = round(recordings[0].chunks[0].stream.rate_hz)

    def ours(recording: Recording) -> int:
        return sum(len(part.signals) for part in playing.extract(recording, Extractor()))

    def peer(samples: np.ndarray) -> int:
        epochs = np.lib.stride_tricks.sliding_window_view(samples, nodes.EPOCH_S * rate, 0)[::rate]
        density, hz = psd_array_welch(epochs, rate, fmax=45, n_fft=rate, n_overlap=rate // 2, verbose="error")
        powers = np.stack([density[..., (hz >= low) & (hz < high)].sum(-1) for low, high in nodes.BANDS_HZ], -1)
        return len(np.log(2 * np.pi * np.e * powers) / 2)

    samples = [np.concatenate([chunk.values for chunk in recording.chunks]) for recording in recordings]
    timing.report("an EEG training window of 19 electrodes (MNE)", each_ms(ours, recordings), each_ms(peer, samples))


def voice_features(root: Path) -> None:
    """Ours has speech detection and quality too."""
    clips = [recording.chunks[0] for recording in datasets.load([root], "voice")[:CLIPS]]
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)

    def ends_s(clip: Chunk) -> range:
        return range(1, math.ceil(len(clip.times) / audio.RATE_HZ) + 1)

    def peer(clip: Chunk) -> int:
        for end_s in ends_s(clip):
            window = clip.values[max(0, end_s - WINDOW_S) * audio.RATE_HZ : end_s * audio.RATE_HZ, 0]
            smile.process_signal(window, audio.RATE_HZ)
        return len(ends_s(clip))

    def ours(front_end: FrontEnd, clip: Chunk) -> int:
        heard = Windows(front_end)
        heard.push(replace(clip, values=clip.values.astype(float)))
        return len(heard.at(0.0, ends_s(clip)).signals)

    theirs = each_ms(peer, clips)
    for name in FRONT_ENDS:
        own = each_ms(partial(ours, open_front_end(name, timing.WHISPER)), clips)
        timing.report(f"a voice training window with {name} (openSMILE, both on {len(clips)} clips)", own, theirs)
