"""Reads the audio files that libsndfile does (WAV, FLAC, Ogg, Opus, MP3, AIFF, ...), a few seconds at a time."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import audio
from ..errors import MonitorError
from ..events import Chunk, Kind
from ..limits import MAX_SOUND_HZ, MIN_SOUND_HZ
from .recorded import Clock, Hints, Recorded

log = logging.getLogger(__name__)

STREAM = audio.stream("audio file")
_BLOCK_SAMPLES = 2**17
_LOUDEST = 2.0**32
"""Files of floats may keep the scale of whole numbers."""
_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"caff", b".snd", b"NIST", b"ID3")
_MP3_FRAMES = (b"\xff\xfb", b"\xff\xfa", b"\xff\xf3", b"\xff\xf2", b"\xff\xe3", b"\xff\xe2")


def recognises(path: Path, head: bytes) -> bool:
    return head.startswith(_MAGIC + _MP3_FRAMES) and b"\0" in head


def load(path: Path, head: bytes, hints: Hints) -> Recorded:
    return Recorded(frozenset({Kind.AUDIO}), Clock.NONE, _chunks(path))


def _chunks(path: Path) -> Iterator[Chunk]:
    import soundfile

    done = 0
    try:
        file: Any = soundfile.SoundFile(path)
        with file:
            if not MIN_SOUND_HZ <= file.samplerate <= MAX_SOUND_HZ:
                raise MonitorError(
                    f"{path} has {file.samplerate} samples a second, and speech is read from {MIN_SOUND_HZ} to "
                    f"{MAX_SOUND_HZ}. Use the original recording."
                )
            converter, frames, last = audio.Converter(file.samplerate), _BLOCK_SAMPLES // file.channels, False
            while not last:
                block = file.read(frames, "float32", always_2d=True)
                last = len(block) < frames
                # One value that is no number would spread through the resampler's filter.
                if not (sound := np.abs(block) < _LOUDEST).all():
                    block[~sound] = 0
                # Channels that lie apart in memory are mixed much faster.
                values = converter.convert(np.asfortranarray(block), last)
                if len(values):
                    yield Chunk(STREAM, np.arange(done, done + len(values), dtype=np.float64) / audio.RATE_HZ, values)
                    done += len(values)
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        if not done:
            raise MonitorError(f"{path} cannot be read as sound ({cause}). Save it as WAV or FLAC.") from error
        log.warning("%s is damaged after %.1f s (%s), and ends there.", path, done / audio.RATE_HZ, cause)
