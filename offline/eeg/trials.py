"""Plays a recording to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...devices.events import Floats, Kind
from ...models.eeg import quality
from ...models.eeg.extractor import Extractor
from ...models.eeg.nodes import BODY, NODES
from ...models.engine import Engine
from ...models.estimate import Estimate
from ...models.features import Features
from ...models.modalities import Modality
from ...models.model import BUNDLED, Model
from ...models.runtime import Device
from ..excerpts import excerpt, prolonged
from ..graph import loaded
from ..playing import Keeping, are_ok, events_of, said_in
from ..pool import Trial
from ..recording import Recording
from ..tasks import Task
from . import variations
from .labels import targets_at

if TYPE_CHECKING:
    from .plain import Plain

FUSED, WEARABLE = "fused with the wearable model", "the wearable model alone"
_NODE_OF = {**dict.fromkeys((Kind.ECG, Kind.BEATS, Kind.PULSE), "heart"), Kind.EDA: "gsr", Kind.EDA_CHANGE: "gsr"}
_SUSTAINED_S = 45
_GRAPHS = 64


def run_trials(
    recording: Recording, content: bytes, logistic: Plain | None, varied: bool = False, with_body: bool = False
) -> list[Trial]:
    """The modality's own, unsmoothed values, exactly as `replay` gives them. Unless `varied`, with every electrode."""
    model, trials = loaded(content), list[Trial]()
    task = Task(tuple(model.header.classes))
    conditions = list(_conditions(recording, task, varied))
    widest = conditions[0][1] - {quality.RECORDED}
    leading = conditions[with_body and bool(_further_nodes(recording))][0]
    for name, sensors, played in conditions:
        extractor = Keeping(Extractor(recording.seated))
        estimates, targets = _play(played, task, Engine([model], recording.person, {Modality.EEG: extractor}))
        if not (scored := np.flatnonzero(targets.any(1)).tolist()):
            continue
        said = said_in([estimates[at].modalities["eeg"] for at in scored], model.header)
        features, plain = extractor.features().rows(scored), None
        good = are_ok(features.signals)
        if logistic:
            plain = np.where(good[:, None], logistic.predict(features.values), np.nan)
        thorough, main = sensors >= widest and name.endswith("baseline"), name == leading
        graph = _mean_graph(model, features.rows(np.flatnonzero(good).tolist())) if main and good.any() else None
        rows = targets[scored], said, plain
        trials.append(Trial(recording.dataset, recording.person, name, task, *rows, sensors, thorough, main, graph))
    return trials + _control(trials[0]) if trials and len(task.classes) == 2 else trials


def _mean_graph(model: Model, features: Features) -> tuple[list[str], Floats]:
    names = [node for node in NODES if f"{node}_rest_recorded" in model.header.features]
    some = np.unique(np.linspace(0, len(features.signals) - 1, _GRAPHS).astype(int)).tolist()
    graphs: Floats = model.inspect(features.rows(some), "graph")
    present = graphs.any(2)
    means, kept = graphs.sum(0) / (present.T @ present.astype(float)).clip(1), np.flatnonzero(present.any(0))
    return np.array(names)[kept].tolist(), means[np.ix_(kept, kept)]


def _control(trial: Trial) -> list[Trial]:
    """The first class's later half, taken for the second class. A model that read the time would beat chance."""
    said = trial.said[trial.targets[:, 0] == 1]
    targets = np.eye(2)[(np.arange(len(said)) >= len(said) / 2).astype(int)]
    name = f"control: late against early {trial.task.classes[0]}"
    return [Trial(trial.dataset, trial.person, name, trial.task, targets, said)] * (len(said) > 1)


def run_fusion(recording: Recording, content: bytes, task: Task) -> list[Trial]:
    """The top-level, smoothed arousal of both models together, and the bundled wearable model's own beside it."""
    if len(task.classes) != 2 or list(task.axes) != ["arousal"] or not _further_nodes(recording):
        return []
    models = [loaded(content), Model(BUNDLED["wearable"], Device.CPU)]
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


def _conditions(recording: Recording, task: Task, every: bool) -> Iterator[tuple[str, frozenset[str], Recording]]:
    sites = {site for chunk in recording.chunks for site in variations.sites_in(chunk)}
    further, rng = _further_nodes(recording), np.random.default_rng(zlib.crc32(recording.name.encode()))
    setups = [(f"{len(sites)} electrodes", len(sites), True, recording)]
    for make, (count, reference) in variations.HEADSETS.items():
        montage, against = variations.MONTAGES[count], variations.REFERENCES[reference]
        if every and sites > set(montage):
            # So few electrodes are a headset's, so that is where their skill is measured.
            imitable = sites >= set(against)
            setups.append((f"{count} electrodes", count, not imitable, variations.at_sites(recording, montage)))
            if imitable:
                referred = variations.referred_to(variations.with_blinks_and_noise(recording, rng), against)
                setups.append((f"simulated {make}", count, True, variations.at_sites(referred, montage)))
    aroused = [span for span in recording.spans if span.label == task.classes[-1] and span.length_s >= _SUSTAINED_S]
    span = max(aroused, key=lambda span: span.length_s) if every and aroused and len(task.classes) == 2 else None
    for setup, count, skilled, varied in setups:
        runs = [(f"{baseline} baseline", whole) for baseline, whole in _baselines(varied)]
        if span and skilled:
            # Nothing shows whether a run started at rest, so this case counts in the skill without a baseline.
            runs.append((f"starting in {span.label}", excerpt(runs[-1][1], span.start_s, span.end_s)))
        for start, whole in runs:
            sensors = quality.sensors_of(count).union([quality.RECORDED] if whole.baseline else [])
            yield f"{setup}, {start}", sensors if skilled else frozenset(), variations.alone(whole)
            if further:
                name = f"{setup} and {' and '.join(further)}, {start}"
                yield name, sensors.union(further) if skilled else frozenset(), whole
    if span:
        alone = variations.alone(recording)
        yield f"{setups[0][0]}, after 20 minutes of {span.label}", frozenset(), prolonged(alone, span, 1200)
