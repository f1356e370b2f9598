"""Decides which electrodes a window can use, and says why when too few will do."""

from collections import Counter
from functools import cache
from itertools import compress
from typing import cast

import numpy as np

from ...devices.events import Floats, Stream
from ...devices.limits import MAX_RATE_HZ
from ..features import Measures, Signal, Status
from . import faults
from .nodes import SITE_OF, WINDOW_S
from .segments import PER_SECOND, SLOWEST_HZ

SEGMENTS = WINDOW_S * PER_SECOND
RECENT = 3 * PER_SECOND
"""An electrode without a clean segment among this many is bad at once. A double blink spoils five."""
FEWEST_HEARD, FEWEST_CLEAN = 14, 5
SITE_COUNTS = (4, 12, 19)
"""A card has a skill for each, under the sensor `4_sites` and so on."""
RECORDED = "recorded_rest"
"""It counts as a sensor, since a model does better with it."""
_LEAST_SHARE = 0.25

NO_MEASURES: Measures = dict.fromkeys(("good_electrodes", "bad_electrodes", "alpha_uv", "heart_rate_bpm", "baseline"))
NO_SIGNAL = Signal(Status.NO_SIGNAL, "no EEG samples are arriving; check that the headset is on and in reach")
WARMING_UP = Signal(Status.WARMING_UP, "collecting enough signal; keep the headset on")
BRIDGED = Signal(Status.POOR_SIGNAL, "all electrodes give the same signal; put the headset on, and check its reference")

_WORDS = {
    faults.ARTEFACT: ("eye, muscle or movement artefact", "sit still and relax the jaw"),
    faults.HUGE: (
        "far too large for EEG",
        "put the headset on and sit still, or, if the values are raw counts, convert them to µV",
    ),
    faults.FLAT: ("flat", "check the electrodes and their cables"),
    faults.TINY: ("far too small for EEG", "the values look like volts or millivolts, and must be in µV"),
    faults.MAINS: ("mains hum", "put the headset on, and check the reference and ground electrodes"),
    faults.RAILED: ("railed", "put the headset on, and moisten or reseat the electrodes"),
    faults.UNREADABLE: ("not numbers", "restart the headset or its bridge"),
    faults.NOISE: ("noise without a brain's spectrum", "put the headset on, and relax the jaw"),
    faults.UNHEARD: ("too many samples lost", "move closer to the receiver"),
}


def refusal_of(stream: Stream) -> Signal | None:
    if SLOWEST_HZ <= stream.rate_hz <= MAX_RATE_HZ:
        return None
    return Signal(
        Status.POOR_SIGNAL,
        f"the EEG comes at {stream.rate_hz:g} Hz, and its bands need {SLOWEST_HZ} to {MAX_RATE_HZ} Hz; "
        "send the raw signal at such a rate",
    )


@cache
def sensors_of(sites: int) -> frozenset[str]:
    return frozenset(("eeg", *(f"{count}_sites" for count in SITE_COUNTS if sites >= count)))


def enough(good: list[list[bool]], live: list[list[bool]]) -> list[bool]:
    """Whether each window of (windows, electrodes) has enough good electrodes among those that send samples."""
    pairs = zip(map(sum, good), map(sum, live), strict=True)
    return [count >= max(1, min(2, sending), _LEAST_SHARE * sending) for count, sending in pairs]


def judge(electrodes: list[str], good: list[bool], live: list[bool], found: Floats, usable: bool) -> Signal:
    """One window's signal, from its electrodes' flags and their segments' faults `found` (SEGMENTS, electrodes).

    A usable one still lacks its quality, and the measures that do not name electrodes.
    """
    if not any(live):
        return NO_SIGNAL
    bad: dict[int, list[str]] = {}
    for column, name in enumerate(electrodes):
        if live[column] and not good[column]:
            bad.setdefault(_cause(found[:, column]), []).append(name)
    worst = sorted(bad, key=lambda fault: -len(bad[fault]))
    named = "; ".join(f"{_WORDS[fault][0]}: {' '.join(bad[fault])}" for fault in worst) or None
    measures = NO_MEASURES | {"good_electrodes": float(sum(good)), "bad_electrodes": named}
    if usable:
        sites = {SITE_OF[name] for name in compress(electrodes, good)}
        return Signal(Status.OK, None, 1.0, sensors_of(len(sites)), measures)
    heard = np.count_nonzero(found[:, live], 1).astype(bool)
    if heard.sum() < FEWEST_HEARD and heard[heard.argmax() :].all():
        return WARMING_UP
    words, remedy = _WORDS[worst[0]]
    names = bad[worst[0]]
    where = " ".join(names) if len(names) <= 4 else f"{len(names)} of {sum(live)} electrodes"
    return Signal(Status.POOR_SIGNAL, f"{where}: {words}; {remedy}", measures=measures)


def _cause(found: Floats) -> int:
    """Why an electrode is bad, from the fault of each of its segments."""
    codes = cast("list[int]", found.astype(np.int64).tolist())
    if faults.NONE not in codes[-RECENT:]:
        codes = [code for code in codes[-RECENT:] if code != faults.UNHEARD]
    elif SEGMENTS - codes.count(faults.UNHEARD) < FEWEST_HEARD:
        return faults.UNHEARD
    elif codes.count(faults.NONE) >= FEWEST_CLEAN:
        return faults.NOISE
    return Counter(code for code in codes if code != faults.NONE).most_common(1)[0][0]
