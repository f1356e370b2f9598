"""Chooses a stream's channels by their labels, and finds the factors that bring them to standard units."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import units
from ..electrodes import standard_name
from ..errors import MonitorError
from ..events import Floats, Kind, Stream
from ..limits import MAX_CHANNELS, MAX_RATE_HZ
from .custom import KINDS, SKIP, UNITS

_LEAST_RATE_HZ = {Kind.EEG: 50, Kind.ECG: 50, Kind.PULSE: 15, Kind.ACCELERATION: 8}
_LONGEST_BEAT_S = 20
_NO_ELECTRODE = re.compile(
    rf"aux|count|mark|time|trig|stim|sti\b|status|interpol|batter|valid|acc|gyro|e[ckom]g|gsr|eda|ppg|^{SKIP}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Description:
    """What a stream says of itself. `labels` and `units` are empty where it declares none."""

    name: str
    type: str
    source_id: str
    rate_hz: float
    channels: int
    labels: tuple[str, ...] = ()
    units: tuple[str, ...] = ()

    @property
    def too_large(self) -> bool:
        """liblsl sets aside seconds of what is declared as soon as an inlet is made, so none is made for these."""
        return self.channels > MAX_CHANNELS or self.rate_hz > MAX_RATE_HZ

    def advice(self, kind: Kind, **fields: str) -> str:
        """The lines of a config that describe this stream."""
        word = next(word for word, known in KINDS.items() if known is kind)
        which = {"name": self.name, "type": self.type}
        lines = {key: json.dumps(text, ensure_ascii=False) for key, text in which.items() if text} | {"kind": word}
        entry = "\n    ".join(f"{key}: {value}" for key, value in (lines | fields).items())
        return f"Describe it in the config, along these lines:\nstreams:\n  - {entry}"

    def refusal(self, cause: str, kind: Kind, **fields: str) -> MonitorError:
        return MonitorError(f"The stream {self.name!r} {cause}. {self.advice(kind, **fields)}")


@dataclass(frozen=True)
class Layout:
    """One of our streams within a published one."""

    stream: Stream
    columns: tuple[int, ...]
    factors: tuple[float, ...] | None
    """None for beat intervals of no declared unit, whose size tells seconds from milliseconds."""
    note: str = ""
    """What was assumed or left out, for the user to hear once."""

    def convert(self, values: NDArray[np.number]) -> Floats:
        """From the published (n, channels) to (n, stream.channels) in standard units."""
        whole = self.columns == tuple(range(values.shape[1]))
        taken = (values if whole else values.take(self.columns, axis=1)).astype(np.float64, "C")
        taken[np.isinf(taken)] = np.nan
        if self.stream.kind is Kind.BEATS:
            taken[taken <= 0] = np.nan
        if self.factors is None:
            taken *= np.where(taken > _LONGEST_BEAT_S, 1e-3, 1.0)
        elif self.factors.count(1.0) < len(self.factors):
            taken *= self.factors
        return taken


def lay_out(
    description: Description, kind: Kind, device: str, columns: Sequence[int], unit: str | None, note: str = ""
) -> Layout:
    """`unit` overrules the declared ones. EEG keeps those of the `columns` whose labels are electrodes."""
    rate_hz, least_hz = description.rate_hz, _LEAST_RATE_HZ.get(kind, 1)
    if kind is not Kind.BEATS and not least_hz <= rate_hz <= MAX_RATE_HZ:
        raise MonitorError(
            f"The stream {description.name!r} declares {f'{rate_hz:g} Hz' if rate_hz else 'no regular rate'}. "
            f"Have its program publish the raw signal, at its true rate of {least_hz} to {MAX_RATE_HZ} Hz."
        )
    if description.too_large:
        raise MonitorError(
            f"The stream {description.name!r} has {description.channels} channels at {rate_hz:g} Hz. "
            f"Have its program publish at most {MAX_CHANNELS}, at up to {MAX_RATE_HZ} Hz."
        )
    electrodes: dict[str, int] = {}
    if kind is Kind.EEG:
        electrodes, left_out = _electrodes(description, columns)
        columns, note = list(electrodes.values()), note or left_out
    stream = Stream(kind, 0.0 if kind is Kind.BEATS else rate_hz, device, tuple(electrodes))
    if len(columns) != stream.channels:
        wanted = ", ".join(str(number + 1) for number in range(stream.channels))
        cause = f"offers {len(columns)} channels where {stream.channels} should be chosen"
        raise description.refusal(cause, kind, channels=f"[{wanted}]")
    declared = description.units if len(description.units) == description.channels else ()
    spelled = [unit or (declared[column].strip() if declared else "") for column in columns]
    if kind is Kind.BEATS and not spelled[0]:
        return Layout(stream, tuple(columns), None, note)
    return Layout(stream, tuple(columns), tuple(_factor(description, kind, one) for one in spelled), note)


def _electrodes(description: Description, columns: Sequence[int]) -> tuple[dict[str, int], str]:
    """The column of each electrode, and a note on the labels that were not understood."""
    labels = description.labels
    example = f"[Fp1, Fp2, {SKIP}, ...]  # one for each of its {description.channels} channels, in order"
    if not any(labels):
        raise description.refusal("does not say which electrodes its channels are", Kind.EEG, labels=example)
    if len(labels) != description.channels:
        cause = f"has {description.channels} channels but {len(labels)} labels"
        raise description.refusal(cause, Kind.EEG, labels=example)
    electrodes: dict[str, int] = {}
    unknown: list[str] = []
    for column in columns:
        name = standard_name(labels[column])
        if name in electrodes:
            raise description.refusal(f"has two channels for the electrode {name}", Kind.EEG, labels=example)
        if name:
            electrodes[name] = column
        elif not _NO_ELECTRODE.search(labels[column]):
            unknown.append(labels[column])
    if not electrodes:
        cause = f"names no electrode of the 10-10 system (its labels are {_some([labels[at] for at in columns])})"
        raise description.refusal(cause, Kind.EEG, labels=example)
    note = f"Leaving out {_some(unknown)} of the stream {description.name!r}: no electrode has such a name."
    return electrodes, note if unknown else ""


def _some(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:8])) + (f" and {len(labels) - 8} more" if len(labels) > 8 else "")


def _factor(description: Description, kind: Kind, unit: str) -> float:
    voltage = kind in (Kind.EEG, Kind.ECG)
    # LSL's convention for a voltage is µV.
    if kind is Kind.PULSE or (voltage and not unit):
        return 1.0
    # MNE-LSL writes the power of ten of a volt.
    if voltage and unit in ("0", "-3", "-6", "-9"):
        return 10.0 ** (int(unit) + 6)
    if factor := units.factor(kind, unit):
        return factor
    cause = f"has the unknown unit {unit!r}" if unit else "declares no unit"
    raise description.refusal(cause, kind, unit=UNITS[kind].replace(",", "  # or", 1))
