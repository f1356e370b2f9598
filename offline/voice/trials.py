"""Plays one speaker's clips to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...devices.events import Event, Floats, SetBaseline, Tick
from ...models.engine import Engine
from ...models.estimate import EMOTIONS
from ...models.features import Features, Status
from ...models.modalities import Modality
from ...models.model import Model
from ...models.runtime import Device
from ...models.voice import quality
from ...models.voice.extractor import Extractor
from ..datasets import sessions
from ..labelled import blocks_of
from ..playing import Keeping, Played, said_in
from ..recording import Recording
from ..scoring import Trial
from ..tasks import Task
from .clips import Clip, Heard
from .elm import Singles
from .fitting import FURTHER

Plain = Callable[[Singles], Floats]
"""From windows' features to the classes and axes of logistic regression."""

ALONE, RUNNING, RECORDED = "one clip alone", "running baseline", "neutral baseline"
UNSEEN = "corpus never trained on"
_BASELINE_CLIPS = 5


class _Condition(NamedTuple):
    name: str
    baseline: Sequence[Clip]
    runs: Sequence[Sequence[Clip]]
    """Each is played to a fresh monitor, after the baseline."""
    noisy: bool = False
    by_window: bool = True

    def heard(self, clips: Sequence[Clip]) -> list[Heard]:
        return [clip.noisy if self.noisy and clip.noisy else clip.clean for clip in clips]


def _in_a_row(names: tuple[str, ...], clips: Sequence[Heard]) -> Played:
    """Clips' windows one after another, as with a pause of 3 s after each clip."""
    signals = [signal for clip in clips for signal in clip.signals]
    values = np.full((len(signals), len(names)), np.nan)
    values[[signal.status is Status.OK for signal in signals]] = np.vstack([clip.values for clip in clips])
    return Played(Features(np.arange(1.0, len(signals) + 1), names, values, signals))


def play(model: Model, baseline: Sequence[Heard], clips: Sequence[Heard], acted: bool = False) -> list[Floats]:
    """The modality's own, unsmoothed classes and axes, as `replay` gives them for each clip's windows that are ok."""
    header, everything = model.header, [*baseline, *clips]
    count = clips[0].values.shape[1]
    extractor = Keeping(Extractor(model, _in_a_row(tuple(header.features[:count]), everything)))
    seconds = np.cumsum([len(clip.signals) for clip in everything])
    events: list[Event] = [SetBaseline(0, float(seconds[len(baseline) - 1]))] if baseline else []
    events.append(Tick(np.arange(1.0, seconds[-1] + 1), 0.0))
    readings = [one.modalities["voice"] for one in Engine([model], "", {Modality.VOICE: extractor}).run(events)]
    everywhere = model.inspect(extractor.features(), "acted") if acted else said_in(readings, header)
    said = everywhere[[bool(one.classes) for one in readings]]
    return np.split(said, np.cumsum([len(clip.values) for clip in everything])[:-1])[len(baseline) :]


def run_trials(
    clips: Sequence[Clip], model_file: Path, plain: Plain | None, labels: Sequence[str], unseen: bool = False
) -> list[Trial]:
    """Of one speaker. `labels` are all that their corpus has."""
    model, dataset, person = Model(model_file, Device.CPU), clips[0].dataset, clips[0].person
    # A model that lacks an emotion gives it 0, and is scored on it all the same.
    task, given = Task(EMOTIONS), (*model.header.classes, *model.header.axes)
    widen = np.equal.outer(given, (*task.classes, *task.axes))
    if dataset != sessions.SOURCE.name:
        clips = [clips[int(at)] for at in np.random.default_rng(zlib.crc32(person.encode())).permutation(len(clips))]
    plains = {id(one): plain(one.values) for clip in clips for one in (clip.clean, clip.noisy) if one} if plain else {}
    trials: list[Trial] = []
    for condition in _conditions(clips, brief=unseen):
        played = [
            (task.classes.index(clip.label), heard, said)
            for run in condition.runs
            for clip, heard, said in zip(
                run,
                condition.heard(run),
                play(model, condition.heard(condition.baseline), condition.heard(run)),
                strict=True,
            )
            if clip.label in task.classes
        ]
        for unit, pick in (("clip", _fullest), ("window", _spoken))[: 1 + condition.by_window] if played else ():
            rows = [pick(heard, said) for _, heard, said in played]
            targets = np.eye(len(task.classes))[np.repeat([label for label, _, _ in played], list(map(len, rows)))]
            beside = np.vstack([pick(heard, plains[id(heard)]) for _, heard, _ in played]) @ widen if plain else None
            name = f"{f'{UNSEEN}, ' * unseen}{condition.name}, by {unit}"
            usual = unit == "window" and condition.name == RUNNING
            sensors = quality.SENSORS if usual else frozenset[str]()
            trials.append(Trial(dataset, person, name, task, targets, np.vstack(rows) @ widen, beside, sensors, usual))
    acted = list(model.header.voices.means if model.header.voices else ())
    if set(labels) & set(FURTHER) and set(labels) <= set(acted):
        trials.append(_as_published(clips, model, labels, acted))
    return trials


