"""What the speech corpora share: one short file for each utterance, with speaker and emotion in its name."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...devices.audio import RATE_HZ
from ...devices.errors import MonitorError
from ...devices.events import Chunk
from ...devices.formats import sound
from ...devices.formats.recorded import Hints
from ...models.card import Source
from ..recording import Recording, Span

_SUFFIXES = (".wav", ".flac", ".opus", ".ogg")
"""Where a clip is there in several forms, the first is taken."""
_LONGEST_S = 60
_TIMES = np.arange(_LONGEST_S * RATE_HZ) / RATE_HZ


def load(root: Path, source: Source, name: str, meaning: Callable[[re.Match[str]], tuple[str, str]]) -> list[Recording]:
    """A recording for each clip below `root` whose stem matches `name`. `meaning` gives its speaker and label."""
    pattern = re.compile(name, re.IGNORECASE)
    found = [path for path in root.rglob("*") if path.suffix.lower() in _SUFFIXES and pattern.fullmatch(path.stem)]
    recordings: dict[str, Recording] = {}
    for path in sorted(found, key=lambda path: (path.stem, _SUFFIXES.index(path.suffix.lower()), path)):
        if path.stem not in recordings and (match := pattern.fullmatch(path.stem)):
            speaker, label = meaning(match)
            chunk = _read(path)
            span = Span(0.0, len(chunk.times) / RATE_HZ, label)
            person, clip = f"{source.name}/{speaker}", f"{source.name}/{path.stem}"
            recordings[path.stem] = Recording(source.name, person, clip, (chunk,), (span,))
    return list(recordings.values())


def _read(path: Path) -> Chunk:
    """With float32 values and shared times, or the four corpora would take 8 GB."""
    if path.stat().st_size < 200 and path.read_bytes().startswith(b"version https://git-lfs"):
        raise MonitorError(f"{path} is a Git LFS pointer, not sound. In that repository, run: git lfs pull")
    blocks: list[Any] = []
    for event in sound.load(path, b"", Hints()).events:
        if isinstance(event, Chunk):
            blocks.append(event.values.astype(np.float32))
            if event.times[-1] > _TIMES[-1]:
                raise MonitorError(f"{path} is longer than {_LONGEST_S} s, so it is not the published clip. Remove it.")
    if not blocks:
        raise MonitorError(f"{path} holds no sound. Download it again, or remove it.")
    values = np.concatenate(blocks)
    return Chunk(sound.STREAM, _TIMES[: len(values)], values)
