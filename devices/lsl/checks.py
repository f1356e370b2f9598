"""Holds a live stream's samples against what it declares: its rate, and the unit of its EEG."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..events import Floats, Kind
from .channels import Description, Layout

_SPAN_S = 4.0
_GAP_S = 1.5
"""A longer step between stamps is an outage or a change of clock, not a clump."""
_OVERLAP_S = 0.06
_SLOWEST, _FASTEST, _SLOWEST_PLAY = 0.6, 1.25, 3.0
_LEAST_UV, _MOST_UV = 0.2, 1e6
"""The spread of an electrode. No amplifier is so quiet, and none has such a range."""


class Checks:
    def __init__(self, description: Description, layouts: Sequence[Layout], say: Callable[[str], None]) -> None:
        self._description, self._say = description, say
        self._eeg = next((layout for layout in layouts if layout.stream.kind is Kind.EEG), None)
        self._unit_checked = False
        self._last = np.empty(0)
        self._count, self._span_s, self._gaps_s = 0, 0.0, 0.0
        self._overlapped, self._trusted = False, True

    def allow(self, stamps: Floats, values: NDArray[np.number]) -> bool:
        """Whether the samples can be used. At another rate than the declared one, every EEG band would be wrong."""
        if self._eeg is None:
            return True
        steps = np.diff(np.concatenate((self._last, stamps)))
        self._last = stamps[-1:]
        self._count += len(steps)
        if not (abs(steps) < _OVERLAP_S).all():
            self._gaps_s += float(steps[steps >= _GAP_S].sum())
            self._overlapped |= bool((steps < -_OVERLAP_S).any())
            steps = steps[abs(steps) < _GAP_S]
        self._span_s += float(steps.sum())
        if self._span_s > _SPAN_S:
            self._check_rate()
        if not self._unit_checked and len(values) >= 8:
            self._check_unit(self._eeg.convert(values))
        return self._trusted

    def _check_rate(self) -> None:
        declared_hz = self._description.rate_hz
        most, least = (self._count / span_s / declared_hz for span_s in (self._span_s, self._span_s + self._gaps_s))
        # A recording that is played fast without its stamps has each block dated back from the moment it is pushed.
        played = self._overlapped and least > _SLOWEST_PLAY
        self._trusted = most > _SLOWEST and (least < _FASTEST or played)
        self._count, self._span_s, self._gaps_s, self._overlapped = 0, 0.0, 0.0, False
        if not self._trusted:
            self._say(
                f"The stream {self._description.name!r} declares {declared_hz:g} Hz but sends far "
                f"{'more' if most > 1 else 'fewer'} samples, so it is not used while that lasts. "
                "Have its program publish the raw signal at its true rate, and keep the headset in range."
            )

    def _check_unit(self, eeg_uv: Floats) -> None:
        spreads = np.ptp(eeg_uv, axis=0)
        spreads = spreads[spreads > 0]
        if not len(spreads):
            return
        self._unit_checked = True
        if spreads.max() < _LEAST_UV or spreads.min() > _MOST_UV:
            small = spreads.max() < _LEAST_UV
            cause = (
                f"swings by {np.median(spreads):.1g} µV, so its unit is {'larger' if small else 'smaller'} than it says"
            )
            unit = "uV" if not small else "mV" if spreads.max() > _LEAST_UV / 100 else "V"
            self._say(str(self._description.refusal(cause, Kind.EEG, unit=unit)))
