"""Plays one speaker's clips to a model under each condition that a card reports, and keeps what came out."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...devices.events import Event, Floats, SetBaseline, Tick
from ...models.engine import Engine
from ...models.estimate import EMOTIONS
from ...models.features import Features, Status
from ...models.modalities import Modality
from ...models.model import Model
from ...models.voice import quality
from ...models.voice.extractor import Extractor
from ..datasets import sessions
from ..graph import loaded
from ..labelled import blocks_of
from ..playing import Keeping, Played, are_ok, said_in
from ..pool import AS_RECORDED, Trial
from ..questions import CORPUS
from ..recipes import Plan
from ..recording import Recording
from ..tasks import Task
from .clips import Clip, Heard
from .fitting import FURTHER
from .plain import Plain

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
    values[are_ok(signals)] = np.vstack([clip.values for clip in clips])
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
    clips: Sequence[Clip], content: bytes, plain: Plain | None, labels: Sequence[str], plan: Plan, unseen: bool = False
) -> list[Trial]:
    """Of one speaker. `labels` are all that their corpus has."""
    model, dataset, person = loaded(content), clips[0].dataset, clips[0].person
    # A model that lacks an emotion gives it 0, and is scored on it all the same.
    task = Task(EMOTIONS)
    widened = partial(task.widened, classes=model.header.classes, axes=model.header.axes)
    if dataset != sessions.SOURCE.name:
        clips = [clips[int(at)] for at in np.random.default_rng(zlib.crc32(person.encode())).permutation(len(clips))]
    heards = [one for clip in clips for one in (clip.clean, plan.variations and clip.noisy) if one]
    plains = {id(one): plain.emotions(one.values) for one in heards} if plain else {}
    trials: list[Trial] = []
    for condition in _conditions(clips, plan.variations, brief=unseen):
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
        for unit, pick in (("clip", fullest), ("window", _spoken))[: 1 + condition.by_window] if played else ():
            rows = [pick(heard, said) for _, heard, said in played]
            targets = np.eye(len(task.classes))[np.repeat([label for label, _, _ in played], list(map(len, rows)))]
            beside = widened(np.vstack([pick(heard, plains[id(heard)]) for _, heard, _ in played])) if plain else None
            name = f"{f'{UNSEEN}, ' * unseen}{condition.name}, by {unit}"
            usual = unit == "window" and condition.name == RUNNING
            sensors = quality.SENSORS if usual else frozenset[str]()
            # A session has no clips but those that were cut from it.
            main = name == f"{RUNNING}, by {'window' if dataset == sessions.SOURCE.name else 'clip'}"
            said, main = widened(np.vstack(rows)), main and plan.task != CORPUS
            trials.append(Trial(dataset, person, name, task, targets, said, beside, sensors, usual, main))
    acted = list(model.header.voices.means if model.header.voices else ())
    if not unseen and (plan.task == CORPUS or ({*labels} & {*FURTHER} and {*labels} <= {*acted})):
        trials.append(replace(_as_published(clips, model, plain, labels, acted), main=plan.task == CORPUS))
    return trials


def as_recorded(recordings: Sequence[Recording], model: Model) -> list[Trial]:
    """Of sessions, with all that was said between their spans, and with their own baselines."""
    task, trials = Task(EMOTIONS), list[Trial]()
    for block in blocks_of(recordings, model):
        said = task.widened(block.said_by(model), model.header.classes, model.header.axes)
        targets = np.eye(len(EMOTIONS))[[EMOTIONS.index(block.span.label)] * len(said)]
        trials.append(
            Trial(sessions.SOURCE.name, block.person, AS_RECORDED, task, targets, said, thorough=True, main=True)
        )
    return trials


def _conditions(clips: Sequence[Clip], every: bool, brief: bool) -> Iterator[_Condition]:
    neutral = [clip for clip in clips if clip.label == "neutral"]
    read = neutral[: min(_BASELINE_CLIPS, len(neutral) // 2)]
    rest = [clip for clip in clips if all(clip is not other for other in read)]
    for suffix in ("",) if brief or not (every and clips[0].noisy) else ("", ", noise at 10 dB"):
        yield _Condition(ALONE + suffix, (), [[clip] for clip in clips], bool(suffix))
        yield _Condition(RUNNING + suffix, (), [clips], bool(suffix))
        if read:
            yield _Condition(RECORDED + suffix, read, [rest], bool(suffix))
    if not every:
        return
    runs = [[clip for clip in rest if clip.label == label] for label in sorted({clip.label for clip in rest})]
    yield _Condition(f"{RUNNING}, one emotion throughout", (), runs, by_window=False)
    if read and not brief:
        yield _Condition(f"{RECORDED}, one emotion throughout", read, runs, by_window=False)
        yield _Condition(f"{RECORDED}, then one clip", read, [[clip] for clip in rest], by_window=False)


def _as_published(
    clips: Sequence[Clip], model: Model, plain: Plain | None, own: Sequence[str], acted: Sequence[str]
) -> Trial:
    """The choice among the corpus's own classes, with calm or boredom, which is how others score it."""
    task, heard = Task((*EMOTIONS, *FURTHER), {}), [clip.clean for clip in clips]

    def among_own(said: Sequence[Floats]) -> Floats:
        rows = np.vstack([fullest(*pair) for pair in zip(heard, said, strict=True)])
        chosen = task.widened(rows, acted, ()) * np.isin(task.classes, own)
        return chosen / chosen.sum(1, keepdims=True).clip(1e-300)

    said = among_own(play(model, (), heard, acted=True))
    beside = among_own([plain.acted(one.values) for one in heard]) if plain else None
    targets = np.eye(len(task.classes))[[task.classes.index(clip.label) for clip in clips]]
    name = f"{RUNNING}, by clip, its own {len(own)} classes"
    return Trial(clips[0].dataset, clips[0].person, name, task, targets, said, beside)


def fullest(heard: Heard, said: NDArray[Any]) -> Floats:
    """The last of a clip's windows with the most speech, which for most clips is all of it: one row."""
    shares = [(signal.measures or {}).get("speech_share") for signal in heard.signals if signal.status is Status.OK]
    return said[None, -1 - np.argmax(np.array(shares[::-1], float))] if shares else np.full((1, said.shape[1]), np.nan)


def _spoken(heard: Heard, said: Floats) -> Floats:
    """Each window with speech. One of poor signal is an abstention, and so is a clip in which no speech was found."""
    poor = sum(signal.status is Status.POOR_SIGNAL for signal in heard.signals)
    return np.vstack((said, np.full((poor or int(not len(said)), said.shape[1]), np.nan)))
