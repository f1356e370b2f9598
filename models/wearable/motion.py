"""How the wrist moves, second by second. Its orientation is left out: that tells posture, not feeling."""

import math

import numpy as np

from ...devices.e4 import COUNTS_PER_G
from ...devices.events import Floats
from ..batching import Call, Work
from .fir import low_pass
from .seconds import Lookback

RATE_HZ = 32
_FLOOR = 0.3
_MOVING = 1.6
_MEAN = np.full(RATE_HZ, 1 / RATE_HZ)

# Pedalling and striding repeat after 0.5 to 1.2 s. These are the lags, in samples at half the rate.
_LAGS = range(8, 20)
ECHOES = tuple(f"echo_{lag}" for lag in _LAGS)
_BAND = low_pass(7.0, RATE_HZ, 27) - low_pass(1.2, RATE_HZ, 27)
_FILTERED = RATE_HZ // 2 + _LAGS[-1]
# From three seconds of interleaved axes to the last _FILTERED band-passed samples, and from those to each lag's second.
_TAPS = np.array([np.pad(_BAND, (2 * at + 1, 3 * RATE_HZ - 28 - 2 * at)) for at in range(_FILTERED)])
_FILTER = np.ascontiguousarray(np.kron(_TAPS.T, np.eye(3)), dtype=np.float64)
_LAGGED = 3 * (_LAGS[-1] - np.pad(_LAGS, (1, 0)))[:, None] + np.arange(3 * RATE_HZ // 2)


class Motion:
    """Works in the E4's steps of 1/64 g, so that stillness looks the same on a finer sensor."""

    COLUMNS = dict.fromkeys(
        ("motion_good", "log_sway", "log_sway_squared", "log_jerk", "log_turn", "moving", *ECHOES), "motion_good"
    )
    RATE_HZ = RATE_HZ
    LAG_S = 0.5

    def __init__(self) -> None:
        self._lookback = Lookback(3 * RATE_HZ)

    def summarise(self, samples: Floats, whole: list[bool]) -> Work[list[list[float]]]:
        """A row of COLUMNS for each second of `samples` (seconds, RATE_HZ, 3)."""
        (rows,) = yield Call(_measure, self._lookback(samples))
        return rows


@np.errstate(all="ignore")
def _measure(g: Floats) -> tuple[list[list[float]]]:
    """The columns of the last second in each row of `g`: (seconds, three seconds of interleaved axes)."""
    steps = np.rint(g * COUNTS_PER_G)
    means = (_MEAN @ steps.reshape(-1, 3, RATE_HZ, 3)[:, 1:]).tolist()
    own = steps[:, -3 * RATE_HZ :]
    jerks = own[:, 3:] - own[:, :-3]
    powers, jerk_powers = np.vecdot(own, own).tolist(), np.vecdot(jerks, jerks).tolist()
    rows: list[list[float]] = []
    for (before, mean), power, jerk, echoes in zip(means, powers, jerk_powers, _echoes(steps), strict=True):
        gravity, turn = math.hypot(*mean), math.dist(mean, before)
        # Gravity is always there, so far from 1 g the sensor is dead, stuck or in another unit.
        if 0.4 < gravity / COUNTS_PER_G < 1.7 and power + turn + sum(echoes) < 1e12:
            sway = math.sqrt(max(0.0, power / RATE_HZ - gravity * gravity))
            log_sway = math.log(sway + _FLOOR)
            log_jerk = math.log(math.sqrt(jerk / (RATE_HZ - 1)) + _FLOOR)
            log_turn = math.log(turn + _FLOOR)
            rows.append([1.0, log_sway, log_sway * log_sway, log_jerk, log_turn, float(sway > _MOVING), *echoes])
        else:
            rows.append([0.0] * len(Motion.COLUMNS))
    return (rows,)


def _echoes(steps: Floats) -> list[list[float]]:
    """How well each second correlates with the motion that came each lag before it."""
    filtered: Floats = steps @ _FILTER
    lagged = filtered.take(_LAGGED, 1)
    power = np.vecdot(lagged, lagged) + 0.5
    return (np.vecdot(lagged[:, 1:], lagged[:, :1]) / np.sqrt(power[:, 1:] * power[:, :1])).tolist()
