"""Chooses a file's channels by their labels, and brings them to standard units."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import units
from ..electrodes import NAMES, standard_name
from ..errors import MonitorError
from ..events import Floats, Kind, Stream

log = logging.getLogger(__name__)

_WORDS = {
    Kind.ECG: re.compile(r"\b(ecg|ekg)"),
    Kind.EDA: re.compile(r"\b(eda|gsr|skin ?cond[a-z]*)(?![a-z])"),
    Kind.PULSE: re.compile(r"\b(ppg|bvp|plet|pleth[a-z]*|pulse)(?![a-z])"),
}
_SLOWEST_HZ = {Kind.EEG: 32.0, Kind.ECG: 50.0, Kind.PULSE: 15.0, Kind.EDA: 0.5}
"""Anything slower under such a label is a derived value, such as a heart rate or a band's power."""
_SMALLEST_UV = {Kind.EEG: 0.002, Kind.ECG: 0.02}
"""No amplifier resolves a spread this small, and a person's signal in volts stays under it."""
_LARGEST_UV = 1e6


class Channel(NamedTuple):
    label: str
    rate_hz: float
    unit: str = ""


@dataclass
class Choice:
    """A stream, and the file's channels that make it."""

    path: Path
    stream: Stream
    columns: list[int]
    factors: Floats
    checked: bool = False

    def convert(self, values: Floats) -> Floats:
        """From (n, columns) as stored to standard units. The first samples that vary show whether the unit is true."""
        if not self.checked and self.stream.kind in _SMALLEST_UV:
            self._check_size(values[:4096] * self.factors)
        return values * self.factors

    def _check_size(self, values: Floats) -> None:
        spreads = np.ma.masked_invalid(values).std(0).compressed()
        spreads = spreads[spreads > 1e-9 * np.abs(values[np.isfinite(values)]).max(initial=0)]
        if not len(spreads):
            return
        self.checked = True
        spread_uv, name = np.median(spreads), self.stream.kind.name
        if spread_uv < _SMALLEST_UV[self.stream.kind]:
            log.warning("%s: the %s is too small to be in µV, so it is taken to be in volts.", self.path, name)
            self.factors = self.factors * 1e6
        elif spread_uv > _LARGEST_UV and self.factors.min() >= 1e6:
            log.warning("%s: the %s is too large to be in volts, so it is taken to be in µV.", self.path, name)
            self.factors = self.factors / 1e6


def choose(path: Path, channels: Sequence[Channel], device: str, quiet: bool = False) -> list[Choice]:
    """The EEG and one channel of each other kind, whatever their order in the file. One message names the rest."""
    places: dict[str | Kind, tuple[int, float]] = {}
    names = [repr(channel.label) for channel in channels]
    for index, (label, rate_hz, unit) in sorted(enumerate(channels), key=lambda pair: pair[1].label.lower()):
        electrode, words = standard_name(label), label.lower().replace("_", " ")
        kind = Kind.EEG if electrode else next((kind for kind in _WORDS if _WORDS[kind].search(words)), None)
        if kind is None:
            continue
        factor = 1.0 if kind is Kind.PULSE or not unit else units.factor(kind, unit)
        if rate_hz < _SLOWEST_HZ[kind]:
            names[index] += f" (only {rate_hz:g} Hz)"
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
        choices.append(Choice(path, stream, columns, factors))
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
