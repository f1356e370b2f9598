"""A model file, loaded and checked."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ..devices.errors import MonitorError
from ..devices.events import Floats, Ints
from .card import FORMAT, FORMAT_KEY, HEADER_KEY, Header
from .features import Features
from .modalities import Modality
from .runtime import Device, device_of, open_session

BUNDLED = {
    name: Path(__file__).parent / "bundled" / f"{name}.onnx"
    for name in ("wearable", "eeg", "voice-whisper", "voice-attributes")
}
AXES = ("arousal", "valence")
TOLERANCE = 1e-4
MAX_BYTES = 64_000_000
_OUTSIDE = re.compile(rb"[\x00\x08]location")
"""The key under which a tensor names a file, after the last byte of its length, however that is written."""
_CACHED_VALUES = 2**15
"""Larger batches fall out of the processor's cache, and are slower."""


@dataclass(frozen=True, slots=True)
class Prediction:
    classes: Floats
    """Probabilities: (windows, classes)."""
    axes: Floats
    """From -1 to 1: (windows, the header's axes)."""


class Model:
    """Stateless: a window's result depends on nothing but that window."""

    def __init__(self, path: Path, device: Device = Device.AUTO) -> None:
        if not path.is_file():
            raise MonitorError(f"There is no model file {path}. To list the bundled ones, run: wer-monitor models")
        self.path, self.content = path, _read(path)
        self._session = open_session(path, device)
        self.device = device_of(self._session)
        self.header = self._read_header()
        self.modality = Modality(self.header.modality)
        self.id = f"{self.modality}-{hashlib.sha256(self.content).hexdigest()[:8]}"
        self._names: tuple[str, ...] = ()
        self._columns: Ints = np.arange(0)
        self._check_examples()

    def predict(self, features: Features) -> Prediction:
        values = features.values.take(self.columns_in(features.names), 1)
        size = 1 + _CACHED_VALUES // values.shape[1]
        if len(values) <= size or self.device is Device.CUDA:
            return self._run(values)
        parts = [self._run(values[at : at + size]) for at in range(0, len(values), size)]
        return Prediction(np.vstack([part.classes for part in parts]), np.vstack([part.axes for part in parts]))

    def inspect(self, features: Features, output: str) -> Any:
        """A further output of its graph, such as the wearable model's `neighbours`."""
        return self._session.run([output], {"features": features.values.take(self.columns_in(features.names), 1)})[0]

    def _run(self, values: Floats) -> Prediction:
        return Prediction(*self._session.run(("classes", "axes"), {"features": np.asarray(values, np.float64)}))

    def columns_in(self, names: tuple[str, ...]) -> Ints:
        """Where its features stand among an extractor's."""
        if names is self._names:
            return self._columns
        position = {name: index for index, name in enumerate(names)}
        if unknown := [name for name in self.header.features if name not in position]:
            raise MonitorError(
                f"{self.path} needs features that this run's {self.modality} lacks ({unknown[0]}, ...). "
                "It is for another modality, front end or version: choose another model, or train it again."
            )
        self._names, self._columns = names, np.array([position[name] for name in self.header.features])
        return self._columns

    def _read_header(self) -> Header:
        metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if FORMAT_KEY not in metadata:
            raise MonitorError(f"{self.path} is not a wer-monitor model. To make one, run: wer-monitor train")
        if metadata[FORMAT_KEY] != str(FORMAT):
            raise MonitorError(f"{self.path} has format {metadata[FORMAT_KEY]}, not {FORMAT}. Upgrade wer-monitor.")
        try:
            header = Header.model_validate_json(metadata.get(HEADER_KEY, ""))
        except ValidationError as error:
            raise MonitorError(f"{self.path} has a damaged card. Copy or train it again.") from error
        if header.modality not in list(Modality):
            raise MonitorError(f"{self.path} is for {header.modality}; this version runs {', '.join(Modality)}.")
        return header

    def _check_examples(self) -> None:
        examples = self.header.examples
        damaged = MonitorError(f"{self.path} does not give the results stored in it. Copy or train it again.")
        try:
            values = np.array([example.features for example in examples], dtype=float)
            given = self._run(values)
            classes = given.classes
            agrees = np.abs(classes - [example.classes for example in examples]).max() < TOLERANCE
            # One window at a time is how it runs live.
            agrees &= np.abs(self._run(values[:1]).classes - classes[:1]).max() < TOLERANCE
            if voices := self.header.voices:
                agrees &= self._session.run(["scores"], {"features": values})[0].shape[1] == len(voices.spreads)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise damaged from error
        if not agrees or (classes.shape[1], given.axes.shape[1]) != (len(self.header.classes), len(self.header.axes)):
            raise damaged


def _read(path: Path) -> bytes:
    """Before ONNX Runtime sees it, which would open any file that it names."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise MonitorError(
            f"{path} is too large: {size / 1e6:.0f} MB, where a model has at most {MAX_BYTES / 1e6:.0f}."
        )
    content = path.read_bytes()
    if b"location" in content and _OUTSIDE.search(content):
        raise MonitorError(f"{path} refers to other files (external data). A model must be whole in one file.")
    return content