def as_recorded(recordings: Sequence[Recording], model: Model) -> list[Trial]:
    """Of sessions, with all that was said between their spans, and with their own baselines."""
    task = Task(tuple(model.header.classes))
    return [
        Trial(sessions.SOURCE.name, block.person, "as recorded", task, targets, block.said_by(model), thorough=True)
        for block in blocks_of(recordings, model)
        for targets in [np.eye(len(task.classes))[[task.classes.index(block.span.label)] * len(block.features.signals)]]
    ]


def _conditions(clips: Sequence[Clip], brief: bool) -> Iterator[_Condition]:
    neutral = [clip for clip in clips if clip.label == "neutral"]
    read = neutral[: min(_BASELINE_CLIPS, len(neutral) // 2)]
    rest = [clip for clip in clips if all(clip is not other for other in read)]
    for suffix in ("",) if brief or not clips[0].noisy else ("", ", noise at 10 dB"):
        yield _Condition(ALONE + suffix, (), [[clip] for clip in clips], bool(suffix))
        yield _Condition(RUNNING + suffix, (), [clips], bool(suffix))
        if read:
            yield _Condition(RECORDED + suffix, read, [rest], bool(suffix))
    runs = [[clip for clip in rest if clip.label == label] for label in sorted({clip.label for clip in rest})]
    yield _Condition(f"{RUNNING}, one emotion throughout", (), runs, by_window=False)
    if read and not brief:
        yield _Condition(f"{RECORDED}, one emotion throughout", read, runs, by_window=False)
        yield _Condition(f"{RECORDED}, then one clip", read, [[clip] for clip in rest], by_window=False)


def _as_published(clips: Sequence[Clip], model: Model, own: Sequence[str], acted: Sequence[str]) -> Trial:
    """The choice among the corpus's own classes, with calm or boredom, which is how others score it."""
    task, heard = Task(tuple(own)), [clip.clean for clip in clips]
    said = np.vstack([_fullest(*pair) for pair in zip(heard, play(model, (), heard, acted=True), strict=True)])
    targets = np.eye(len(own))[[own.index(clip.label) for clip in clips]]
    name = f"{RUNNING}, by clip, its own {len(own)} classes"
    return Trial(
        clips[0].dataset, clips[0].person, name, task, targets, task.with_axes(said[:, [*map(acted.index, own)]])
    )


def _fullest(heard: Heard, said: Floats) -> Floats:
    """The last of a clip's windows with the most speech, which for most clips is all of it: one row."""
    shares = [(signal.measures or {}).get("speech_share") for signal in heard.signals if signal.status is Status.OK]
    return said[None, -1 - np.argmax(np.array(shares[::-1], float))] if shares else np.full((1, said.shape[1]), np.nan)


def _spoken(heard: Heard, said: Floats) -> Floats:
    """Each window with speech. One of poor signal is an abstention, and so is a clip in which no speech was found."""
    poor = sum(signal.status is Status.POOR_SIGNAL for signal in heard.signals)
    return np.vstack((said, np.full((poor or int(not len(said)), said.shape[1]), np.nan)))
