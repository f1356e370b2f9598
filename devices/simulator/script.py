"""What the simulated person goes through, which all of their signals follow."""

import numpy as np

from ..events import Floats

DEVICE = "simulator"
SCRIPT = (("calm", 0), ("stress", 120), ("recovery", 300))
"""Each phase and the second at which it starts."""
SCRIPT_S = 540


def stress_at(times: Floats, rise_s: float, fall_s: float) -> Floats:
    """How stressed the person is, from 0 to 1, at these seconds of the script."""
    onset_s, relief_s = SCRIPT[1][1], SCRIPT[2][1]
    risen = 1 - np.exp(-(times.clip(onset_s, relief_s) - onset_s) / rise_s)
    return risen * np.exp(-(times - relief_s).clip(0) / fall_s)
