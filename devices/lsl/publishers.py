"""What the programs that publish on LSL mean by their streams. No one field tells them apart."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from .. import e4
from ..electrodes import ULTRACORTEX
from ..errors import MonitorError
from ..events import Kind, Stream
from .channels import Description, Layout, lay_out
from .custom import KINDS, Custom

__all__ = ["Description", "Layout", "Make", "axis_of", "e4_sensor", "entries_for", "layouts", "make_of"]


class Make(StrEnum):
    E4 = e4.DEVICE
    EMOTIBIT = "EmotiBit"
    MUSE = "Muse"
    EMOTIV = "Emotiv"
    OPENBCI = "OpenBCI"
    OTHER = "LSL stream"


E4_WORDS = {
    e4.PULSE: ("bvp",),
    e4.EDA: ("gsr", "eda"),
    e4.TEMPERATURE: ("temperature", "temp", "tmp"),
    e4.ACCELERATION: ("accelerometer", "acc"),
}
# One of its three colours and two thermometers is enough. Green is the least upset by motion.
_EMOTIBIT = {
    ("PPG_GRN", "PPGGreen"): (Kind.PULSE, None),
    ("EDA", "EDA"): (Kind.EDA, "uS"),
    ("TEMP1", "Temperature"): (Kind.TEMPERATURE, "C"),
}
_EMOTIBIT_AXES = [(f"ACC_{axis}", f"Accelerometer{axis}") for axis in "XYZ"]
_EMOTIBIT_NAME = re.compile(r"PPG_(RED|IR|GRN)|TEMP1|THERM|(ACC|GYRO|MAG)_[XYZ]|SCR_(AMP|RIS|FREQ)")
_EMOTIBIT_EDA_HZ = 15
_WORDS = {
    Kind.EEG: {"eeg"},
    Kind.ECG: {"ecg", "ekg"},
    Kind.EDA: {"eda", "gsr"},
    Kind.PULSE: {"ppg", "bvp", "pleth"},
    Kind.BEATS: {"rr", "rri", "rrinterval", "rrintervals", "ibi", "ppi"},
}
_DERIVED = {"marker", "markers", "events", "quality", "impedance", "impedances", "fft", "psd", "power", "bandpower"}
_VAGUE_TYPES = ("", "signal", "data", "exg")


def layouts(description: Description, custom: Sequence[Custom] = ()) -> list[Layout]:
    """Empty for a stream that is of no use. Raises MonitorError for one that is meant for us but cannot be used."""
    make = make_of(description)
    device = f"{make} {description.name[:40]}".strip() if make is Make.OTHER else make.value
    if entries := entries_for(description, custom):
        wanted = [] if any(entry.kind == "ignore" for entry in entries) else entries
        by_kind = {entry.kind: entry for entry in reversed(wanted)}
        return [_described(description, entry, device) for entry in reversed(by_kind.values())]
    everything = range(description.channels)
    if make is Make.E4:
        sensor = e4_sensor(description)
        return [_e4(description, sensor)] if sensor else []
    if make is Make.EMOTIBIT:
        kind, unit = _EMOTIBIT.get((description.name, description.type), (None, None))
        unit = None if any(description.units) else unit
        return [lay_out(description, kind, device, everything, unit)] if kind else []
    kind = _kind_of(description)
    if make is Make.OTHER:
        return _unknown(description, kind, device)
    if kind is not Kind.EEG:
        return []
    if make is Make.OPENBCI and not any(description.labels):
        return [_openbci(description)]
    return [lay_out(description, kind, device, everything, None)]


def entries_for(description: Description, custom: Sequence[Custom]) -> list[Custom]:
    return [entry for entry in custom if entry.matches(description.name, description.type, description.source_id)]


def make_of(description: Description) -> Make:
    name, source_id = description.name.lower(), description.source_id.lower()
    if re.match(r"muse(?![a-z])|muses\b", name) or "bluemuse" in source_id:
        return Make.MUSE
    if name.startswith("emotivdatastream"):
        return Make.EMOTIV
    if source_id.startswith("openbci") or name.startswith(("obci_", "openbci")):
        return Make.OPENBCI
    eda = (description.name, description.type, description.rate_hz) == ("EDA", "EDA", _EMOTIBIT_EDA_HZ)
    if description.channels == 1 and (eda or _EMOTIBIT_NAME.fullmatch(description.name)):
        return Make.EMOTIBIT
    # Bridges publish the vendor's intervals under a made-up rate. Its detector drops most beats under stress.
    intervals = "ibi" in _words(f"{description.type} {name}") and (
        description.rate_hz in (2, 64) or {"empatica", "e4"} & {*re.split(r"[\W_]+", f"{name} {source_id}")}
    )
    return Make.E4 if intervals or e4_sensor(description) else Make.OTHER


def e4_sensor(description: Description) -> Stream | None:
    """Bridges give no labels, and spell names and types as they like: the rate and width tell an E4 from the rest."""
    words = _words(f"{description.type} {description.name}")
    for stream, known in E4_WORDS.items():
        if (description.rate_hz, description.channels) == (stream.rate_hz, stream.channels) and words & {*known}:
            return stream
    return None


def axis_of(description: Description, custom: Sequence[Custom] = ()) -> int | None:
    """An EmotiBit publishes each axis of its acceleration, in g, as a stream of its own."""
    which = (description.name, description.type)
    usable = which in _EMOTIBIT_AXES and description.channels == 1 and description.rate_hz >= 1
    return _EMOTIBIT_AXES.index(which) if usable and not entries_for(description, custom) else None


def _words(text: str) -> set[str]:
    return {*re.split(r"[^a-z]+", text.lower())}


def _kind_of(description: Description) -> Kind | None:
    if _words(f"{description.type} {description.name}") & _DERIVED:
        return None
    vague = description.type.strip().lower() in _VAGUE_TYPES
    words = _words(description.name if vague else description.type)
    return next((kind for kind, known in _WORDS.items() if words & known), None)


def _e4(description: Description, sensor: Stream) -> Layout:
    columns = tuple(range(sensor.channels))
    if any(description.units):
        with contextlib.suppress(MonitorError):
            return lay_out(description, sensor.kind, sensor.device, columns, None)
    factor = 1 / e4.COUNTS_PER_G if sensor.kind is Kind.ACCELERATION else 1.0
    return Layout(sensor, columns, (factor,) * sensor.channels)


def _openbci(description: Description) -> Layout:
    """Its GUI calls whatever it sends EEG, at the board's rate. Only the width tells a time series from the rest."""
    count = description.channels
    if count not in (4, 8, 16):
        raise MonitorError(
            f"The stream {description.name!r} has {count} channels, so it is no time series of a board's 4, 8 or 16 "
            "but FFT, band power or the like. In the OpenBCI GUI's Networking widget, choose TimeSeriesRaw."
        )
    labels = ULTRACORTEX[:count]
    advice = description.advice(Kind.EEG, labels=f"[{', '.join(labels)}]")
    note = f"The stream {description.name!r} has no labels, so OpenBCI's usual placement is assumed. Is yours another?"
    return lay_out(
        replace(description, labels=labels), Kind.EEG, Make.OPENBCI.value, range(count), None, f"{note} {advice}"
    )


