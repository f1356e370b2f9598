"""Writes the card of a newly trained model."""

from collections.abc import Sequence

from ...models.card import Card
from ..pool import Trial
from ..provenance import card_of
from ..recipes import SHARING
from ..recording import Recording
from . import scoring

_OF_PROTOCOLS = "Arousal and valence are derived from the conditions of laboratory protocols, not from ratings."
_MIRRORED = (
    "Valence from the wrist separates stress from calm and nothing finer: it mirrors arousal, so the "
    "high-valence-high-arousal and low-valence-low-arousal quadrants mean uncertainty, not joy or sadness."
)
_LIMITS = [
    "Amusement looks much like calm at the wrist. It is given a low prior, and is seldom the most probable class.",
    "Stress tasks also involve talking and gesturing, and the model cannot tell those from the stress itself.",
    "Probabilities assume that calm and stress are equally common. In daily life most 'stress' will be false alarms.",
    "The direct BLE and beat interval figures come from degraded wrist recordings, not from such devices.",
    "Without a motion sensor, walking reads as stress, and there is no estimate above 110 bpm, which may be exercise.",
    "The features and settings were picked from about 150 variants, scored on folds of the three public datasets. "
    "Scores on those datasets are therefore a little optimistic.",
    SHARING,
]


def wearable(recordings: Sequence[Recording], trials: Sequence[Trial], folds: int) -> Card:
    spans = [span for recording in recordings for span in recording.spans]
    labels, exercised = {span.label for span in spans}, [span for span in spans if span.label == "exercise"]
    mirrored = not labels & {"excitement", "sadness"}
    baseline = "each session's own" if any(recording.changes for recording in recordings) else "no recorded"
    limits = {
        "It has never seen exercise, and will take most of it for stress.": not exercised,
        "Exercise was learned from stationary cycling alone.": exercised and not any(span.origin for span in exercised),
        _OF_PROTOCOLS: not any(span.origin for span in spans),
        _MIRRORED: mirrored,
    }
    return card_of(
        recordings,
        caveat="valence only separates stress from calm" if mirrored else "valence from the wrist is weak",
        limits=[*(limit for limit, holds in limits.items() if holds), *_LIMITS],
        method=(
            f"{folds} folds by person, with everything refitted in each; default settings and {baseline} baseline. "
            "Scored on each second's unsmoothed value whose 60 s window lies inside one condition. "
            "The model itself was then trained on everybody."
        ),
        scores=scoring.scores(trials),
        skills=scoring.skills(trials),
    )
