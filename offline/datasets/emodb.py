"""The Berlin Database of Emotional Speech: ten actors say ten German sentences in seven emotions."""

from pathlib import Path

from ...models.card import Source
from ..recording import Recording
from . import clips

SOURCE = Source(
    name="emodb",
    credit="Burkhardt et al., Interspeech 2005",
    terms="CC0",
    commercial=True,
)
LAYOUT = "wav/03a01Fa.wav"

_LABELS = {
    "W": "anger", "L": "boredom", "E": "disgust", "A": "fear", "F": "happiness", "T": "sadness", "N": "neutral",
}  # fmt: skip
"""By the initial of the German word."""


def load(root: Path) -> list[Recording]:
    name = r"(\d\d)[ab]\d\d([WLEAFTN])[a-z]"
    return clips.load(root, SOURCE, name, lambda match: (match[1], _LABELS[match[2].upper()]))
