"""How each modality's model is trained and scored."""

import importlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, cast

from ..models.card import Score
from ..models.modalities import Modality
from ..models.model import Model
from ..models.runtime import Device
from ..models.wearable.baseline import CalmRule
from .recording import Recording

SHARING = (
    "The file holds a few hundred training windows as derived features, without ids or times. "
    "Whoever gets the model gets them too."
)
"""A limit on the card of a model that holds reference nodes, which `train` repeats."""


class Fold(NamedTuple):
    """A model file from the same recipe, without some people."""

    held_out: set[str]
    content: bytes
    rule: CalmRule | None = None


class Recipe(Protocol):
    """The `training` module of a modality. `own` are the settings that only it has."""

    def train(
        self, recordings: Sequence[Recording], folds: int, seed: int, device: Device, **own: Any
    ) -> tuple[bytes, list[Fold]]: ...

    def evaluate(
        self, recordings: Sequence[Recording], folds: int, seed: int, device: Device, **own: Any
    ) -> list[Score]: ...

    def evaluate_model(self, recordings: Sequence[Recording], model: Model, **own: Any) -> list[Score]:
        """On recordings that it has not seen."""
        ...


def of(modality: Modality) -> Recipe:
    return cast("Recipe", importlib.import_module(f".{modality}.training", __package__))
