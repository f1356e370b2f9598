"""Chooses a file's channels by their labels, and brings them to standard units."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import units
from ..electrodes import NAMES, standard_name
from ..errors import MonitorError
from ..events import Floats, Kind, Stream
from ..limits import MAX_RATE_HZ

log = logging.getLogger(__name__)

_WORDS = {
    Kind.ECG: re.compile(r"\b(ecg|ekg)"),
    Kind.EDA: re.compile(r"\b(eda|gsr|skin ?cond[a-z]*)(?![a-z])"),
    Kind.PULSE: re.compile(r"\b(ppg|bvp|plet|pleth[a-z]*|pulse)(?![a-z])"),
}
SLOWEST_EEG_HZ = 50.0
_SLOWEST_HZ = {Kind.EEG: SLOWEST_EEG_HZ, Kind.ECG: 50.0, Kind.PULSE: 15.0, Kind.EDA: 0.5}
"""Anything slower under such a label is a derived value, such as a heart rate or a band's power."""
_SMALLEST_UV = {Kind.EEG: 5e-4, Kind.ECG: 2e-4}
"""No amplifier resolves steps this small from one sample to the next, and a signal in volts stays under them."""
_LARGEST_UV = 2e5


class Channel(NamedTuple):
    label: str
    rate_hz: float
    unit: str = ""


class Size:
    """Tells volts from µV by the first samples that vary, since files declare the one and hold the other."""

    def __init__(self, name: str, kind: Kind) -> None:
        self._name, self._kind = name, kind
        self._factor = None if kind in _SMALLEST_UV else 1.0

    def corrected(self, values: Floats) -> Floats:
        if self._factor is None:
            self._factor = self._judge(values[:2048])
        return values if self._factor in (None, 1.0) else values * self._factor

    def _judge(self, values: Floats) -> float | None:
        steps = np.abs(np.diff(values, axis=0))
        steps = steps[steps > 0]
        if len(steps) < 16:
            return None
        step_uv, about = np.median(steps), f"{self._name}: the {self._kind.name}"
        if step_uv < _SMALLEST_UV[self._kind]:
            log.warning("%s is too small to be in µV, so it is taken to be in volts.", about)
            return 1e6
        if step_uv > _LARGEST_UV:
            log.warning("%s is too large to be in volts, so it is taken to be in µV.", about)
            return 1e-6
        return 1.0


@dataclass(frozen=True)
class Choice:
    """A stream, and the file's channels that make it."""

    stream: Stream
    columns: list[int]
    factors: Floats
    size: Size

    def at(self, rate_hz: float) -> Choice:
        return replace(self, stream=replace(self.stream, rate_hz=rate_hz))

    def convert(self, values: Floats) -> Floats:
        """From (n, columns) as stored to standard units."""
        return self.size.corrected(values if (self.factors == 1).all() else values * self.factors)


def choose(
    path: Path, channels: Sequence[Channel], device: str, only_eeg: bool = False, quiet: bool = False
) -> list[Choice]:
    """The EEG and one channel of each other kind, whatever their order in the file. One message names the rest."""
    places: dict[str | Kind, tuple[int, float]] = {}
    names = [repr(channel.label) for channel in channels]
    for index, (label, rate_hz, unit) in sorted(enumerate(channels), key=lambda pair: pair[1].label.lower()):
        electrode, words = standard_name(label), label.lower().replace("_", " ")
        kind = Kind.EEG if electrode else next((kind for kind in _WORDS if _WORDS[kind].search(words)), None)
        if kind is None or (only_eeg and not electrode):
            continue
        factor = 1.0 if kind is Kind.PULSE or not unit else units.factor(kind, unit)
        if rate_hz < _SLOWEST_HZ[kind]:
            names[index] += f" (only {rate_hz:g} Hz)"
        elif rate_hz > MAX_RATE_HZ:
            names[index] += f" ({rate_hz:g} Hz, where the limit is {MAX_RATE_HZ})"
        elif factor is None:
            names[index] += f" (in the unknown unit {unit!r})"
        else:
            places.setdefault(electrode or kind, (index, factor))
    rates = Counter(channels[places[name][0]].rate_hz for name in NAMES if name in places)
    groups: list[tuple[Kind, list[str]]] = [(kind, [kind]) for kind in _WORDS if kind in places]
    if rates:
        common_hz = rates.most_common(1)[0][0]
        electrodes = [name for name in NAMES if name in places and channels[places[name][0]].rate_hz == common_hz]
        groups.insert(0, (Kind.EEG, electrodes))
    choices: list[Choice] = []
    for kind, keys in groups:
        columns, factors = [places[key][0] for key in keys], np.array([places[key][1] for key in keys])
        stream = Stream(kind, channels[columns[0]].rate_hz, device, tuple(keys) if kind is Kind.EEG else ())
        choices.append(Choice(stream, columns, factors, Size(str(path), kind)))
    used = {column for choice in choices for column in choice.columns}
    left = ", ".join(name for index, name in enumerate(names) if index not in used)
    if not choices:
        raise MonitorError(
            f"{path} has no channel that can be used. It has: {left or 'none'}. Label EEG by its electrodes (Fp1, "
            "O2, ...; a difference such as Fp1-F7 is none), and the rest ECG, EDA or PPG."
        )
    if left and not quiet:
        log.warning("%s: these channels are left out: %s.", path, left)
    return choices
