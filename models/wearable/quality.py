"""Decides which sensors a window can use, and says why when none will do."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from ...devices.events import Floats, Kind
from ..features import Measures, Signal, Status
from .beats import SOURCES
from .sums import COLUMN, WINDOWS_S

SENSORS = ("beats", "pulse", "eda_change", "eda_level", "temperature", "motion")
WARM_UP_S = 22
_FEWEST_S = 15
_RHYTHMIC = 0.12
"""The cadence that 99% of seated minutes stay under, and nine in ten minutes of cycling exceed."""

NO_MEASURES: Measures = dict.fromkeys(("heart_rate_bpm", "rmssd_ms", "beat_source", "eda_us", "temperature_c"))
NO_SIGNAL = Signal(Status.NO_SIGNAL, "no heart or EDA samples are arriving; check that the device is on and in reach")
WARMING_UP = Signal(Status.WARMING_UP, "collecting enough signal; keep the device on")
_OFF_WRIST = Signal(Status.POOR_SIGNAL, "band is not touching the skin; put it on or tighten it")
_UNREADABLE = Signal(Status.POOR_SIGNAL, "samples are flat, saturated or not numbers; restart the band or its bridge")
_NO_BEATS = Signal(Status.POOR_SIGNAL, "no regular pulse; check that the band is on the skin, and rest the arm")
_NO_HEART = Signal(Status.POOR_SIGNAL, "no regular heartbeat; moisten the electrodes and tighten the strap")

_SETS = {
    flags: frozenset(sensor for sensor, flag in zip(SENSORS, flags, strict=True) if flag)
    for flags in product((False, True), repeat=len(SENSORS))
}
FLAGS = {sensors: np.array(flags) for flags, sensors in _SETS.items()}
"""For each set of sensors, which of SENSORS are in it."""


class _Totals(NamedTuple):
    """Each is a column's total over the last seconds: `strap_heard_3` is that of `strap_heard` over 3 s."""

    strap_heard_3: float
    strap_heard_60: float
    pulse_heard_3: float
    pulse_heard_10: float
    pulse_heard_20: float
    pulse_heard_60: float
    pulse_good_3: float
    pulse_good_20: float
    pulse_good_60: float
    wave_beats_3: float
    wave_beats_10: float
    wave_beats_60: float
    wave_interval_20: float
    wave_interval_60: float
    wave_step_squared_60: float
    from_ecg_3: float
    from_strap_3: float
    from_ecg_10: float
    from_strap_10: float
    beats_3: float
    beats_10: float
    beats_60: float
    interval_60: float
    step_squared_60: float
    eda_heard_3: float
    eda_heard_60: float
    no_contact_3: float
    no_contact_60: float
    eda_good_3: float
    eda_good_20: float
    eda_good_60: float
    varies_10: float
    varies_20: float
    jagged_20: float
    smooth_20: float
    level_good_3: float
    level_good_60: float
    level_3: float
    cold_3: float
    cold_60: float
    temperature_good_3: float
    temperature_good_20: float
    temperature_good_60: float
    temperature_3: float
    warming_20: float
    motion_good_3: float
    motion_good_60: float
    moving_20: float
    moving_60: float


_PICK = np.array(
    [
        WINDOWS_S.index(int(length_s)) * len(COLUMN) + COLUMN[column]
        for column, _, length_s in (name.rpartition("_") for name in _Totals._fields)
    ]
)


def assess(totals: Floats, cadence: Floats) -> list[Signal]:
    """One verdict for each window of `totals` (windows, WINDOWS_S, COLUMN)."""
    picked = totals.reshape(len(totals), -1).take(_PICK, 1).tolist()
    return [_assess(_Totals._make(row), rhythm) for row, rhythm in zip(picked, cadence.tolist(), strict=True)]


class _Band(NamedTuple):
    """Which of a worn band's sensors can be used."""

    beating: bool = False
    pulse: bool = False
    eda: bool = False
    level: bool = False
    temperature: bool = False
    motion: bool = False


def _assess(t: _Totals, cadence: float) -> Signal:
    band, fault = _band(t), None
    strap_fault = _strap_fault(t)
    if isinstance(band, Signal):
        if strap_fault:
            return strap_fault if band is NO_SIGNAL else band
        band, fault = _Band(), band.reason if band.status is Status.POOR_SIGNAL else None
    has_beats = band.pulse or not strap_fault
    shares = [min(1.0, t.interval_60 / 54) * has_beats] if t.strap_heard_60 or t.pulse_heard_60 else []
    shares += [t.eda_good_60 / 60 * band.eda] if t.eda_heard_60 else []
    measures = NO_MEASURES.copy()
    if has_beats and t.beats_10:
        measures["beat_source"] = _source(t)
    # An optical sensor can lock on to the rhythm of pedals or strides.
    if t.beats_60 and (not strap_fault or (band.beating and not cadence > _RHYTHMIC)):
        measures["heart_rate_bpm"] = round(60 * t.beats_60 / t.interval_60, 1)
        if t.interval_60 >= 0.6 * max(t.strap_heard_60, t.pulse_good_60):
            measures["rmssd_ms"] = round(1000 * math.sqrt(t.step_squared_60 / t.beats_60), 1)
    if band.level:
        measures["eda_us"] = round(t.level_3 / t.level_good_3, 3)
    if band.temperature:
        measures["temperature_c"] = round(t.temperature_3 / t.temperature_good_3, 2)
    return Signal(Status.OK, fault, sum(shares) / len(shares), _SETS[has_beats, *band[1:]], measures)


