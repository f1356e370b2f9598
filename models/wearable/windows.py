"""The features of a window as they are, before any baseline. A feature whose meaning changes gets a new name."""

import numpy as np

from ...devices.events import Floats
from .motion import ECHOES
from .quality import SENSORS
from .sums import COLUMN, COUNTS, WINDOWS_S

# Each quantity: the sensor that it needs, and the window lengths at which it is a feature.
# First the plain means of a column, under the column's name or a better one.
_MEANS = {
    "pulse_size": ("log_size", "pulse", (60,)),
    "peak_rate": ("peaks", "pulse", (20, 60, 180)),
    "clean_share": ("clean", "pulse", (60,)),
    "pulse_sharpness": ("sharpness", "pulse", (60,)),
    "eda_activity": ("log_travel", "eda_change", (60,)),
    "eda_rising": ("rising", "eda_change", (60, 180)),
    "eda_sign": ("sign", "eda_change", (60,)),
    "eda_smoothness": ("smooth", "eda_change", (60,)),
    "eda_log_level": ("log_level", "eda_level", (60, 180)),
    "eda_rise": ("log_rise", "eda_level", (60,)),
    "eda_fall": ("log_fall", "eda_level", (60,)),
    "temperature": ("temperature", "temperature", (60,)),
    "sway": ("log_sway", "motion", (60,)),
    "jerk": ("log_jerk", "motion", (20, 60, 180)),
    "turn": ("log_turn", "motion", (60,)),
    "moving_share": ("moving", "motion", (60,)),
}
# Then the ones that `describe` derives, in its order.
_DERIVED = {
    "heart_rate": ("beats", (20, 60, 180)),
    "beat_step": ("beats", (60,)),
    "pulse_skew": ("pulse", (60,)),
    "eda_direction": ("eda_change", (20, 60, 180)),
    "eda_burstiness": ("eda_change", (60,)),
    "eda_excursion": ("eda_change", (20, 60, 180, 600)),
    "eda_growth": ("eda_level", (20, 60, 180)),
    "temperature_slope": ("temperature", (60,)),
    "cadence": ("motion", (20, 60)),
    "beat_spread": ("beats", (60,)),
    "pulse_unsteadiness": ("pulse", (60,)),
    "sway_unsteadiness": ("motion", (60,)),
}
_FEATURES = [
    (f"{name}_{length_s}s", sensor, WINDOWS_S.index(length_s) * (len(COLUMN) + len(_DERIVED)) + column)
    for name, sensor, lengths_s, column in [
        *((name, sensor, lengths_s, COLUMN[column]) for name, (column, sensor, lengths_s) in _MEANS.items()),
        *((name, *spec, len(COLUMN) + index) for index, (name, spec) in enumerate(_DERIVED.items())),
    ]
    for length_s in lengths_s
]
NAMES = tuple(name for name, _, _ in _FEATURES)
SENSOR_OF = np.array([SENSORS.index(sensor) for _, sensor, _ in _FEATURES])
_PICK = np.array([position for _, _, position in _FEATURES])

_FEWEST = np.array([3.0 if count in (COLUMN["beats"], COLUMN["wave_beats"]) else 1.0 for count in COUNTS])
_SPREAD_OF = np.array([COLUMN[name] for name in ("interval", "log_power", "log_sway", "height")])
_SPREAD_FLOOR = np.array([1e-5, 1e-4, 1e-4, 6.0])


def describe(totals: Floats) -> Floats:
    """Features (windows, NAMES) from `totals` (windows, WINDOWS_S, COLUMN).

    All are means over the seconds that exist, or ratios of means, so none tells how full a window is.
    """
    counts = totals.take(COUNTS, 2)
    counts[counts < _FEWEST] = np.nan
    table = np.empty((*totals.shape[:2], len(COLUMN) + len(_DERIVED)))
    means = np.divide(totals, counts, out=table[:, :, : len(COLUMN)])
    mean, derived, at = means.T, table.T[len(COLUMN) :], COLUMN
    # The mean of the squares stands next to the mean of each of these.
    spread = np.sqrt(np.abs(means.take(_SPREAD_OF + 1, 2) - means.take(_SPREAD_OF, 2) ** 2) + _SPREAD_FLOOR).T
    travel, height = mean[at["travel"]], mean[at["height"]]
    derived[0] = 60 / mean[at["interval"]]
    derived[1] = np.log(mean[at["step"]] + 0.003)
    derived[2] = np.abs(mean[at["skew"]])
    derived[3] = mean[at["change"]] / (travel + 0.01)
    derived[4] = np.log1p(travel) - mean[at["log_travel"]]
    derived[5] = (height[0] - height) / spread[3]
    derived[6] = np.arcsinh(mean[at["growth"]] * 1000)
    derived[7] = np.arcsinh(mean[at["warming"]] * 500)
    derived[8] = mean[at[ECHOES[0]] : at[ECHOES[-1]] + 1].max(0)
    derived[9] = np.log(spread[0])
    derived[10:] = spread[1:3]
    return table.reshape(len(table), -1).take(_PICK, 1)
