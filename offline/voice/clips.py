"""Each clip's windows, from the code that also runs live. They are computed once, and serve every fold."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...devices import audio
from ...devices.events import Chunk, Floats
from ...models.features import Signal, Status
from ...models.voice.hearing import WINDOW_S, Hearing
from ...models.voice.opening import FRONT_ENDS
from ...models.voice.quality import judge
from ...models.voice.windows import FrontEnd, Windows
from .. import jobs
from ..playing import are_ok
from ..recording import Recording
from . import variations
from .front_ends import Packed

_STREAM = audio.stream("clip")
_AT_ONCE, _CLIP_WINDOWS = 100, 4


@dataclass(frozen=True)
class Heard:
    """A window for each second that `replay` would tick."""

    signals: list[Signal]
    values: NDArray[np.float32]
    """Of the windows that are ok: (windows, the front end's names)."""


@dataclass(frozen=True)
class Clip:
    dataset: str
    person: str
    label: str
    clean: Heard
    noisy: Heard | None
    """For scoring variations only. A session has none."""
    varied: NDArray[np.float32]
    """For training only: at most one window."""


def hear(
    recordings: Sequence[Recording], front_end: str, folder: Path | None, seed: int | None, noisy: bool = False
) -> list[Clip]:
    """Without a `seed`, they are for scoring alone. With `noisy`, each is heard in noise too."""
    clips = [clip for recording in recordings for clip in _of_session(recording, FRONT_ENDS[front_end])]
    if not (recordings := [recording for recording in recordings if not recording.heard]):
        return clips
    arguments: list[tuple[object, ...]] = []
    for _, group in groupby(sorted(recordings, key=lambda one: one.person), key=lambda one: one.person):
        # A babble of the speaker's own voice lets nobody else into their windows.
        own = list(group)
        arguments += [(own[first : first + _AT_ONCE], front_end, seed, noisy) for first in range(0, len(own), _AT_ONCE)]
    heard = jobs.run("Listening", _hear_some, arguments, cached=True, beside=(Packed.of(front_end, folder),))
    return clips + [clip for some in heard for clip in some]


def _of_session(recording: Recording, names: tuple[str, ...]) -> Iterator[Clip]:
    """The windows with speech that lie inside a span, a few to a clip."""
    if heard := recording.heard:
        position = {name: at for at, name in enumerate(heard.names)}
        columns = [position[name] for name in names]
        spoken = np.array([signal.status in (Status.OK, Status.POOR_SIGNAL) for signal in heard.signals])
        for span in recording.spans:
            rows = np.flatnonzero(
                spoken & (heard.elapsed_s >= span.start_s + WINDOW_S) & (heard.elapsed_s <= span.end_s)
            )
            for first in range(0, len(rows), _CLIP_WINDOWS):
                some = heard.rows(rows[first : first + _CLIP_WINDOWS].tolist())
                values = some.values[are_ok(some.signals)][:, columns]
                clean = Heard(some.signals, values.astype(np.float32))
                yield Clip(recording.dataset, recording.person, span.label, clean, None, clean.values[:0])


def _hear_some(recordings: Sequence[Recording], name: str, seed: int | None, noisy: bool, packed: Packed) -> list[Clip]:
    assert packed.name == name
    front_end, clips = packed.open(), list[Clip]()
    sounds = [recording.chunks[0].values[:, 0].astype(float) for recording in recordings]
    labels = [recording.spans[0].label for recording in recordings]
    for recording, samples, label in zip(recordings, sounds, labels, strict=True):
        own_seed = zlib.crc32(recording.name.encode())
        varied = np.empty((0, len(front_end.names)), np.float32)
        if seed is not None:
            rng = np.random.default_rng([seed, own_seed, 1])
            alike = [sound for sound, other in zip(sounds, labels, strict=True) if other == label]
            varied = _one_window(variations.varied(samples, alike, sounds, rng), front_end, rng)
        in_noise = None
        if noisy:
            in_noise = _windows(variations.with_test_noise(samples, np.random.default_rng(own_seed)), front_end)
        clips.append(Clip(recording.dataset, recording.person, label, _windows(samples, front_end), in_noise, varied))
    return clips


def _seconds(samples: Floats) -> range:
    return range(1, (len(samples) - 1) // audio.RATE_HZ + 2)


def _windows(samples: Floats, front_end: FrontEnd) -> Heard:
    windows = Windows(front_end)
    windows.push(Chunk.regular(_STREAM, 0.0, samples))
    features = windows.at(0.0, _seconds(samples))
    return Heard(features.signals, features.values[are_ok(features.signals)].astype(np.float32))


def _one_window(samples: Floats, front_end: FrontEnd, rng: np.random.Generator) -> NDArray[np.float32]:
    """Those with more speech are more likely to be taken."""
    hearing = Hearing()
    hearing.push(Chunk.regular(_STREAM, 0.0, samples))
    judged = (judge(hearing.window(second), second, None)[1] for second in _seconds(samples))
    spoken = [speech for speech in judged if speech is not None]
    if not spoken:
        return np.empty((0, len(front_end.names)), np.float32)
    odds = np.array([len(speech) for speech in spoken], float) ** 2
    return front_end(spoken[rng.choice(len(spoken), p=odds / odds.sum())])[None]