def _unknown(description: Description, kind: Kind | None, device: str) -> list[Layout]:
    """What its type promises must be usable. Channels that only their label announces are taken if they are."""
    if _words(f"{description.type} {description.name}") & _DERIVED:
        return []
    labels = description.labels if len(description.labels) == description.channels else ()
    found: list[Layout] = []
    for candidate, known in _WORDS.items():
        labelled = [column for column, label in enumerate(labels) if _words(label) & known][:1]
        # At a regular rate, one interval would be repeated until the next beat.
        held = candidate is Kind.BEATS and description.rate_hz != 0
        if candidate is kind:
            if held:
                raise description.refusal("declares a regular rate, yet each sample must be one heartbeat", candidate)
            columns = labelled if labelled and kind is not Kind.EEG else range(description.channels)
            found.append(lay_out(description, candidate, device, columns, None))
        elif labelled and candidate is not Kind.EEG and not held:
            with contextlib.suppress(MonitorError):
                found.append(lay_out(description, candidate, device, labelled, None))
    return found


def _described(description: Description, entry: Custom, device: str) -> Layout:
    about = f"The config's entry for the stream {description.name!r}"
    if entry.labels:
        if len(entry.labels) != description.channels:
            raise MonitorError(
                f"{about} has {len(entry.labels)} labels, but the stream has {description.channels} channels. "
                "Give one for each, in order."
            )
        description = replace(description, labels=entry.labels)
    numbers = {str(column + 1): column for column in range(description.channels)}
    known = numbers | {
        label.lower(): column for label, column in zip(description.labels, numbers.values(), strict=False)
    }
    for channel in entry.channels:
        if channel.lower() not in known:
            choices = ", ".join(filter(None, (*description.labels, f"the numbers 1 to {description.channels}")))
            raise MonitorError(f"{about} asks for the channel {channel!r}. It has: {choices}.")
    columns = [known[channel.lower()] for channel in entry.channels] or range(description.channels)
    return lay_out(description, KINDS[entry.kind], device, columns, entry.unit)
