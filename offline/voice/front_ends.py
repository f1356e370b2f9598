"""Takes a front end to the workers, which may have neither this computer's files nor a way to the hub."""

from dataclasses import dataclass
from pathlib import Path

from ...models.voice import whisper_weights
from ...models.voice.attributes import Attributes
from ...models.voice.spectra import Sound
from ...models.voice.whisper import Whisper
from ...models.voice.windows import FrontEnd

_opened: dict[str, FrontEnd] = {}


@dataclass(frozen=True)
class Packed:
    name: str
    weights: dict[str, Sound]

    @classmethod
    def of(cls, name: str, whisper_folder: Path | None) -> Packed:
        return cls(name, whisper_weights.load(whisper_folder) if name == Whisper.name else {})

    def open(self) -> FrontEnd:
        """Once in each process: the weights were checked by their hash, so they are always the same."""
        if self.name not in _opened:
            _opened[self.name] = Whisper(self.weights) if self.weights else Attributes()
        return _opened[self.name]
