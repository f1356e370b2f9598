"""How much the wrist moves, second by second. Its orientation is left out: that tells posture, not feeling."""

import math

import numpy as np

from ...devices.e4 import COUNTS_PER_G
from ...devices.events import Floats

_FLOOR = 0.3
_MOVING = 1.6


class Motion:
    """Works in the E4's steps of 1/64 g, so that stillness looks the same on a finer sensor."""

    COLUMNS = dict.fromkeys(("motion_good", "log_sway", "log_sway_squared", "log_jerk", "moving"), "motion_good")  # noqa: RUF012
    RATE_HZ = 32
    LAG_S = 0.5

    def summarise(self, samples: Floats, whole: list[bool]) -> list[list[float]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 3)."""
        count = self.RATE_HZ
        steps = np.rint(samples * COUNTS_PER_G)
        sums = steps.sum(1).tolist()
        steps = steps.reshape(len(steps), -1)
        jerks = steps[:, 3:] - steps[:, :-3]
        rows: list[list[float]] = []
        for (x, y, z), power, jerk in zip(
            sums, np.vecdot(steps, steps).tolist(), np.vecdot(jerks, jerks).tolist(), strict=True
        ):
            gravity = math.hypot(x, y, z) / count
            # Gravity is always there, so far from 1 g the sensor is dead, stuck or in another unit.
            if 0.4 < gravity / COUNTS_PER_G < 1.7 and power < 1e12:
                sway = math.sqrt(max(0.0, power / count - gravity * gravity))
                log_sway = math.log(sway + _FLOOR)
                log_jerk = math.log(math.sqrt(jerk / (count - 1)) + _FLOOR)
                rows.append([1.0, log_sway, log_sway * log_sway, log_jerk, float(sway > _MOVING)])
            else:
                rows.append([0.0] * 5)
        return rows
