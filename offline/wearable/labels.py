"""The wearable model's classes, and which of them each window has."""

import numpy as np

from ...devices.events import Floats, Ints
from ...models.modalities import Modality
from ..recording import WINDOW_S, Recording

PROTOCOL_CLASSES = ("calm", "stress", "amusement", "exercise")
CLASSES = (*PROTOCOL_CLASSES, "excitement", "sadness")
"""The last two are the corners of a rating that no public protocol reaches."""
PRIORS = {"calm": 0.4, "stress": 0.4, "amusement": 0.08, "exercise": 0.1, "excitement": 0.2, "sadness": 0.2}
"""The class shares that probabilities assume. Amusement is kept rare: at the wrist it looks much like calm."""
ACTIVITIES = ("walking", "hand bike", "jogging")
"""They are trained on as exercise, and scored each by itself."""
LABELS = CLASSES + ACTIVITIES
MAIN_WINDOW_S = WINDOW_S[Modality.WEARABLE]


def labels_at(recording: Recording, elapsed_s: Floats, scored_only: bool = False) -> Ints:
    """The index into LABELS of each window that ends at `elapsed_s` wholly inside one span; -1 for the others.

    The partly filled windows of the first minute are trained on, but not scored.
    """
    labels = np.full(len(elapsed_s), -1)
    start_s = elapsed_s - MAIN_WINDOW_S
    start_s = np.where(start_s >= 0, start_s, np.nan if scored_only else 0.0)
    for span in recording.spans:
        if span.scored or not scored_only:
            label = "exercise" if span.label in ACTIVITIES and not scored_only else span.label
            labels[(start_s >= span.start_s) & (elapsed_s <= span.end_s)] = LABELS.index(label)
    return labels