def _source(t: _Totals) -> str:
    """Where most of the latest beats came from."""
    ecg, strap, beats = (
        (t.from_ecg_3, t.from_strap_3, t.beats_3) if t.beats_3 else (t.from_ecg_10, t.from_strap_10, t.beats_10)
    )
    counts = {Kind.ECG: ecg, Kind.BEATS: strap, Kind.PULSE: beats - ecg - strap}
    return SOURCES[max(counts, key=counts.__getitem__)]


def _strap_fault(t: _Totals) -> Signal | None:
    """Why the beats from an ECG, a strap or a second band will not do on their own."""
    if not t.strap_heard_3:
        return NO_SIGNAL
    heard_s = max(t.strap_heard_60, t.pulse_good_60)
    if heard_s < WARM_UP_S:
        return WARMING_UP
    # A strap that is heard but gives no beats must not vouch for the band's wave.
    own = t.from_ecg_10 or t.from_strap_10 or t.beats_10 > t.wave_beats_10
    return None if own and t.beats_60 >= 10 and t.interval_60 >= 0.25 * heard_s else _NO_HEART


def _band(t: _Totals) -> _Band | Signal:
    """Judged by its own beats, so that a strap on the chest cannot pass off a band on the table as worn."""
    # When a sender dies, EDA outlasts the pulse by its longer lag, and an estimate from it alone would jump.
    dying = t.pulse_heard_10 and t.eda_heard_3 < 3
    if not (t.pulse_heard_3 or (t.eda_heard_3 and not dying)):
        return NO_SIGNAL
    if max(t.pulse_heard_60, t.eda_heard_60) < WARM_UP_S:
        return WARMING_UP

    has_wave = t.pulse_good_3 > 0 and t.pulse_good_60 >= _FEWEST_S
    has_eda = t.eda_good_3 > 0 and t.eda_good_60 >= _FEWEST_S and t.varies_20 > 0 and t.jagged_20 < 0.6 * t.eda_good_20
    has_level = has_eda and t.level_good_3 > 0 and t.level_good_60 >= _FEWEST_S
    has_temperature = t.temperature_good_3 > 0 and t.temperature_good_60 >= _FEWEST_S
    has_motion = t.motion_good_3 > 0 and t.motion_good_60 >= _FEWEST_S
    clean_share = t.wave_interval_60 / max(t.pulse_good_60, 1.0)
    # A band that has come off cools by degrees a minute, which skin does not.
    cold = t.cold_3 > 0 or t.warming_20 < -0.018 * max(t.temperature_good_20, 10.0)
    rmssd_ms = 1000 * math.sqrt(t.wave_step_squared_60 / max(t.wave_beats_60, 1.0))

    # Noise yields clean-looking beats for up to a tenth of a minute, and for more of a shorter stretch.
    beating = has_wave and clean_share >= 0.25 and t.wave_beats_60 >= 10 and t.wave_beats_10 > 0
    beating = beating and t.wave_interval_20 >= 0.15 * t.pulse_good_20
    if t.no_contact_3 or cold:
        beating = beating and t.wave_beats_3 > 0 and t.wave_interval_20 >= 0.5 * t.pulse_good_20
    if t.eda_heard_3 and not has_eda:
        # Flicker, or a buffer that is sent again and again, is more regular than any heart.
        beating = beating and not cold and rmssd_ms > 1
    # Without beats, EDA has to be alive on a band that is not cold, and something else has to speak for skin as well.
    level_us = t.level_3 / t.level_good_3 if has_level else math.nan
    conducting = has_eda and t.varies_10 > 0 and not cold and not level_us <= 0.05
    stays_warm = t.temperature_3 > 27 * t.temperature_good_3 and t.warming_20 > -0.008 * t.temperature_good_20
    on_skin = conducting and (
        t.smooth_20 > 0.3 * t.eda_good_20
        or (has_motion and t.moving_20 >= 2)
        or (clean_share >= 0.12 and t.wave_beats_10 > 0)
        or (has_level and (stays_warm or not has_wave))
    )
    if not (beating or on_skin):
        return _why_not(t, cold)
    if has_eda and max(t.no_contact_60, t.cold_60) >= _FEWEST_S and clean_share < 0.25:
        # The band has only just been put on, and the window still holds its time on the table.
        return WARMING_UP

    # A wave without beats tells of a moving arm. On a still one it tells of a covered sensor, and is left out.
    has_pulse = has_wave and (beating or clean_share >= 0.12 or (has_motion and t.moving_60 >= 10))
    return _Band(beating, has_pulse, has_eda, has_level, has_temperature, has_motion)


def _why_not(t: _Totals, cold: bool) -> Signal:
    if t.no_contact_3 or (cold and t.pulse_good_3):
        return _OFF_WRIST
    readable = t.pulse_good_3
    resumed = 0 < t.pulse_heard_20 < 20 and (t.pulse_good_60 >= _FEWEST_S or readable)
    just_put_on = t.no_contact_60 and t.varies_10 and t.eda_good_60 < _FEWEST_S
    return WARMING_UP if resumed or just_put_on else _NO_BEATS if readable else _UNREADABLE
