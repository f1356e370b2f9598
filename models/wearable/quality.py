"""Decides which sensors a window can use, and says why when none will do."""

import math
from itertools import product

import numpy as np

from ...devices.events import Floats
from ..features import Signal, Status
from .sums import COLUMN

SENSORS = ("beats", "pulse", "eda_change", "eda_level", "temperature", "motion")
WARM_UP_S = 22
_FEWEST_S = 15

NO_MEASURES: dict[str, float | None] = dict.fromkeys(("heart_rate_bpm", "rmssd_ms", "eda_us", "temperature_c"))
NO_SIGNAL = Signal(Status.NO_SIGNAL, "no pulse or EDA samples are arriving; check that the band is on and in reach")
WARMING_UP = Signal(Status.WARMING_UP, "collecting enough signal; keep the band on")
_OFF_WRIST = Signal(Status.POOR_SIGNAL, "band is not touching the skin; put it on or tighten it")
_UNREADABLE = Signal(Status.POOR_SIGNAL, "samples are flat, saturated or not numbers; restart the band or its bridge")
_NO_BEATS = Signal(Status.POOR_SIGNAL, "no regular pulse; check that the band is on the skin, and rest the arm")

_NEEDED = np.array(
    [
        COLUMN[name]
        for name in (
            *("strap_heard", "pulse_heard", "eda_heard", "pulse_good", "eda_good", "level_good", "temperature_good"),
            *("motion_good", "interval", "beats", "step_squared", "no_contact", "varies", "smooth", "moving"),
            *("level", "temperature"),
        )
    ]
)


def assess(totals: Floats) -> list[Signal]:
    """One verdict for each window of `totals` (windows, WINDOWS_S, COLUMN)."""
    return [_assess(*window) for window in totals[:, :3].transpose(0, 2, 1).take(_NEEDED, 1).tolist()]


def _assess(
    strap_heard: list[float],
    pulse_heard: list[float],
    eda_heard: list[float],
    pulse_good: list[float],
    eda_good: list[float],
    level_good: list[float],
    temperature_good: list[float],
    motion_good: list[float],
    clean_s: list[float],
    beats: list[float],
    step_squared: list[float],
    no_contact: list[float],
    varies: list[float],
    smooth: list[float],
    moving: list[float],
    level: list[float],
    temperature: list[float],
) -> Signal:
    """Each argument is that column's total over the last 3, 20 and 60 s."""
    if not (strap_heard[0] or pulse_heard[0] or eda_heard[0]):
        return NO_SIGNAL
    if max(strap_heard[2], pulse_heard[2], eda_heard[2]) < WARM_UP_S:
        return WARMING_UP

    has_wave, has_strap, has_motion = _live(pulse_good), _live(strap_heard), _live(motion_good)
    has_eda = _live(eda_good) and varies[1] > 0
    has_level = has_eda and _live(level_good)
    heart = strap_heard if has_strap else pulse_good
    # Noise yields clean-looking beats for up to a tenth of a minute, and for more of a shorter stretch.
    clean_share = clean_s[2] / max(heart[2], 1.0)
    recent_share = clean_s[1] / max(heart[1], 1.0)
    beating = (has_wave or has_strap) and clean_share >= 0.25 and recent_share >= (0.5 if no_contact[0] else 0.15)
    beating = beating and beats[2] >= 10 and (beats[0] > 0 or not no_contact[0])
    in_motion = has_motion and moving[1] >= 2
    # Without beats, conductance has to show that skin is there: by its level, its slow waves, or a wrist that moves.
    on_skin = has_eda and (
        (has_level and level[0] > 0.05 * level_good[0]) or smooth[1] > 0.3 * eda_good[1] or in_motion
    )
    if not (beating or on_skin):
        if no_contact[0]:
            return _OFF_WRIST
        if max(strap_heard[1], pulse_heard[1], eda_heard[1]) < 20 and not (has_wave or has_strap or has_eda):
            return WARMING_UP if pulse_good[0] or eda_good[0] or strap_heard[0] else _UNREADABLE
        if varies[0] and eda_good[1] == eda_good[2] < _FEWEST_S and no_contact[2]:
            return WARMING_UP
        return _NO_BEATS if pulse_good[0] or strap_heard[0] else _UNREADABLE
    if has_eda and no_contact[2] >= _FEWEST_S and clean_share < 0.25:
        # The band has only just been put on, and the window still holds its time on the table.
        return WARMING_UP

    # A wave without beats tells of a moving arm. On a still one it tells of a covered sensor, and is left out.
    has_pulse = has_wave and (beating or clean_share >= 0.12 or (has_motion and moving[2] >= 3))
    has_beats = has_pulse or (has_strap and beating)
    has_temperature = _live(temperature_good)
    usable = (has_beats, has_pulse, has_eda, has_level, has_temperature, has_motion)
    shares = [min(1.0, clean_s[2] / 54) * has_beats] if strap_heard[2] or pulse_heard[2] else []
    shares += [eda_good[2] / 60 * has_eda] if eda_heard[2] else []
    measures = {
        "heart_rate_bpm": round(60 * beats[2] / clean_s[2], 1) if has_beats and clean_share >= 0.25 else None,
        "rmssd_ms": round(1000 * math.sqrt(step_squared[2] / beats[2]), 1)
        if has_beats and clean_share >= 0.6
        else None,
        "eda_us": round(level[0] / level_good[0], 3) if has_level else None,
        "temperature_c": round(temperature[0] / temperature_good[0], 2) if has_temperature else None,
    }
    return Signal(Status.OK, None, sum(shares) / len(shares), _SETS[usable], measures)


def _live(seconds: list[float]) -> bool:
    return seconds[0] > 0 and seconds[2] >= _FEWEST_S


_SETS = {
    flags: frozenset(sensor for sensor, flag in zip(SENSORS, flags, strict=True) if flag)
    for flags in product((False, True), repeat=len(SENSORS))
}
FLAGS = {sensors: np.array(flags) for flags, sensors in _SETS.items()}
"""For each set of sensors, which of SENSORS are in it."""
