"""CREMA-D: 91 actors say twelve English sentences in six emotions. The label is the emotion that was asked for."""

from pathlib import Path

from ...models.card import Source
from ..recording import Recording
from . import clips

SOURCE = Source(
    name="crema-d",
    credit="Cao et al., IEEE Trans. Affective Computing 5(4), 2014",
    terms="ODbL 1.0",
    commercial=True,
)
LAYOUT = "AudioWAV/1001_DFA_ANG_XX.wav"

_LABELS = {"ANG": "anger", "DIS": "disgust", "FEA": "fear", "HAP": "happiness", "NEU": "neutral", "SAD": "sadness"}


def load(root: Path) -> list[Recording]:
    name = rf"(1\d{{3}})_[A-Z]{{3}}_({'|'.join(_LABELS)})_[A-Z]{{1,2}}"
    return clips.load(root, SOURCE, name, lambda match: (match[1], _LABELS[match[2].upper()]))
