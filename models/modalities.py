"""The three modalities, and which streams each of them uses."""

from collections.abc import Iterable
from enum import StrEnum

from ..devices.kinds import Kind


class Modality(StrEnum):
    WEARABLE = "wearable"
    EEG = "eeg"
    VOICE = "voice"


_HEART_AND_SKIN = frozenset((Kind.ECG, Kind.BEATS, Kind.PULSE, Kind.EDA, Kind.EDA_CHANGE))
NEEDS = {Modality.WEARABLE: _HEART_AND_SKIN, Modality.EEG: {Kind.EEG}, Modality.VOICE: {Kind.AUDIO}}
"""A modality can give an estimate from any one of these."""
USES = {
    Modality.WEARABLE: _HEART_AND_SKIN | {Kind.TEMPERATURE, Kind.ACCELERATION},
    Modality.EEG: _HEART_AND_SKIN | {Kind.EEG},
    Modality.VOICE: frozenset((Kind.AUDIO,)),
}
SHORTEST_BASELINE_S = {Modality.WEARABLE: 60, Modality.EEG: 20, Modality.VOICE: 3}


def modalities_of(kinds: Iterable[Kind]) -> list[Modality]:
    present = set(kinds)
    return [modality for modality in Modality if present & NEEDS[modality]]
