"""RAVDESS: 24 actors say two English sentences in eight emotions. Its songs and videos are left out."""

from pathlib import Path

from ...models.card import Source
from ..recording import Recording
from . import clips

SOURCE = Source(
    name="ravdess",
    credit="Livingstone and Russo, PLoS ONE 13(5), 2018",
    terms="CC BY-NC-SA 4.0",
    commercial=False,
)
LAYOUT = "Actor_01/03-01-01-01-01-01-01.wav"

_LABELS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")


def load(root: Path) -> list[Recording]:
    name = r"03-01-0([1-8])-0[12]-0[12]-0[12]-(\d\d)"
    return clips.load(root, SOURCE, name, lambda match: (match[2], _LABELS[int(match[1]) - 1]))
