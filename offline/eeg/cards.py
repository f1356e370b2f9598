"""Writes the card of a newly trained EEG model."""

from collections.abc import Mapping, Sequence

from ...models.card import Card
from .. import scoring
from ..datasets import eegmat
from ..pool import Trial
from ..provenance import card_of
from ..recording import Recording
from ..tasks import Task

_OF_EEGMAT = [
    "It was trained on rest against mental arithmetic, so its arousal is mental effort. It has no valence.",
    "The data come from clinical caps on seated people with closed eyes. Opening the eyes blocks alpha as effort does, "
    "so keep them as they were in the baseline.",
    "It is untested on headsets: the figures for 12 and 4 electrodes come from those caps. The simulated ones "
    "add noise, blinks and the headset's reference, and set its confidence.",
    "Rest and task are separate recordings, always in that order. The control scores late rest against early rest.",
    "The settings were picked from about 70 variants, on folds of these people, so the scores are a little optimistic.",
]
_LIMITS = [
    "It reads change from the person's own calm. Without a recorded baseline, a run that starts aroused mostly reads "
    "as calm, until the person has been calm for a minute and a half. Start at rest.",
]
_OF_CATEGORIES = "Arousal and valence are derived from categories, not from ratings."


def eeg(
    recordings: Sequence[Recording],
    task: Task,
    trials: Sequence[Trial],
    folds: int,
    class_weights: Mapping[str, float] | None,
) -> Card:
    of_eegmat = any(recording.dataset == eegmat.SOURCE.name for recording in recordings)
    weighted = ", ".join(f"{name} {(class_weights or {}).get(name, 1):g}" for name in task.classes)
    priors = f"the classes occur in the ratio {weighted}" if class_weights else "all classes are equally common"
    return card_of(
        recordings,
        caveat="mental effort against a start at rest; untested on headsets"
        if of_eegmat
        else "holds only for the conditions that it was trained on",
        limits=[
            *_OF_EEGMAT * of_eegmat,
            *_LIMITS,
            *[_OF_CATEGORIES] * any(not span.origin for recording in recordings for span in recording.spans),
            f"Probabilities assume that {priors}.",
        ],
        method=(
            f"{folds} folds by person, with everything refitted in each. Scored on each second's unsmoothed value "
            "whose 10 s window lies inside one condition and outside a recorded baseline; the fused rows are the "
            "smoothed top-level value. The model itself was then trained on everybody."
        ),
        scores=scoring.scores(trials),
        skills=scoring.skills(trials),
    )
