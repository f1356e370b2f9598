"""What `doctor` looks at. It looks for no LSL stream, connects to no device, and downloads nothing."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..devices import home, microphone, plugins
from ..devices.ble import radio
from ..devices.errors import MonitorError
from ..devices.lsl.inlets import library
from ..models.model import BUNDLED, Model
from ..models.opening import check_features
from ..models.runtime import Device
from ..models.voice import whisper_weights
from .choice import default_files
from .config import Config, load

State = Literal["ok", "missing", "broken"]
"""What is `missing` closes some routes, or is slower. With what is `broken`, a run is refused or loses data."""
_SCAN_S = 0.5
_ENOUGH_MB, _LEAST_MB = 2000, 100


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    finding: str
    """With its remedy, unless it is ok."""


def checks(config_file: Path | None) -> Iterator[Check]:
    config = Config()
    try:
        config = load(config_file)
        yield Check("config", "ok", "valid" if config.model_fields_set else "none here, so the defaults hold")
    except (MonitorError, OSError) as error:
        yield Check("config", "broken", str(error))
    parts = {"liblsl": _liblsl, "Bluetooth": _bluetooth, "microphone": _microphone}
    for name, look in parts.items():
        try:
            yield Check(name, "ok", look())
        except MonitorError as error:
            yield Check(name, "missing", str(error))
    for name, point in plugins.installed().items():
        try:
            plugins.load(name)
            yield Check(f"profile {name}", "ok", f"from {point.value}")
        except MonitorError as error:
            yield Check(f"profile {name}", "missing", f"{error}. Upgrade or uninstall it")
    yield _models(config)
    yield _whisper(config)
    yield _provider(config.device)
    yield _disk("disk", Path("sessions"), "name another folder with --record")
    yield _disk("data folder", home.home(), "move it with WER_MONITOR_HOME")


def _liblsl() -> str:
    major, minor = divmod(library().library_version(), 100)
    return f"version {major}.{minor}"


def _bluetooth() -> str:
    return f"scanning works, with {len(radio.in_reach(_SCAN_S))} devices in reach"


def _microphone() -> str:
    first = microphone.find()[0]
    if first.address != microphone.DEFAULT:
        raise MonitorError("none is the system's default: choose one there, or name one with --source")
    return f"the default is {first.name}"


def _models(config: Config) -> Check:
    own = [*config.model, *(file for person in config.people for file in person.model)]
    remedies = dict.fromkeys(BUNDLED.values(), "Install wer-monitor again.") | dict.fromkeys(
        own, "The config names it."
    )
    remedies |= dict.fromkeys(default_files(), "Delete it to go back to the bundled one.")
    problems: list[str] = []
    for file, remedy in remedies.items():
        try:
            check_features(Model(file, Device.CPU))
        except (MonitorError, OSError) as error:
            problems.append(f"{error} {remedy}")
    fine = f"all {len(remedies)} load, and give the results that are stored in them"
    return Check("models", "broken" if problems else "ok", "\n".join(problems) or fine)


def _whisper(config: Config) -> Check:
    try:
        if whisper_weights.at_hand(config.whisper_folder):
            return Check("Whisper", "ok", "its weights are on this computer")
    except MonitorError as error:
        return Check("Whisper", "broken", str(error))
    remedy = "without internet, name a copy as whisper_folder in the config"
    return Check("Whisper", "missing", f"the voice profile downloads 45 MB on its first run; {remedy}")


def _provider(wanted: Device) -> Check:
    """A session is opened, since ONNX Runtime lists CUDA also where that cannot load."""
    if wanted is Device.CPU:
        return Check("inference", "ok", "CPUExecutionProvider, as the config asks")
    try:
        Model(BUNDLED["wearable"], Device.CUDA)
    except MonitorError as error:
        if wanted is Device.CUDA:
            return Check("inference", "broken", f"the config has 'device: cuda', but {error}")
        return Check("inference", "ok", f"CPUExecutionProvider. {str(error).partition('. Use --device')[0]}")
    return Check("inference", "ok", "CUDAExecutionProvider")


def _disk(name: str, folder: Path, remedy: str) -> Check:
    there = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=there).close()
    except OSError as error:
        return Check(name, "broken", f"{folder} cannot be written to ({error.strerror}): {remedy}")
    free_mb = shutil.disk_usage(there).free / 1e6
    finding = f"{free_mb / 1000:.1f} GB free for {folder}"
    if free_mb >= _ENOUGH_MB:
        return Check(name, "ok", finding)
    return Check(name, "missing" if free_mb >= _LEAST_MB else "broken", f"only {finding}: make room, or {remedy}")
