"""The graph's nodes and the names of their features. A feature whose meaning changes gets a new name."""

import math

import numpy as np

from ...devices.events import Floats

BANDS_HZ = ((0.5, 4), (2, 6), (4, 8), (6, 11), (8, 14), (11, 22), (14, 31), (22, 40), (31, 45))
"""The paper's, except that the last ends at 45 Hz and not on the mains at 50."""
EPOCHS, EPOCH_S = 5, 2
WINDOW_S = EPOCHS * EPOCH_S

# Each site of the 10-20 system stands for the electrodes around it. One that lies midway between two goes where it
# keeps the common headsets' electrodes apart: Emotiv's 14 reach 14 sites, and the Muse's 4 reach 4.
_REGIONS = {
    "Fp1": "AF9 AF7 AF3", "Fp2": "AF10 AF8 AF4",
    "F7": "F9 F5 FT9 FT7", "F8": "F10 F6 FT10 FT8",
    "F3": "AF5 F1 FC3", "F4": "AF6 F2 FC4",
    "Fz": "Fpz AF1 AFz AF2 FCz",
    "T7": "T9 TP9 TP7", "T8": "T10 TP10 TP8",
    "C3": "FC5 FC1 C5 C1 CP5", "C4": "FC6 FC2 C6 C2 CP6",
    "Cz": "CPz",
    "P7": "P9 P5 PO9 PO7", "P8": "P10 P6 PO10 PO8",
    "P3": "CP3 CP1 P1", "P4": "CP4 CP2 P2",
    "Pz": "POz",
    "O1": "PO5 PO3 PO1 O9 Oz", "O2": "PO6 PO4 PO2 O10 Iz",
}  # fmt: skip
SITES = tuple(_REGIONS)
SITE_OF = {name: index for index, (site, near) in enumerate(_REGIONS.items()) for name in (site, *near.split())}
BODY_WINDOWS_S = (3, 10, 20)
BODY = {"heart": ("log_rate", "log_step", "log_spread"), "gsr": ("log_level", "log_travel", "rising")}
NODES = (*SITES, *BODY)

_QUANTITIES = {
    **dict.fromkeys(SITES, tuple(f"de_{low:g}-{high:g}hz" for low, high in BANDS_HZ)),
    **{node: tuple(f"{name}_{s}s" for name in names for s in BODY_WINDOWS_S) for node, names in BODY.items()},
}
QUANTITIES = len(BANDS_HZ)
NAMES = (
    *(
        f"{node}_{quantity}{form}@-{ago * EPOCH_S}s"
        for ago in reversed(range(EPOCHS))
        for node in NODES
        for form in ("", "_vs_calm")
        for quantity in _QUANTITIES[node]
    ),
    *(f"{node}_rest_recorded" for node in NODES),
    *(f"{site}_{quantity}_vs_calm_earlier" for site in SITES for quantity in _QUANTITIES[site]),
)
EPOCH_SHAPE = (EPOCHS, len(NODES), 2 * QUANTITIES)
EPOCH_COLUMNS = math.prod(EPOCH_SHAPE)
"""Epoch by epoch, the oldest first."""
FLAGS = slice(EPOCH_COLUMNS, EPOCH_COLUMNS + len(NODES))
"""For each node 1 with a recorded baseline, 0 without, NaN if absent."""
EARLIER = slice(FLAGS.stop, None)
"""For each site, the mean over the window that ended where this one begins."""


def membership(electrodes: list[str]) -> Floats:
    """1 where an electrode belongs to a site: (SITES, electrodes)."""
    return np.equal.outer(range(len(SITES)), [SITE_OF[name] for name in electrodes]).astype(float)
