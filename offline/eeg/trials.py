"""Plays a recording to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...devices.events import Floats, Kind
from ...models.eeg import quality
from ...models.eeg.extractor import Extractor
from ...models.eeg.nodes import BODY
from ...models.engine import Engine
from ...models.estimate import Estimate
from ...models.features import Status
from ...models.modalities import Modality
from ...models.model import BUNDLED, Model
from ...models.runtime import Device
from ..playing import Keeping, events_of, said_in
from ..recording import Recording
from ..scoring import Trial
from ..tasks import Task
from ..wearable.variations import excerpt, prolonged, without
from . import variations
from .labels import targets_at
from .plain import Plain

FUSED, WEARABLE = "fused with the wearable model", "the wearable model alone"
_NOT_EEG = [kind for kind in Kind if kind is not Kind.EEG]
_NODE_OF = {**dict.fromkeys((Kind.ECG, Kind.BEATS, Kind.PULSE), "heart"), Kind.EDA: "gsr", Kind.EDA_CHANGE: "gsr"}
_SUSTAINED_S = 45


def run_trials(recording: Recording, model_file: Path, task: Task, logistic: Plain | None) -> list[Trial]:
    """The modality's own, unsmoothed values, exactly as `replay` gives them."""
    model = Model(model_file, Device.CPU)
    trials: list[Trial] = []
    conditions = list(_conditions(recording, task))
    widest = conditions[0][1] - {quality.RECORDED}
    for name, sensors, varied in conditions:
        extractor = Keeping(Extractor(recording.seated))
        estimates, targets = _play(varied, task, Engine([model], recording.person, {Modality.EEG: extractor}))
        if not (scored := targets.any(1)).any():
            continue
        said = said_in([estimate.modalities["eeg"] for estimate in estimates], model.header)
        plain = None
        if logistic:
            features = extractor.features()
            plain = logistic.predict(features.values[scored])
            plain[np.array([signal.status is not Status.OK for signal in features.signals])[scored]] = np.nan
        rows = targets[scored], said[scored], plain
        thorough = sensors >= widest and name.endswith("baseline")
        trials.append(Trial(recording.dataset, recording.person, name, task, *rows, sensors, thorough))
    return trials + _control(trials[0]) if trials and len(task.classes) == 2 else trials


def _control(trial: Trial) -> list[Trial]:
    """The first class's later half, taken for the second class. A model that read the time would beat chance."""
    said = trial.said[trial.targets[:, 0] == 1]
    targets = np.eye(2)[(np.arange(len(said)) >= len(said) / 2).astype(int)]
    name = f"control: late against early {trial.task.classes[0]}"
    return [Trial(trial.dataset, trial.person, name, trial.task, targets, said)] * (len(said) > 1)


def run_fusion(recording: Recording, model_file: Path, task: Task) -> list[Trial]:
    """The top-level, smoothed arousal of both models together, and the bundled wearable model's own beside it."""
    if len(task.classes) != 2 or list(task.axes) != ["arousal"] or not _further_nodes(recording):
        return []
    models = [Model(file, Device.CPU) for file in (model_file, BUNDLED["wearable"])]
    trials: list[Trial] = []
    for baseline, varied in _baselines(recording):
        estimates, targets = _play(varied, task, Engine(models, recording.person))
        scored = targets.any(1)
        values = [(estimate.arousal, estimate.modalities["wearable"].arousal) for estimate in estimates]
        for name, arousal in zip((FUSED, WEARABLE), np.array(values, dtype=float)[scored].T, strict=True):
            said = np.column_stack(((1 - arousal) / 2, (1 + arousal) / 2, arousal))
            condition = f"{name}, {baseline} baseline"
            trials.append(
                Trial(recording.dataset, recording.person, condition, task, targets[scored], said, thorough=True)
            )
    return trials


def _play(recording: Recording, task: Task, engine: Engine) -> tuple[Sequence[Estimate], Floats]:
    estimates = list(engine.run(events_of(recording)))
    return estimates, targets_at(
        recording, task, np.array([estimate.elapsed for estimate in estimates]), scored_only=True
    )


def _baselines(recording: Recording) -> list[tuple[str, Recording]]:
    own = [("recorded" if recording.baseline else "stored", recording)] * bool(recording.baseline or recording.changes)
    return [*own, ("running", recording.with_baseline(None))]


def _further_nodes(recording: Recording) -> list[str]:
    return [node for node in BODY if any(_NODE_OF.get(chunk.stream.kind) == node for chunk in recording.chunks)]


def _conditions(recording: Recording, task: Task) -> Iterator[tuple[str, frozenset[str], Recording]]:
    sites = {site for chunk in recording.chunks for site in variations.sites_in(chunk)}
    further, rng = _further_nodes(recording), np.random.default_rng(zlib.crc32(recording.name.encode()))
    setups = [(f"{len(sites)} electrodes", len(sites), True, recording)]
    for make, (count, reference) in variations.HEADSETS.items():
        montage, against = variations.MONTAGES[count], variations.REFERENCES[reference]
        if sites > set(montage):
            # So few electrodes are a headset's, so that is where their skill is measured.
            imitable = sites >= set(against)
            setups.append((f"{count} electrodes", count, not imitable, variations.at_sites(recording, montage)))
            if imitable:
                referred = variations.referred_to(variations.with_blinks_and_noise(recording, rng), against)
                setups.append((f"simulated {make}", count, True, variations.at_sites(referred, montage)))
    aroused = [span for span in recording.spans if span.label == task.classes[-1] and span.length_s >= _SUSTAINED_S]
    span = max(aroused, key=lambda span: span.length_s) if aroused and len(task.classes) == 2 else None
    for setup, count, skilled, varied in setups:
        runs = [(f"{baseline} baseline", whole) for baseline, whole in _baselines(varied)]
        if span and skilled:
            # Nothing shows whether a run started at rest, so this case counts in the skill without a baseline.
            runs.append((f"starting in {span.label}", excerpt(runs[-1][1], span.start_s, span.end_s)))
        for start, whole in runs:
            sensors = quality.sensors_of(count).union([quality.RECORDED] if whole.baseline else [])
            yield f"{setup}, {start}", sensors if skilled else frozenset(), without(whole, *_NOT_EEG)
            if further:
                name = f"{setup} and {' and '.join(further)}, {start}"
                yield name, sensors.union(further) if skilled else frozenset(), whole
    if span:
        alone = without(recording, *_NOT_EEG)
        yield f"{setups[0][0]}, after 20 minutes of {span.label}", frozenset(), prolonged(alone, span, 1200)
