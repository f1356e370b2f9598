"""Decides whether a window holds speech that can be judged, and cuts that speech out."""

import math

import numpy as np

from ...devices.events import Bools
from ..features import Measures, Signal, Status
from .hearing import FRAME_S, WINDOW_S, Frames
from .spectra import Sound

SENSORS = frozenset({"speech"})
NO_MEASURES: Measures = {"level_db": None, "snr_db": None, "speech_share": None, "baseline": None}

_SPEECH_FROM = 0.25
"""The detector's probability. It is unsure of screams, and gives tones and noise 0.02 at most."""
_LEAST_SPEECH_S, _AMPLE_SPEECH_S = 0.35, 1.5
_MARGIN_FRAMES, _PHRASE_FRAMES = 12, 4
"""Kept on either side of speech, for onsets, breaths and short pauses; and what still belongs to the same phrase."""
_MOST_CLIPPED, _MOST_TORN = 0.025, 0.25
_LEVELS = 32
_PILES = np.array([np.repeat((0, -1, 1, 0), (top - 8, 4, 4, _LEVELS - top)) for top in range(14, _LEVELS + 1)]).T
"""Each column sets four neighbouring levels against the four below them."""
_CLEAR_SNR_DB = 20.0

_NO_SIGNAL = Signal(Status.NO_SIGNAL, "no sound is arriving; check that the microphone is connected")
_MUTED = "there is only digital silence; if someone is talking, unmute the microphone and allow access to it"
_NOBODY = "nobody is speaking"
_BELOW_GATE = "speech is quieter than voice_gate_db; come closer to the microphone, or lower the gate"
_CLIPPED = "the sound is clipped; lower the microphone's gain, or move away from it"
_TORN = "many samples are missing; check the microphone's connection and the computer's load"


def judge(frames: Frames, end: float, gate_db: float | None) -> tuple[Signal, Sound | None]:
    """The state of the window that ends at `end`, and its speech, without offset and with a mean square of 1.

    Speech must reach into the window's last second: what is older has been judged.
    """
    fresh = frames.ends >= end - 1
    if not fresh.any():
        return _NO_SIGNAL, None
    audible = (frames.speech > _SPEECH_FROM) & (frames.powers > 0)
    spoken = audible if gate_db is None else _above(gate_db, audible, frames)
    measures = _measures(frames, spoken if _suffices(spoken, fresh) else audible)
    if not _suffices(spoken, fresh):
        reason = _BELOW_GATE if _suffices(audible, fresh) else _NOBODY if frames.peaks[fresh].any() else _MUTED
        return Signal(Status.NO_SPEECH, reason, measures=measures), None
    speech = frames.samples[spoken].ravel()
    offset = speech.mean()
    clipped, torn = clipped_share(speech - offset), (frames.lasts_s[spoken] > 1.1 * FRAME_S).mean()
    if clipped > _MOST_CLIPPED or torn > _MOST_TORN:
        return Signal(Status.POOR_SIGNAL, _TORN if torn > _MOST_TORN else _CLIPPED, measures=measures), None
    level_db, snr_db = _levels_db(frames, spoken)
    quality = (
        min(1.0, spoken.sum() * FRAME_S / _AMPLE_SPEECH_S)
        * min(1.0, max(0.3, snr_db / _CLEAR_SNR_DB))
        * min(1.0, 1.5 - clipped / _MOST_CLIPPED)
        * (1 - torn)
    )
    kept = _widened(spoken, _MARGIN_FRAMES) & ~(audible & ~spoken)
    samples = (frames.samples[kept].ravel() - offset) * np.float32(10 ** (-level_db / 20))
    return Signal(Status.OK, None, float(quality), SENSORS, measures), samples


def clipped_share(samples: Sound) -> float:
    """The share of samples that pile up near the extremes. In sound speech, each level is rarer than the one below.

    Full scale says nothing once the sound has been mixed down, and resampling ripples the flat tops by up to a half.
    """
    some = samples[::3]
    levels = (some * (_LEVELS / np.abs(some).max() * 0.999) + _LEVELS).astype(np.intp)
    counts = np.bincount(levels, minlength=2 * _LEVELS)
    by_side = np.vstack((counts[_LEVELS:], counts[_LEVELS - 1 :: -1]))
    return float((by_side @ _PILES).max(1).clip(0).sum() / len(some))


def _suffices(spoken: Bools, fresh: Bools) -> bool:
    return bool(spoken.sum() * FRAME_S >= _LEAST_SPEECH_S and spoken[fresh].any())


def _widened(spoken: Bools, by: int) -> Bools:
    return np.convolve(spoken, np.ones(2 * by + 1))[by:-by] > 0


def _above(gate_db: float, audible: Bools, frames: Frames) -> Bools:
    """Each phrase passes or fails as a whole, so that the soft sounds inside a loud one stay."""
    phrases = np.cumsum(~_widened(audible, _PHRASE_FRAMES))
    energies, lengths = np.bincount(phrases, frames.powers * audible), np.bincount(phrases, audible)
    return audible & (energies >= lengths * 10 ** (gate_db / 10))[phrases]


def _levels_db(frames: Frames, spoken: Bools) -> tuple[float, float]:
    """Of the speech against full scale, and against the quietest tenth of the window."""
    power, floor = float(frames.powers[spoken].mean()), float(np.sort(frames.powers)[len(spoken) // 10])
    return 10 * math.log10(power), 10 * math.log10(power / max(floor, power * 1e-6))


def _measures(frames: Frames, spoken: Bools) -> Measures:
    measures = NO_MEASURES | {"speech_share": round(min(1.0, int(spoken.sum()) * FRAME_S / WINDOW_S), 2)}
    if spoken.sum() * FRAME_S >= _LEAST_SPEECH_S:
        measures["level_db"], measures["snr_db"] = (round(level, 1) for level in _levels_db(frames, spoken))
    return measures
