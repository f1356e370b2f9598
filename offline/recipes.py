"""How each modality's model is trained and scored."""

import importlib
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

from ..models.card import Score
from ..models.modalities import Modality
from ..models.model import Model
from ..models.runtime import Device
from ..models.wearable.baseline import CalmRule
from .folds import split_recordings
from .pool import Trial
from .recording import Recording

SHARING = (
    "The file holds a few hundred training windows as derived features, without ids or times. "
    "Whoever gets the model gets them too."
)
"""A limit on the card of a model that holds reference nodes, which `train` repeats."""


class Fold(NamedTuple):
    """A model file from the same recipe, without some people."""

    held_out: Set[str]
    content: bytes
    rule: CalmRule | None = None


NOBODY = frozenset[str]()
"""Who is held out of the model itself. It is trained beside its folds, and first, since it takes longest."""


@dataclass(frozen=True)
class Plan:
    split: Sequence[set[str]] = ()
    """The people who are held out in each fold."""
    seed: int = 0
    device: Device = Device.AUTO
    task: str | None = None
    variations: bool = False
    """Whether recordings are also played as other circumstances would have given them, as for a card."""

    def ever_trained_on(self, recordings: Sequence[Recording]) -> list[Recording]:
        return [one for one in recordings if any(one.person not in held_out for held_out in self.split)]


class Recipe(Protocol):
    """The `training` module of a modality. `own` are the settings that only it has."""

    def require(self, recordings: Sequence[Recording]) -> None:
        """Refuses too few labels."""

    def train(self, recordings: Sequence[Recording], plan: Plan, **own: Any) -> tuple[bytes, list[Fold]]: ...

    def cross_validate(self, recordings: Sequence[Recording], plan: Plan, **own: Any) -> list[Trial]: ...

    def try_model(self, recordings: Sequence[Recording], model: Model, plan: Plan, **own: Any) -> list[Trial]:
        """On recordings that it has not seen."""
        ...

    def scores(self, trials: Sequence[Trial]) -> list[Score]: ...


def train(
    modality: Modality, recordings: Sequence[Recording], folds: int | str, seed: int, device: Device, **own: Any
) -> tuple[bytes, list[Fold]]:
    recipe = of(modality)
    recipe.require(recordings)
    return recipe.train(recordings, Plan(split_recordings(recordings, folds), seed, device, variations=True), **own)


def of(modality: Modality) -> Recipe:
    return cast("Recipe", importlib.import_module(f".{modality}.training", __package__))
