"""How each modality's model takes in a person's labelled windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...devices.events import Floats
from ...models.features import Features
from ...models.modalities import Modality
from ...models.wearable.edges import signed_adjacency
from ..labelled import Block
from .draft import Draft
from .refitting import correction

NODES_PER_CLASS = 32
_MOST_WINDOWS = 400
"""For each class."""
WEARABLE_PENALTY, EEG_PENALTY, VOICE_PENALTY = 0.3, 0.02, 1.0


@dataclass(frozen=True)
class Lesson:
    features: Features
    targets: Floats
    """Class shares: (windows, the model's classes)."""
    sides: Floats
    """1 for high, -1 for low and 0 for neither: (windows, the model's axes)."""

    @classmethod
    def of(cls, blocks: Sequence[Block], draft: Draft) -> Lesson:
        """The good windows, evenly thinned where a class has many."""
        classes, axes, counts = draft.header.classes, draft.header.axes, [len(block.good) for block in blocks]
        shares = np.array([block.span.shares_of(classes) for block in blocks])
        targets = (shares / shares.sum(1, keepdims=True)).repeat(counts, 0)
        sides = np.array([[getattr(block.span, axis) or 0.0 for axis in axes] for block in blocks]).repeat(counts, 0)
        features = Features.joined([block.features.rows(block.good.tolist()) for block in blocks])
        return cls(features, targets, np.sign(sides)).thinned(_MOST_WINDOWS)

    def thinned(self, most: int) -> Lesson:
        labels = self.targets.argmax(1)
        members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        rows = np.concatenate([some[np.unique(np.linspace(0, len(some) - 1, most).astype(int))] for some in members])
        return Lesson(self.features.rows(rows.tolist()), self.targets[rows], self.sides[rows])


def _wearable(draft: Draft, lesson: Lesson) -> None:
    """Some windows join the reference subgraph with their labels, and the read-out is refitted on all of them.

    It is refitted first: afterwards each window would find itself among its neighbours, label and all.
    """
    hidden, temperatures = draft.into("head.weight", lesson.features), draft["temperatures"]
    logits = (hidden @ draft["head.weight"] + draft["head.bias"]) / temperatures
    count = lesson.targets.shape[1]
    changes = [correction(hidden, logits[:, :count], lesson.targets, WEARABLE_PENALTY)]
    for logit, sides in zip(logits.T[count:], lesson.sides.T, strict=True):
        ends = np.column_stack((sides < 0, sides > 0)).astype(float)
        changes.append(np.diff(correction(hidden, np.outer(logit, (-0.5, 0.5)), ends, WEARABLE_PENALTY)))
    _add_to_head(draft, np.hstack(changes) * temperatures)

    joining, old = lesson.thinned(NODES_PER_CLASS), draft["reference.adjacency"]
    own = np.hstack((draft.out_of("selected", joining.features), joining.targets))
    nodes = np.vstack((draft["reference.nodes"], np.random.default_rng(0).permutation(own)))
    labels = np.where(nodes[:, -count:].any(1), nodes[:, -count:].argmax(1), -1)
    adjacency = signed_adjacency(nodes[:, :-count], labels)
    adjacency[: len(old), : len(old)] = old
    draft["reference.nodes"], draft["reference.adjacency"] = nodes, adjacency


def _eeg(draft: Draft, lesson: Lesson) -> None:
    hidden, temperature = draft.into("head.weight", lesson.features), draft["calibration.temperature"]
    logits = (hidden @ draft["head.weight"] + draft["head.bias"]) / temperature
    _add_to_head(draft, correction(hidden, logits, lesson.targets, EEG_PENALTY) * temperature)


def _add_to_head(draft: Draft, change: Floats) -> None:
    draft["head.weight"], draft["head.bias"] = draft["head.weight"] + change[:-1], draft["head.bias"] + change[-1]


def _voice(draft: Draft, lesson: Lesson) -> None:
    """The ELM's least squares, with the person's sums added to a multiple of the identity in place of the corpora's.

    Those would take 160 MB. The bias takes up what all of the person's windows share, with no penalty.
    """
    assert draft.header.voices
    rows, weights = draft.into("output.weight", lesson.features), draft["output.weight"]
    means = np.array([draft.header.voices.means[name] for name in draft.header.classes])
    centre = rows.mean(0)
    rows, errors = rows - centre, lesson.targets @ means - rows @ weights.T - draft["output.bias"]
    # The same solution as from the sums HᵀH and HᵀT, by the smaller matrix.
    kernel = rows @ rows.T
    kernel[np.diag_indices_from(kernel)] += VOICE_PENALTY * rows.shape[1]
    solved = cast("Floats", np.linalg.solve(kernel, errors - errors.mean(0)))
    change = rows.T @ solved
    draft["output.weight"], draft["output.bias"] = (
        weights + change.T,
        draft["output.bias"] + errors.mean(0) - centre @ change,
    )


LEARN: dict[Modality, Callable[[Draft, Lesson], None]] = {
    Modality.WEARABLE: _wearable,
    Modality.EEG: _eeg,
    Modality.VOICE: _voice,
}
