"""Skin conductance and skin temperature, second by second."""

import math

from ...devices.e4 import EDA_STEP_US
from ...devices.events import Floats

CONTACT_US, SATURATED_US = 0.01, 90.0
COLDEST_C, HOTTEST_C = 20.0, 42.0
_ROOM_C = 26.0
_SETTLE_S = 3


class Conductance:
    """Tonic level and phasic change. Changes are counted in the sensor's smallest steps.

    An uncalibrated stream brings changes only, and fills none of the columns that need µS.
    """

    COLUMNS = {  # noqa: RUF012
        "eda_heard": "eda_heard",
        "no_contact": "eda_heard",
        **dict.fromkeys(("eda_good", "height", "height_squared", "change", "travel", "log_travel"), "eda_good"),
        **dict.fromkeys(("varies", "jagged", "rising", "sign", "smooth"), "eda_good"),
        **dict.fromkeys(("level_good", "level", "log_level", "growth", "log_rise", "log_fall"), "level_good"),
    }
    RATE_HZ = 4
    LAG_S = 2.0

    def __init__(self, calibrated: bool) -> None:
        self._calibrated = calibrated
        self._last = 0.0
        self._height = math.nan
        self._settled_s = 0

    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 1)."""
        return [self._row(second, heard) for second, heard in zip(samples[:, :, 0].tolist(), whole, strict=True)]

    def _row(self, second: list[float], heard: bool) -> list[float]:
        a, b, c, d = second
        level_us = (a + b + c + d) / 4
        if self._calibrated:
            plausible = min(second) > CONTACT_US and level_us < SATURATED_US
            a, b, c, d = a / EDA_STEP_US, b / EDA_STEP_US, c / EDA_STEP_US, d / EDA_STEP_US
        else:
            plausible = abs(a) + abs(b) + abs(c) + abs(d) < 1e5
            start = self._last
            a, b, c, d = start + a, start + a + b, start + a + b + c, start + a + b + c + d
        height = (a + b + c + d) / 4
        change = height - self._height
        path = abs(a - self._last) + abs(b - a) + abs(c - b) + abs(d - c)
        if plausible:
            self._last, self._height = d, height
        # Skin dries slowly: a faster fall is an electrode that lifts, and what follows is it coming down again.
        lifted = self._calibrated and change < -0.1 * height - 15
        self._settled_s = self._settled_s + 1 if plausible and not lifted else 0
        row = [float(heard), float(self._calibrated and level_us <= CONTACT_US)]
        if self._settled_s <= _SETTLE_S:
            return row + [0.0] * 17
        travel = abs(change)
        row += (
            1.0,
            height,
            height * height,
            change,
            travel,
            math.log1p(travel),
            float(path > 1e-3),
            float(path > 25 and travel < path / 4),
            max(change, 0.0) / (travel + 1),
            change / (travel + 1.5),
            travel / (path + 1.5),
        )
        if not self._calibrated:
            return row + [0.0] * 6
        growth = max(-0.05, min(0.05, change / height))
        log_travel = math.log1p(travel / 1.5)
        rise, fall = (log_travel, 0.0) if change > 0 else (0.0, log_travel)
        row += 1.0, level_us, math.log(level_us), growth, rise, fall
        return row


class Temperature:
    COLUMNS = {"cold": "cold", **dict.fromkeys(("temperature_good", "temperature", "warming"), "temperature_good")}  # noqa: RUF012
    RATE_HZ = 1
    LAG_S = 2.0

    def __init__(self) -> None:
        self._last_c = math.nan

    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]:
        """A row of COLUMNS for each second of `samples` (seconds, 1, 1)."""
        rows: list[list[float]] = []
        for celsius in samples.ravel().tolist():
            change_c, self._last_c = celsius - self._last_c, celsius
            good = COLDEST_C < celsius < HOTTEST_C and abs(change_c) < 1
            cold = float(5 < celsius < _ROOM_C)
            rows.append([cold, 1.0, celsius, max(-0.1, min(0.1, change_c))] if good else [cold, 0.0, 0.0, 0.0])
        return rows
