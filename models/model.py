"""A model file, loaded and checked."""

import hashlib
import re
import weakref
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ..devices.errors import MonitorError
from ..devices.events import Floats, Ints
from .batching import Batched, Call
from .card import FORMAT, FORMAT_KEY, HEADER_KEY, Header
from .features import Features
from .modalities import Modality
from .runner import Runner
from .runtime import Device

BUNDLED = {
    name: Path(__file__).parent / "bundled" / f"{name}.onnx"
    for name in ("wearable", "eeg", "voice-whisper", "voice-attributes")
}
AXES = ("arousal", "valence")
_RESULTS = ("classes", "axes")
TOLERANCE = 1e-4
MAX_BYTES = 64_000_000
_OUTSIDE = re.compile(rb"[\x00\x08]location")
"""The key under which a tensor names a file, after the last byte of its length, however that is written."""
_loaded = weakref.WeakValueDictionary[tuple[Path, Device], "Model"]()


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
        self._runner = Runner(path)
        self.header = self._read_header()
        self.modality = Modality(self.header.modality)
        self.id = f"{self.modality}-{hashlib.sha256(self.content).hexdigest()[:8]}"
        self._placed: tuple[tuple[str, ...], Ints] = (), np.arange(0)
        self._stage = 1 + 2 * list(Modality).index(self.modality)
        self._functions: dict[str | None, Batched] = {None: partial(_results, self._runner)}
        self._runner.move_to(device, self._checked_examples())

    @property
    def device(self) -> Device:
        """Where it runs now."""
        return self._runner.device

    def predict(self, features: Features) -> Prediction:
        return Prediction(*self._runner(_RESULTS, self._inputs(features)))

    def inspect(self, features: Features, output: str) -> Any:
        """A further output of its graph, such as the wearable model's `neighbours`."""
        return self._runner([output], self._inputs(features))[0]

    def call(self, features: Features, output: str | None = None) -> Call:
        """For a further output, or else for the classes and the axes side by side."""
        if output and output not in self._functions:
            self._functions[output] = partial(self._runner, [output])
        return Call(self._functions[output], self._inputs(features), self._stage + (not output))

    def _inputs(self, features: Features) -> Floats:
        return features.values.take(self.columns_in(features.names), 1)

    def columns_in(self, names: tuple[str, ...]) -> Ints:
        """Where its features stand among an extractor's."""
        known, columns = self._placed
        if names is known or (names and names == known):
            return columns
        position = {name: index for index, name in enumerate(names)}
        if unknown := [name for name in self.header.features if name not in position]:
            raise MonitorError(
                f"{self.path} needs features that this run's {self.modality} lacks ({unknown[0]}, ...). "
                "It is for another modality, front end or version: choose another model, or train it again."
            )
        _, columns = self._placed = names, np.array([position[name] for name in self.header.features])
        return columns

    def _read_header(self) -> Header:
        metadata = self._runner.metadata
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

    def _checked_examples(self) -> Floats:
        examples = self.header.examples
        damaged = MonitorError(f"{self.path} does not give the results stored in it. Copy or train it again.")
        try:
            values = np.array([example.features for example in examples], dtype=float)
            classes, axes = self._runner(_RESULTS, values)
            agrees = np.abs(classes - [example.classes for example in examples]).max() < TOLERANCE
            # One window at a time is how it runs live.
            agrees &= np.abs(self._runner(_RESULTS, values[:1])[0] - classes[:1]).max() < TOLERANCE
            if voices := self.header.voices:
                agrees &= self._runner(["scores"], values)[0].shape[1] == len(voices.spreads)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise damaged from error
        if not agrees or (classes.shape[1], axes.shape[1]) != (len(self.header.classes), len(self.header.axes)):
            raise damaged
        return values


def shared(path: Path, device: Device) -> Model:
    """The one that is in use already, if the file is as it was. People who share a model are in one batch."""
    model = _loaded.get((path, device))
    if model is None or not path.is_file() or _read(path) != model.content:
        model = _loaded[path, device] = Model(path, device)
    return model


def _results(runner: Runner, values: Floats) -> tuple[Floats]:
    return (np.concatenate(runner(_RESULTS, values), 1),)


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
