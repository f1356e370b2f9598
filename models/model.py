"""A model file, loaded and checked."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..devices.errors import MonitorError
from ..devices.events import Floats, Ints
from .card import FORMAT, FORMAT_KEY, HEADER_KEY, Header
from .features import Features
from .runtime import Device, device_of, open_session
from .wearable import baseline

BUNDLED = {"wearable": Path(__file__).parent / "bundled" / "wearable.onnx"}
FEATURES = {"wearable": baseline.NAMES}
OUTPUTS = ("classes", "axes", "neighbours")
AXES = ("arousal", "valence")
TOLERANCE = 1e-4


@dataclass(frozen=True, slots=True)
class Prediction:
    classes: Floats
    """Probabilities: (windows, classes)."""
    axes: Floats
    """From -1 to 1: (windows, AXES)."""
    neighbours: Ints
    """The reference nodes that each window attached to, nearest first and farthest last: (windows, edges)."""


class Model:
    """Stateless: a window's result depends on nothing but that window."""

    def __init__(self, path: Path, device: Device = Device.AUTO) -> None:
        if not path.is_file():
            raise MonitorError(f"There is no model file {path}. To list the bundled ones, run: wer-monitor models")
        self.path = path
        self._session = open_session(path, device)
        self.device = device_of(self._session)
        self.header = self._read_header()
        with path.open("rb") as file:
            self.id = f"{self.header.modality}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        self._names = FEATURES[self.header.modality]
        self._columns = self._columns_in(self._names)
        self._check_examples()

    def predict(self, features: Features) -> Prediction:
        columns = self._columns if features.names is self._names else self._columns_in(features.names)
        return self._run(features.values.take(columns, 1))

    def _run(self, values: Floats) -> Prediction:
        return Prediction(*self._session.run(OUTPUTS, {"features": values}))

    def _columns_in(self, names: tuple[str, ...]) -> Ints:
        if unknown := [name for name in self.header.features if name not in names]:
            raise MonitorError(f"{self.path} needs features that this version lacks ({unknown[0]}, ...). Retrain it.")
        return np.array([names.index(name) for name in self.header.features])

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
        if header.modality not in FEATURES:
            raise MonitorError(f"{self.path} is for {header.modality}; this version runs {', '.join(FEATURES)}.")
        return header

    def _check_examples(self) -> None:
        examples = self.header.examples
        damaged = MonitorError(f"{self.path} does not give the results stored in it. Copy or train it again.")
        try:
            classes = self._run(np.array([example.features for example in examples], dtype=float)).classes
            agrees = np.abs(classes - [example.classes for example in examples]).max() < TOLERANCE
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise damaged from error
        if not agrees or classes.shape[1] != len(self.header.classes):
            raise damaged
