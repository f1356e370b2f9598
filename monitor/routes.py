"""The ways in which a device can be reached, and what is to be found on each."""

from dataclasses import dataclass
from enum import StrEnum

from ..devices import plugins
from ..devices.lsl.publishers import Make
from ..models.modalities import Modality, modalities_of


class Route(StrEnum):
    E4_LSL = "e4-lsl"
    E4_SERVER = "e4-server"
    E4_BLE = "e4-ble"
    POLAR = "polar"
    HEART_RATE = "heart-rate"
    EMOTIBIT_LSL = "emotibit-lsl"
    MUSE_BLE = "muse-ble"
    MUSE_LSL = "muse-lsl"
    EMOTIV_LSL = "emotiv-lsl"
    OPENBCI_LSL = "openbci-lsl"
    MICROPHONE = "microphone"
    LSL = "lsl"


@dataclass(frozen=True)
class Sought:
    noun: str
    modalities: tuple[Modality, ...]
    remedy: str
    """For when none is found."""


_WEARABLE, _EEG = (Modality.WEARABLE,), (Modality.EEG,)
_E4 = Sought("E4", _WEARABLE, "Switch the band on, or start its bridge")
_MUSE = Sought("Muse", _EEG, "Switch the headband on and close the Muse app, or start its LSL program")
_SOUGHT: dict[str, Sought] = {
    Route.E4_LSL: _E4,
    Route.E4_SERVER: _E4,
    Route.E4_BLE: _E4,
    Route.POLAR: Sought("Polar sensor", _WEARABLE, "Put it on, and close other apps that use it"),
    Route.HEART_RATE: Sought("heart-rate strap", _WEARABLE, "Wet it and put it on, and close other apps that use it"),
    Route.EMOTIBIT_LSL: Sought("EmotiBit", _WEARABLE, "Switch on the LSL output of the EmotiBit Oscilloscope"),
    Route.MUSE_BLE: _MUSE,
    Route.MUSE_LSL: _MUSE,
    Route.EMOTIV_LSL: Sought("Emotiv headset", _EEG, "Start the EEG outlet in EmotivPRO, under Settings, LSL"),
    Route.OPENBCI_LSL: Sought("OpenBCI board", _EEG, "Start an LSL stream of TimeSeriesRaw in the OpenBCI GUI"),
    Route.MICROPHONE: Sought("microphone", (Modality.VOICE,), "Plug it in"),
    Route.LSL: Sought("LSL stream", _WEARABLE + _EEG, "Start the program that publishes it"),
}
MAKES: dict[str, tuple[Make, ...]] = {
    Route.E4_LSL: (Make.E4,),
    Route.EMOTIBIT_LSL: (Make.EMOTIBIT,),
    Route.MUSE_LSL: (Make.MUSE,),
    Route.EMOTIV_LSL: (Make.EMOTIV,),
    Route.OPENBCI_LSL: (Make.OPENBCI,),
    Route.LSL: tuple(Make),
}
"""Of the routes over LSL."""


def every_route() -> list[str]:
    """With those that other packages add."""
    return [*Route, *(name for name in plugins.installed() if name not in _SOUGHT)]


def route_named(name: str) -> str:
    if name in _SOUGHT:
        return Route(name)
    if name not in plugins.installed():
        raise ValueError(f"is {name!r}, but should be {', '.join(repr(str(route)) for route in every_route())}")
    return name


def sought(route: str) -> Sought:
    if route in _SOUGHT:
        return _SOUGHT[route]
    return Sought(f"{route} device", tuple(modalities_of(plugins.load(route).kinds)), "Switch it on")
