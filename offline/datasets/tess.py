"""The Toronto emotional speech set: two actresses say 200 words in seven emotions."""

from pathlib import Path

from ...models.card import Source
from ..recording import Recording
from . import clips

SOURCE = Source(
    name="tess",
    credit="Pichora-Fuller and Dupuis, doi:10.5683/SP2/E8H2MF",
    terms="CC BY-NC-ND 4.0",
    commercial=False,
)
LAYOUT = "OAF_back_angry.wav"

_LABELS = {
    "angry": "anger", "disgust": "disgust", "fear": "fear", "happy": "happiness", "neutral": "neutral",
    "ps": "surprise", "sad": "sadness",
}  # fmt: skip


def load(root: Path) -> list[Recording]:
    name = rf"([OY]A)F?_[a-z]+_({'|'.join(_LABELS)})"
    return clips.load(root, SOURCE, name, lambda match: (f"{match[1].upper()}F", _LABELS[match[2].lower()]))
