"""DREAMER: 23 people watch 18 film clips, each after a minute of a neutral one, and rate them."""

from pathlib import Path
from typing import Any

import numpy as np

from ...devices.errors import MonitorError
from ...devices.events import Kind, Stream
from ...models.card import Source
from ..recording import Recording
from . import videos

SOURCE = Source(
    name="dreamer",
    credit="Katsigiannis and Ramzan, IEEE J. Biomedical and Health Informatics 22(1), 2018",
    terms="its licence agreement",
    commercial=False,
)
LAYOUT = "DREAMER.mat"

_EEG = Stream(Kind.EEG, videos.RATE_HZ, "Emotiv", videos.EPOC)
_ECG = Stream(Kind.ECG, 256.0, "Shimmer")
_SCORED_S = 60.0
"""The end of each clip, as its authors took: the emotion needs time to develop."""


def load(root: Path) -> list[Recording]:
    files = videos.one_each([file for file in root.rglob("*.mat") if file.stem.upper() == "DREAMER"])
    if not files:
        return []
    (content,) = videos.variables(files[0], "DREAMER")
    try:
        people: Any = [content["Data"]] if isinstance(content["Data"], dict) else content["Data"]
        return [one for number, person in enumerate(people, 1) for one in _person(person, f"{number:02}", files[0])]
    except (KeyError, IndexError, TypeError) as error:
        raise MonitorError(
            f"{files[0]} is not laid out as published: DREAMER.Data has, for each person, EEG and ECG with baseline "
            f"and stimuli, ScoreValence and ScoreArousal. ({error})"
        ) from error


def _person(person: Any, name: str, file: Path) -> list[Recording]:
    count = len(person["EEG"]["stimuli"])
    scores = (
        videos.table(person[key], (count,), f"{file}: {key} of person {name}")
        for key in ("ScoreValence", "ScoreArousal")
    )
    trials: list[videos.Trial] = []
    rest_s = None
    for at, (valence, arousal) in enumerate(np.column_stack(list(scores)).tolist()):
        for part in ("baseline", "stimuli"):
            what = f"{part.capitalize()} {at + 1} of person {name} in {file}"
            if not videos.has_signal(person["EEG"][part][at], what):
                continue
            eeg = videos.table(person["EEG"][part][at], (None, len(videos.EPOC)), f"{what}: EEG")
            ecg, end_s = videos.table(person["ECG"][part][at], (None, 2), f"{what}: ECG"), len(eeg) / videos.RATE_HZ
            rest_s = end_s if part == "baseline" and not trials else rest_s
            start_s = max(0.0, end_s - _SCORED_S)
            spans = videos.rated(start_s, end_s, valence, arousal, (1, 5), what) if part == "stimuli" else []
            trials.append(videos.Trial({_EEG: eeg, _ECG: ecg[:, 0]}, spans))
    return videos.joined(SOURCE, name, trials, rest_s)
