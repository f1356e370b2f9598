"""What can be wrong with an electrode, and how it shows."""

import numpy as np

from ...devices.events import Bools, Floats, Ints
from . import nodes

UNHEARD, NONE, ARTEFACT, HUGE, FLAT, TINY, MAINS, RAILED, UNREADABLE, NOISE = range(10)
BANDS_HZ = ((2, 45), (0.5, 6), (22, 45))
"""The signal as a whole, then where eyes and movement show, and where muscles do."""
MAINS_HZ = (50, 60)
BAND_PASSED = ", band-passed"
"""Ends the make of a stream whose publisher took out the slow waves, by which a brain's spectrum is known."""

# Root mean squares. In the sample recordings of caps and headsets, the whole signal lies between 1.6 and 45 µV
# outside blinks and clenches, and a sound OpenBCI electrode has up to 720 times as much power at the mains.
_LARGEST_UV = np.array([100.0, 50.0, 25.0])
_HUGE_UV, _FLAT_UV, _TINY_UV = 100.0, 0.4, 0.1
_MAINS_RATIO = 1000.0
_FAINT_UV, _FAINT_MAINS_RATIO = 8.0, 60.0
"""Under so much hum, a faint rest is a loose electrode's own drift."""
_LOWEST_RAIL_UV = 900.0
_PINNED_SHARE = 0.15
_LEAST_SLOPE = 10 ** (1.5 / 10)

# A trace is sound for certain if it is under each largest value, not flat, and has little hum.
_SOUND_SLOPES = np.vstack((np.eye(4)[:3], (-1, 0, 0, 0), (-_FAINT_MAINS_RATIO, 0, 0, 1))).T
_SOUND_BELOW = np.array((*_LARGEST_UV**2, -(_FLAT_UV**2), 0))

_WIDTHS_HZ = np.diff(nodes.BANDS_HZ)[:, 0]
_SLOW, _FAST = np.isin(range(nodes.QUANTITIES), (0, 2, 4)), np.isin(range(nodes.QUANTITIES), (7, 8))
_BETA = np.arange(nodes.QUANTITIES) == nodes.BANDS_HZ.index((14, 31))
_LEAST_BETA = 1e-3
_SHAPE = np.column_stack(
    (_SLOW / (_SLOW @ _WIDTHS_HZ) - _LEAST_SLOPE * _FAST / (_FAST @ _WIDTHS_HZ), _BETA - _LEAST_BETA * _SLOW)
)
_SAME = 0.001


def of_segments(traces: Floats, powers: Floats) -> Ints:
    """The fault in each of `traces` (traces, samples). `powers` (traces, 4) are those of BANDS_HZ and of the mains."""
    top, bottom = np.maximum.reduce(traces, 1), np.minimum.reduce(traces, 1)
    extreme, most = (traces == top[:, None]) | (traces == bottom[:, None]), _PINNED_SHARE * traces.shape[1]
    whole, mains = powers[:, 0], powers[:, 3]
    fault = np.full(len(traces), NONE)
    # Each sound trace has two extreme samples, so their total shows at once whether any can be pinned.
    unpinned = np.count_nonzero(extreme) <= 2 * (len(traces) - 1) + most
    if unpinned and np.count_nonzero(powers @ _SOUND_SLOPES < _SOUND_BELOW) == len(traces) * len(_SOUND_BELOW):
        return fault
    pinned = np.count_nonzero(extreme, 1) > most
    # Each line overrules those above it.
    fault[~(powers[:, :3] < _LARGEST_UV**2).all(1)] = ARTEFACT
    fault[whole > _HUGE_UV**2] = HUGE
    fault[whole <= _FLAT_UV**2] = FLAT
    fault[(whole < _TINY_UV**2) & ~pinned] = TINY
    fault[pinned & (whole > _FLAT_UV**2)] = RAILED
    ratio = np.where(whole < _FAINT_UV**2, _FAINT_MAINS_RATIO, _MAINS_RATIO)
    fault[(mains >= ratio * whole) & (mains > 1)] = MAINS
    fault[(top == bottom) & (np.abs(top) >= _LOWEST_RAIL_UV)] = RAILED
    fault[~np.isfinite(whole)] = UNREADABLE
    return fault


def like_a_brain(powers: Floats) -> Bools:
    """Whether band powers (..., bands) fall, unlike an amplifier's noise, and are broad, unlike a tone."""
    margins = powers @ _SHAPE
    return np.minimum(margins[..., 0], margins[..., 1]) > 0


def bridged(powers: list[float]) -> bool:
    """For one band's power at each good electrode. No three places on a head give the same."""
    return len(powers) > 2 and max(powers) < (1 + _SAME) * min(powers)
