"""Real outlets with the metadata, and the way of stamping, of the programs that publish on LSL."""

import time
from dataclasses import dataclass, replace

import numpy as np
from wer_monitor.devices.lsl.publishers import Description

from rigs.lsl_bridge import confined


@dataclass(frozen=True)
class Outlet:
    name: str
    type: str
    source_id: str
    rate_hz: float
    channels: object = 1
    """Their labels, or their number."""
    unit: str = ""
    format: str = "float32"
    stamps: str = "lsl"
    """lsl; unix; clumps, in which 12 samples share a stamp; or push, which leaves them to liblsl."""

    @property
    def labels(self):
        return () if isinstance(self.channels, int) else tuple(self.channels.split(","))

    @property
    def description(self):
        count = len(self.labels) or self.channels
        units = (self.unit,) * count if self.unit else ()
        return Description(self.name, self.type, self.source_id, self.rate_hz, count, self.labels, units)

    def but(self, **changes):
        return replace(self, **changes)


MUSE = ("TP9", "AF7", "AF8", "TP10")
EPOC = ("AF3", "F7", "F3", "FC5", "T7", "P7", "O1", "O2", "P8", "T8", "FC6", "F4", "F8", "AF4")
MAC = "00:55:DA:B0:12:34"
_MUSE, _EPOC = ",".join(MUSE), ",".join(EPOC)
_MUSELSL = Outlet("Muse", "EEG", f"Muse{MAC}", 256, f"{_MUSE},Right AUX", "microvolts", stamps="unix")
_BLUEMUSE = _MUSELSL.but(name=f"Muse-1234 ({MAC.lower()}) EEG", source_id="BlueMuse", format="double64")
_EMOTIBIT = (
    "PPG_RED PPGRed 25,PPG_IR PPGInfrared 25,PPG_GRN PPGGreen 25,HR HeartRate 0,EDA EDA 15,SCR_AMP SCRAmplitude 0,"
)
_EMOTIBIT += "TEMP1 Temperature 7.5,THERM Thermopile 7.5,GYRO_X GyroscopeX 25,"
_EMOTIBIT += "ACC_X AccelerometerX 25,ACC_Y AccelerometerY 25,ACC_Z AccelerometerZ 25"

PUBLISHERS = {
    "muselsl": [
        _MUSELSL,
        _MUSELSL.but(type="PPG", rate_hz=64, channels="PPG1,PPG2,PPG3", unit="mmHg"),
        _MUSELSL.but(type="ACC", rate_hz=52, channels="X,Y,Z", unit="g"),
    ],
    "muselsl-athena": [
        _MUSELSL.but(channels=_MUSE, stamps="clumps"),
        _MUSELSL.but(type="PPG", rate_hz=64, channels=",".join(f"OPT{n}" for n in range(16)), unit=""),
    ],
    "openmuse": [
        Outlet(
            f"Muse-EEG ({MAC})", "EEG", f"{MAC}_eeg", 256, "EEG_TP9,EEG_AF7,EEG_AF8,EEG_TP10,AUX_1,AUX_2,AUX_3,AUX_4"
        ),
        Outlet(f"Muse-ACCGYRO ({MAC})", "ACCGYRO", f"{MAC}_accgyro", 52, 6),
        Outlet(f"Muse-BATTERY ({MAC})", "Battery", f"{MAC}_battery", 1),
    ],
    "bluemuse": [
        _BLUEMUSE.but(channels=f"{_MUSE},Right AUX,Secondary Timestamp"),
        _BLUEMUSE.but(name=f"Muse-1234 ({MAC.lower()}) PPG", type="PPG", rate_hz=64, channels=3),
    ],
    "emotivpro": [
        Outlet("EmotivDataStream-EEG", "EEG", "", 128, f"Timestamp,Counter,Interpolate,{_EPOC},HardwareMarker,Markers"),
        Outlet("EmotivDataStream-EEG-Quality", "EEG-Quality", "", 2, f"Timestamp,BatteryPercent,Overall,{_EPOC}"),
        Outlet("EmotivDataStream-Contact-Quality", "Contact-Quality", "", 2, f"Timestamp,Overall,Signal,{_EPOC}"),
    ],
    "openbci": [
        Outlet("obci_eeg1", "EEG", "openbcigui", 250, 8, stamps="push"),
        Outlet("obci_eeg2", "EEG", "openbcigui", 250, 125, stamps="push"),
    ],
    "emotibit": [
        Outlet(name, kind, "MD-V5-0000123", float(rate_hz))
        for name, kind, rate_hz in map(str.split, _EMOTIBIT.split(","))
    ],
}
"""A headset's EEG comes first."""


class Publisher:
    """One of PUBLISHERS by its name, or any outlets. `drop` kills it, and `publish` brings it back."""

    def __init__(self, *outlets):
        self.specs = PUBLISHERS[outlets[0]] if isinstance(outlets[0], str) else outlets
        self.outlets = []
        self.publish()

    def publish(self):
        assert confined()
        import pylsl

        for spec in self.specs:
            said = spec.description
            info = pylsl.StreamInfo(said.name, said.type, said.channels, said.rate_hz, spec.format, said.source_id)
            channels = info.desc().append_child("channels")
            for label in said.labels or ("",) * len(said.units):
                channels.append_child("channel").append_child_value("label", label).append_child_value(
                    "unit", spec.unit
                )
            self.outlets.append(pylsl.StreamOutlet(info))
        self._lsl_minus_unix = pylsl.local_clock() - time.time()

    def drop(self):
        self.outlets.clear()

    @property
    def heard(self):
        """The (name, type) of each outlet that somebody listens to."""
        pairs = zip(self.specs, self.outlets, strict=False)
        return {(spec.name, spec.type) for spec, outlet in pairs if outlet.have_consumers()}

    @property
    def listened_to(self):
        return bool(self.heard)

    def push(self, times, values, index=0):
        """Unix `times` (n,) and `values` (n, the outlet's channels), stamped as the program would."""
        spec, rows = self.specs[index], np.asarray(values, float).reshape(len(times), -1).tolist()
        stamps = np.asarray(times) + (0 if spec.stamps == "unix" else self._lsl_minus_unix)
        if spec.stamps == "clumps":
            stamps = stamps[np.minimum(np.arange(len(stamps)) // 12 * 12 + 11, len(stamps) - 1)]
        self.outlets[index].push_chunk(rows, 0.0 if spec.stamps == "push" else stamps.tolist())

    def send(self, chunks, scale=1.0):
        """EEG chunks at the first outlet's rate. Electrodes go where their labels are, and junk everywhere else."""
        spec = self.specs[0]
        labels = [label.removeprefix("EEG_") for label in spec.labels]
        for chunk in chunks:
            assert chunk.stream.rate_hz == spec.rate_hz
            values = np.full((len(chunk.times), spec.description.channels), 1e6)
            columns = [labels.index(name) for name in chunk.stream.electrodes] if labels else slice(None)
            values[:, columns] = chunk.values * scale
            self.push(chunk.times, values)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.drop()
