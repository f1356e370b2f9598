"""Measures what adapting to a person buys on their later blocks, and what another day's baseline does.

Each wearer's general model is the fold's that never saw them. The bundled voice model never heard TESS.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import timing
from wer_monitor.devices import audio
from wer_monitor.devices.errors import MonitorError
from wer_monitor.devices.events import SetBaseline
from wer_monitor.models.estimate import EMOTIONS
from wer_monitor.models.modalities import Modality
from wer_monitor.models.runtime import Device
from wer_monitor.models.wearable.extractor import Extractor
from wer_monitor.offline import datasets, metrics, recipes
from wer_monitor.offline.graph import loaded
from wer_monitor.offline.labelled import blocks_of
from wer_monitor.offline.personal.adapting import adapt
from wer_monitor.offline.playing import extract

CLIPS_IN_A_BLOCK = 15


def people_of(dataset, recordings, folds):
    """Each one's recordings, with the model and the calm rule of their fold."""
    for fold in folds:
        for person in sorted(fold.held_out):
            if own := [one for one in recordings if (one.dataset, one.person) == (dataset, person)]:
                yield own, loaded(fold.content), fold.rule


def wearers(dataset, recordings, folds):
    results, skipped = [], 0
    for own, model, rule in people_of(dataset, recordings, folds):
        own = [one for one in own if any(span.label == "stress" for span in one.spans)]
        try:
            results.append(adapt(own, model, rule)[1])
        except MonitorError:
            skipped += 1
    print(f"{dataset}: {len(results)} people; {skipped} more have too few blocks")
    if results:
        gains = np.array([one.new - one.present for one in results])
        _, low, high = metrics.share(gains[:, None])
        general, adapted = np.mean([(one.present, one.new) for one in results], 0)
        print(f"  balanced accuracy {general:.3f} general, {adapted:.3f} adapted: gain {low:+.3f} to {high:+.3f}")
        clear = sum(one.clearly_better for one in results)
        print(f"  ahead for {(gains > 0).sum()}, behind for {(gains < 0).sum()}; clearly better for {clear}")


def another_day(recordings, folds):
    """The first two minutes of the cycling session serve the stress session."""
    found = {"none": [], "stored": []}
    for own, model, rule in people_of("physionet-stress", recordings, folds):
        stress, cycling = ([one for one in own if part in one.name and one.spans] for part in ("STRESS", "AEROBIC"))
        if stress and cycling:
            extractor = Extractor(rule)
            list(extract(replace(cycling[0], baseline=SetBaseline(0, 120)), extractor))
            for name, stored in zip(found, (None, extractor.rested()), strict=True):
                blocks = blocks_of([replace(stress[0], changes=((0, stored),) if stored else ())], model, rule)
                arousal = [(one.span.label, np.nan_to_num(one.said_by(model)[:, -2])) for one in blocks]
                ends = [[values for label, values in arousal if label == end] for end in ("stress", "calm")]
                found[name] += [[np.concatenate(end) for end in ends]] if all(ends) else []
    for name, people in found.items():
        print(f"baseline of another day, {name}: AUC {metrics.auc(*zip(*people, strict=True))}, {len(people)} people")


def command(*arguments):
    program = Path(sys.executable).with_name("wer-monitor")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, check=True).stdout


def speaker(clips, folder, whisper_folder):
    """A session of two rounds, each with a block of every emotion. No word comes in both."""
    sounds, rows, start_s = [], [], 0.0
    for first in (0, CLIPS_IN_A_BLOCK):
        for emotion in EMOTIONS:
            spoken = [one.chunks[0].values[:, 0] for one in clips if one.spans[0].label == emotion]
            sounds.append(np.concatenate(spoken[first : first + CLIPS_IN_A_BLOCK]))
            rows.append((start_s, start_s := start_s + len(sounds[-1]) / audio.RATE_HZ, emotion))
    soundfile.write(folder / "speech.wav", np.concatenate(sounds), audio.RATE_HZ)
    (config := folder / "config.yaml").write_text(f"whisper_folder: {whisper_folder.resolve()}")
    command("replay", folder / "speech.wav", "--record", folder / "sessions", "--config", config, "--person", "x")

    def run(name, spans, *arguments):
        lines = ["start,end,label", *(",".join(map(str, span)) for span in spans)]
        (table := folder / "labels.csv").write_text("\n".join(lines))
        return json.loads(command(name, "voice", folder / "sessions", "--labels", table, "--json", *arguments))

    def recall(model, spans):
        scores = run("evaluate", spans, "--model", model)["scores"]
        return next(one["value"] for one in scores if one["condition"] == "running baseline, by window")

    began = time.perf_counter()
    result = run("train", rows, "--model", "voice-whisper", "--out", folder / "all.onnx")["comparison"]
    took_s = time.perf_counter() - began
    print(f"{clips[0].person}: recall {result['present']:.3f} general, {result['new']:.3f} adapted, in {took_s:.1f} s")
    taught = [row for row in rows if row[2] in ("neutral", "anger")]
    run("train", taught, "--model", "voice-whisper", "--out", folder / "two.onnx")
    others = [row for row in rows[len(EMOTIONS) :] if row not in taught]
    general, adapted = recall("voice-whisper", others), recall(folder / "two.onnx", others)
    print(f"  taught only neutral and anger, the other five: {general:.3f} general, {adapted:.3f} adapted")


def speakers(data, whisper_folder):
    clips = datasets.load([data / "tess"], "voice")
    for person in sorted({clip.person for clip in clips}):
        with tempfile.TemporaryDirectory() as folder:
            speaker([clip for clip in clips if clip.person == person], Path(folder), whisper_folder)


def measure(folder: Path) -> None:
    names = "wesad", "physionet-stress", "stress-predict"
    recordings = datasets.load([timing.DATA / name for name in names])
    folds = recipes.train(Modality.WEARABLE, recordings, 5, 0, Device.CPU)[1]
    for name in names:
        wearers(name, recordings, folds)
    another_day(recordings, folds)
    speakers(timing.DATA, timing.WHISPER)
