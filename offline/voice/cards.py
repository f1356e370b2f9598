"""Writes the card of a newly trained voice model."""

from collections.abc import Sequence

from ...models.card import Card
from ...models.estimate import EMOTIONS
from .. import metrics, scoring
from ..pool import Trial
from ..provenance import card_of
from ..recording import Recording
from .trials import UNSEEN

RECALL = "unweighted average recall"
_ACTED = "All of its speech is acted, in short sentences. Spontaneous emotion is subtler, and was not tested."
_LIMITS = [
    "A new microphone, room or language costs much accuracy, and a baseline of neutral speech wins some of it back.",
    "Any audible speech counts as the person's, from a visitor or a television too.",
    "Arousal and valence are derived from categories, not from ratings.",
    "Probabilities assume that all emotions are equally common. In daily life most speech is neutral.",
    "The features and settings were picked from about 140 variants, scored on folds of CREMA-D, RAVDESS and EmoDB, "
    "and on TESS. Scores on those are therefore a little optimistic.",
]


def voice(recordings: Sequence[Recording], trials: Sequence[Trial], folds: int) -> Card:
    labels = {span.label for recording in recordings for span in recording.spans}
    lacking = [name for name in EMOTIONS if name not in labels]
    # Users' speech is never from a corpus that it knows, so that is where its weight in fusion comes from.
    unseen = [trial for trial in trials if trial.condition.startswith(UNSEEN)]
    if len({trial.person for trial in unseen}) < metrics.FEWEST_FOR_INTERVAL:
        unseen = []
    acted = not any(recording.heard for recording in recordings)
    return card_of(
        recordings,
        caveat="learned from acted speech; " * acted + "any audible speech counts",
        limits=[f"It has never heard {' or '.join(lacking)}, and gives that 0."] * bool(lacking)
        + [_ACTED] * acted
        + _LIMITS,
        method=(
            f"{folds} folds by speaker, with everything refitted in each. Each speaker's clips are played in random "
            "order, 3 s apart, on sliding windows. By window, each second's unsmoothed value with speech is scored; "
            "by clip, the one with the most speech. The choice is among all of the model's emotions, and clips of "
            "calm and boredom are heard but not scored. A neutral baseline is five clips, or half of those there are. "
            "Logistic regression has the same front end and no baseline. The model was then trained on everybody."
        )
        + " A session's speech stays in its own order, and its clips are four windows each." * (not acted),
        scores=scoring.scores(trials, RECALL),
        skills=scoring.skills(unseen or trials),
    )
